#include "cluster/mail.h"

#include <string.h>

#include "base/clock.h"
#include "base/units.h"
#include "cluster/world.h"

enum {
    /* Large enough to reach a network's full bandwidth. */
    PARCEL_SIZE = 4 * MIB,

    /* Items start at this offset, which suits any alignment that they may have. */
    HEADER_SIZE = 512,

    /* In each direction: a stream of overflow, and one more for thieves. */
    PARCEL_BUFFERS = 4
};

_Static_assert(sizeof(protocol_message) <= HEADER_SIZE, "a parcel's header holds a message");

typedef struct {
    MPI_Request request; /* MPI_REQUEST_NULL while the buffer is free */
    char *bytes;
} transfer;

struct mail {
    cluster *ranks;
    size_t item_size;
    LIST(transfer) notes; /* being sent */
    transfer outgoing[PARCEL_BUFFERS], incoming[PARCEL_BUFFERS];
    int64_t balance; /* messages sent less messages received */
};

uint64_t mail_parcel_items(size_t item_size)
{
    return (PARCEL_SIZE - HEADER_SIZE) / item_size;
}

mail *mail_open(cluster *ranks, size_t item_size)
{
    mail *self = alloc_zeroed(1, sizeof *self);
    self->ranks = ranks;
    self->item_size = item_size;
    for (int index = 0; index < PARCEL_BUFFERS; index++) {
        self->outgoing[index].request = MPI_REQUEST_NULL;
        self->incoming[index].request = MPI_REQUEST_NULL;
    }
    /* A rank that is still closing the last round's mail would discard this round's. */
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    world_wait(ranks, &request, (awaited){"the start of the search", UNKNOWN_RANK});
    return self;
}

static bool is_in_use(const transfer *buffer)
{
    return buffer->request != MPI_REQUEST_NULL;
}

/* The first one, so that light traffic touches little memory. NULL if there is none. */
static transfer *free_buffer(transfer *buffers)
{
    for (transfer *buffer = buffers; buffer < buffers + PARCEL_BUFFERS; buffer++) {
        if (is_in_use(buffer))
            continue;
        if (buffer->bytes == NULL)
            buffer->bytes = alloc_resize(NULL, PARCEL_SIZE, 1);
        return buffer;
    }
    return NULL;
}

/* ---- Sending ---- */

static void start_sending(mail *self, transfer *buffer, size_t size, int to, int tag)
{
    MPI_Isend(buffer->bytes, (int)size, MPI_BYTE, to, tag, MPI_COMM_WORLD, &buffer->request);
    self->balance++;
}

void mail_send_note(mail *self, int to, const protocol_message *message)
{
    transfer note = {.bytes = alloc_copy(message, sizeof *message)};
    LIST_ADD(self->notes, note);
    start_sending(self, &self->notes.at[self->notes.count - 1], sizeof *message, to, TAG_NOTE);
}

void *mail_parcel_space(mail *self)
{
    transfer *buffer = free_buffer(self->outgoing);
    return buffer == NULL ? NULL : buffer->bytes + HEADER_SIZE;
}

void mail_send_parcel(mail *self, int to, const protocol_message *message)
{
    transfer *buffer = free_buffer(self->outgoing);
    memcpy(buffer->bytes, message, sizeof *message);
    start_sending(self, buffer, HEADER_SIZE + message->count * self->item_size, to, TAG_PARCEL);
}

static void forget_sent_notes(mail *self)
{
    size_t kept = 0;
    for (size_t index = 0; index < self->notes.count; index++) {
        transfer *note = &self->notes.at[index];
        if (world_is_complete(&note->request))
            free(note->bytes);
        else
            self->notes.at[kept++] = *note;
    }
    self->notes.count = kept;
}

bool mail_advance(mail *self)
{
    /* Open MPI's probes look first and read the network afterwards, so without this one every
     * message would be found a poll late. */
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_NOTE, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    forget_sent_notes(self);
    bool is_moving = false;
    for (int index = 0; index < PARCEL_BUFFERS; index++) {
        is_moving |= is_in_use(&self->outgoing[index]) || is_in_use(&self->incoming[index]);
        world_is_complete(&self->outgoing[index].request);
    }
    return is_moving;
}

/* ---- Receiving ---- */

static bool find(int tag, MPI_Message *found)
{
    int has_found = 0;
    MPI_Improbe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &has_found, found, MPI_STATUS_IGNORE);
    return has_found;
}

/* A parcel may need its sender's help to arrive, and the sender may be away. */
static bool receive_parcel(mail *self, protocol_message *message, const void **items)
{
    MPI_Message found = MPI_MESSAGE_NULL;
    transfer *buffer = NULL;
    while ((buffer = free_buffer(self->incoming)) != NULL && find(TAG_PARCEL, &found))
        MPI_Imrecv(buffer->bytes, PARCEL_SIZE, MPI_BYTE, &found, &buffer->request);
    for (buffer = self->incoming; buffer < self->incoming + PARCEL_BUFFERS; buffer++) {
        if (is_in_use(buffer) && world_is_complete(&buffer->request)) {
            memcpy(message, buffer->bytes, sizeof *message);
            *items = buffer->bytes + HEADER_SIZE;
            return true;
        }
    }
    return false;
}

/* A note is below every transport's eager limit, so all of it is here once it is found. */
static bool receive_note(protocol_message *message)
{
    MPI_Message found = MPI_MESSAGE_NULL;
    if (!find(TAG_NOTE, &found))
        return false;
    MPI_Mrecv(message, sizeof *message, MPI_BYTE, &found, MPI_STATUS_IGNORE);
    return true;
}

bool mail_receive(mail *self, protocol_message *message, const void **items)
{
    if (!receive_note(message) && !receive_parcel(self, message, items))
        return false;
    self->balance--;
    return true;
}

/* ---- Closing ---- */

/* Nobody sends any more, so the sum of the balances only falls. */
static void discard_the_rest(mail *self, awaited cause)
{
    watchdog wait = watchdog_start(clock_now());
    for (int64_t in_flight = 1; in_flight > 0;) {
        protocol_message message;
        const void *items = NULL;
        while (mail_receive(self, &message, &items))
            continue;
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(&self->balance, &in_flight, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD,
                       &request);
        world_wait(self->ranks, &request, cause);
        world_watch(self->ranks, &wait, clock_now(), cause);
    }
}

static void finish(mail *self, transfer *buffers, size_t count, awaited cause)
{
    for (size_t index = 0; index < count; index++) {
        world_wait(self->ranks, &buffers[index].request, cause);
        free(buffers[index].bytes);
    }
}

void mail_close(mail *self)
{
    awaited cause = {"the end of the search", UNKNOWN_RANK};
    discard_the_rest(self, cause);
    finish(self, self->notes.at, self->notes.count, cause);
    finish(self, self->outgoing, PARCEL_BUFFERS, cause);
    finish(self, self->incoming, PARCEL_BUFFERS, cause);
    free(self->notes.at);
    free(self);
}
