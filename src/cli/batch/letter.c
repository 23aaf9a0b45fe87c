#include "cli/batch/letter.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>

/* Returns the zeroed room for the text. */
static char *add_header(mailbag *self, const letter *header)
{
    size_t start = self->count;
    self->count += sizeof *header + header->size;
    self->at = alloc_grow(self->at, self->count, &self->room, 1);
    return memset(mempcpy(self->at + start, header, sizeof *header), 0, header->size);
}

void mailbag_add(mailbag *self, letter header, const char *text, size_t length)
{
    header.size = (length / alignof(letter) + 1) * alignof(letter);
    memcpy(add_header(self, &header), text, length);
}

const letter *mailbag_next(const mailbag *self, const letter *previous)
{
    if (self->count == 0)
        return NULL;
    const void *next = previous == NULL ? self->at : letter_text(previous) + previous->size;
    return next == self->at + self->count ? NULL : next;
}

bool socket_send(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        TRY(sent > 0 || errno == EINTR);
        done += (size_t)GREATER(sent, 0);
    }
    return true;
}

bool socket_receive(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(socket, (char *)bytes + done, size - done, 0);
        TRY(got > 0 || (got < 0 && errno == EINTR));
        done += (size_t)GREATER(got, 0);
    }
    return true;
}

bool letter_send(int socket, const letter *self)
{
    return socket_send(socket, self, sizeof *self + self->size);
}

bool letter_receive(int socket, mailbag *bag, const letter **received)
{
    letter header;
    TRY(socket_receive(socket, &header, sizeof header));
    size_t start = bag->count;
    if (!socket_receive(socket, add_header(bag, &header), header.size)) {
        bag->count = start;
        return false;
    }
    *received = (const void *)(bag->at + start);
    return true;
}
