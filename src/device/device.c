#include "device/device.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/machine.h"
#include "base/units.h"

/* Runs with data of their own size leave small blocks that nobody asks for again. */
#define MOST_SPARES 256

/* An array this long lies mostly in huge pages, and pinning them halves the time of its copy. */
#define LEAST_PINNED_BYTES (8 * MIB)

/* The card is idle for about this long between two turns. */
#define TURN_WAIT_SECONDS 30e-6

static spare_block remove_spare(device *self, size_t index)
{
    spare_block *place = &self->spares.at[index];
    spare_block block = *place;
    memmove(place, place + 1, (--self->spares.count - index) * sizeof block);
    self->spare_bytes -= block.size;
    return block;
}

static void *take_spare(device *self, size_t size, bool on_host)
{
    for (size_t i = self->spares.count; i-- > 0;)
        if (self->spares.at[i].size == size && self->spares.at[i].on_host == on_host)
            return remove_spare(self, i).memory;
    return NULL;
}

static void trim_spares(device *self, uint64_t limit)
{
    while (self->spare_bytes > limit || self->spares.count > MOST_SPARES) {
        spare_block oldest = remove_spare(self, 0);
        if (oldest.on_host) {
            self->methods->unpin(self, oldest.memory);
            munmap(oldest.memory, oldest.size);
        } else {
            self->methods->release(self, oldest.memory, oldest.size);
        }
    }
}

static void add_spare(device *self, spare_block block)
{
    LIST_ADD(self->spares, block);
    self->spare_bytes += block.size;
    trim_spares(self, self->spare_limit);
}

void device_close(device *self)
{
    if (self == NULL || self->stuck)
        return;
    trim_spares(self, 0);
    free(self->spares.at);
    if (self->turns != NULL)
        sem_close(self->turns);
    self->methods->close(self);
}

/* Ranks on one card or node read the same figure. This file stands in for a card of the size that
 * it holds, so that tests can give each rank its own, and change it mid-run. */
static bool read_stand_in(const device *self, uint64_t *free_bytes, uint64_t *total_bytes)
{
    const char *path = getenv("SPILLWAY_DEVICE_SIZE_FILE");
    TRY(path != NULL && machine_number_in_file(path, total_bytes));
    *free_bytes = *total_bytes - LESSER(*total_bytes, self->allocated);
    return true;
}

void *device_allocate(device *self, size_t size)
{
    uint64_t free_bytes = 0;
    uint64_t total_bytes = 0;
    if (read_stand_in(self, &free_bytes, &total_bytes) && size > free_bytes)
        return NULL;
    void *memory = take_spare(self, GREATER(size, 1), false);
    if (memory == NULL)
        memory = self->methods->allocate(self, GREATER(size, 1));
    if (memory != NULL)
        self->allocated += size;
    return memory;
}

void device_release(device *self, void *memory, size_t size)
{
    if (memory == NULL || self->stuck)
        return;
    add_spare(self, (spare_block){memory, GREATER(size, 1), false});
    self->allocated -= size;
}

void device_read_memory(device *self, uint64_t *free_bytes, uint64_t *total_bytes)
{
    if (!read_stand_in(self, free_bytes, total_bytes))
        self->methods->read_memory(self, free_bytes, total_bytes);
}

void *device_map_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *device_allocate_host(device *self, size_t size)
{
    void *memory = take_spare(self, size, true);
    if (memory != NULL)
        return memory;
    memory = device_map_memory(size);
    if (memory == NULL)
        return NULL;
    /* Huge pages are several times quicker to fault in and to pin. */
    madvise(memory, size, MADV_HUGEPAGE);
    if (self->methods->pin(self, memory, size))
        return memory;
    munmap(memory, size);
    return NULL;
}

void device_release_host(device *self, void *memory, size_t size)
{
    if (memory != NULL && !self->stuck)
        add_spare(self, (spare_block){memory, size, true});
}

bool device_copy(device *self, copy_direction direction, void *to, const void *from, size_t size,
                 failure *error)
{
    self->methods->copy(self, direction, to, from, size);
    return self->methods->finish_copies(self, error);
}

bool device_upload(device *self, void *to, void *from, size_t size, failure *error)
{
    /* Unpinning would wait for the neighbours' launches. */
    if (size < LEAST_PINNED_BYTES || self->has_neighbours)
        return device_copy(self, TO_DEVICE, to, from, size, error);

    /* The pages at the ends hold other things too, and a copy must not be partly pinned. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t head = page - (uintptr_t)from % page;
    const size_t cuts[] = {0, head, size - (size - head) % page, size};
    bool pinned = self->methods->pin(self, (char *)from + head, cuts[2] - head);
    for (size_t i = 0; i + 1 < COUNT_OF(cuts); i++)
        self->methods->copy(self, TO_DEVICE, (char *)to + cuts[i], (char *)from + cuts[i],
                            cuts[i + 1] - cuts[i]);
    bool copied = self->methods->finish_copies(self, error);
    if (pinned)
        self->methods->unpin(self, (char *)from + head);
    return copied;
}

void device_join_turns(device *self, const char *name)
{
    sem_t *turns = sem_open(name, O_CREAT, S_IRUSR | S_IWUSR, 1);
    self->turns = turns != SEM_FAILED ? turns : NULL;
}

void device_forget_turns(const char *name)
{
    sem_unlink(name);
}

bool device_take_turn(device *self)
{
    if (self->turns == NULL)
        return true;
    self->has_turn = sem_trywait(self->turns) == 0;
    if (!self->has_turn)
        clock_sleep(TURN_WAIT_SECONDS);
    return self->has_turn;
}

/* The libraries' own exit handlers would wait for the launch. */
static void leave_at_once(int status, void *unused)
{
    (void)unused;
    fflush(NULL);
    _exit(status);
}

void device_abandon(device *self)
{
    self->stuck = true;
    on_exit(leave_at_once, NULL);
}
