/* A processor with memory of its own, which runs one launch of the scheduler at a time.
 * gpu.c and cpu.c implement it. One thread uses a device; several devices may share a card. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include <semaphore.h>

#include "base/alloc.h"
#include "base/target.h"
#include "scheduler/launch.h"

typedef struct device device;

typedef enum {
    TO_DEVICE,
    TO_HOST
} copy_direction;

typedef struct {
    /* Replaces the code that launches run. Not during a launch. */
    bool (*load)(device *self, const step_code *code, const step_tuning *tuning, spw_build *build,
                 uint32_t *most_workers, failure *error);

    /* Bytes that anyone could still allocate, and in all. */
    void (*read_memory)(device *self, uint64_t *free_bytes, uint64_t *total_bytes);

    /* NULL when there is no room. Releasing waits for a running launch. */
    void *(*allocate)(device *self, size_t size);
    void (*release)(device *self, void *memory, size_t size);

    /* Makes host memory fit for copies at full speed, and undoes that. */
    bool (*pin)(device *self, void *memory, size_t size);
    void (*unpin)(device *self, void *memory);

    /* Copies may run in any order, beside a launch, until finish_copies reports on them all. */
    void (*copy)(device *self, copy_direction direction, void *to, const void *from, size_t size);
    bool (*finish_copies)(device *self, failure *error);

    bool (*start)(device *self, const spw_launch *launch, failure *error);

    /* Read and write a word that the running launch uses too. */
    uint32_t (*peek)(device *self, const uint32_t *word);
    void (*poke)(device *self, uint32_t *word, uint32_t value);

    /* Waits up to `seconds` for the launch to end. Fails if a step has faulted. */
    bool (*wait)(device *self, double seconds, bool *ended, failure *error);

    /* How long the launch that has just ended took, on a device that `is_timed`. */
    double (*time_launch)(device *self);

    void (*close)(device *self);
} device_methods;

/* Plain bytes, so that ranks can compare theirs. */
typedef struct {
    char name[128];
    char uuid[48];         /* a GPU's; for the CPU, which cores this process may use */
    uint32_t backend;      /* a backend_kind */
    uint32_t architecture; /* of a GPU: 90 for sm_90 */
    uint32_t ordinal;      /* among the visible GPUs */
    uint32_t processors;   /* multiprocessors, or usable cores */
    uint64_t memory;
    uint64_t drives_display; /* 1 if long launches are killed */
} device_identity;

typedef struct {
    void *memory;
    size_t size;
    bool on_host;
} spare_block;

struct device {
    const device_methods *methods;
    device_identity identity;
    uint64_t allocated; /* bytes */
    bool stuck;         /* a launch would not end, so nothing may be released */
    bool is_timed;      /* set by its user; it makes a launch cost a few microseconds more */

    /* Set for a device that serves many runs, beside others on its card. Releasing memory would
     * wait for their launches, so up to `spare_limit` bytes are kept for the next run instead. */
    bool has_neighbours;
    uint64_t spare_limit, spare_bytes;
    LIST(spare_block) spares; /* oldest first */

    sem_t *turns;  /* see device_join_turns; NULL without that */
    bool has_turn; /* which the next launch passes on when it ends */
};

/* How many GPUs this process sees: 0 without a card or a driver, or in a build without CUDA.
 * Fails when there is a driver that does not work. */
CHECKED bool device_count_gpus(uint32_t *count, failure *error);

/* Both are quick, and open nothing. */
CHECKED bool device_identify_gpu(uint32_t ordinal, device_identity *identity, failure *error);
void device_identify_cpu(device_identity *identity);

/* `share` is the fraction of the multiprocessors to fill. */
CHECKED bool device_open_gpu(const device_identity *identity, double share, device **opened,
                             failure *error);
CHECKED bool device_open_cpu(const device_identity *identity, uint32_t threads, device **opened,
                             failure *error);
void device_close(device *self); /* takes NULL */

/* As the methods, with the account of what is allocated. Releasing takes NULL. */
void *device_allocate(device *self, size_t size);
void device_release(device *self, void *memory, size_t size);
void device_read_memory(device *self, uint64_t *free_bytes, uint64_t *total_bytes);

/* Pinned host memory; NULL when there is no room. */
void *device_allocate_host(device *self, size_t size);
void device_release_host(device *self, void *memory, size_t size);

/* One copy, and all before it, to the end. */
CHECKED bool device_copy(device *self, copy_direction direction, void *to, const void *from,
                         size_t size, failure *error);

/* The same for an array of the problem's, which may be large and is not pinned. */
CHECKED bool device_upload(device *self, void *to, void *from, size_t size, failure *error);

/* A GPU that switches between the launches of several processes loses an eighth of its time, so the
 * ranks on one card take turns at their long launches. All of them join under one `name`, and then
 * all forget it. A rank that cannot join does without turns. */
void device_join_turns(device *self, const char *name);
void device_forget_turns(const char *name);

/* False, after a short wait, if it is another rank's turn. Otherwise a launch must follow. */
bool device_take_turn(device *self);

/* Gives up on a launch that will not end. The process can then leave only by exit(). */
void device_abandon(device *self);

/* Anonymous memory that goes back to the system when it is unmapped; NULL when there is no room. */
void *device_map_memory(size_t size);

#endif
