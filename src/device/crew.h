/* The workers on a device: the memory that is theirs for a whole search, and their launches. */
#ifndef DEVICE_CREW_H
#define DEVICE_CREW_H

#include "base/totals.h"
#include "device/device.h"

/* How many workers there are, and what each has. */
typedef struct {
    uint32_t workers;
    uint32_t stack_size;  /* items; a power of two */
    uint64_t result_room; /* bytes in each of two buffers, without the slack */
} crew_size;

typedef struct {
    void *memory;
    size_t size;
} device_block;

typedef struct {
    device *device;
    spw_build build;
    LIST(device_block) blocks; /* all that it has allocated, among them the next three */
    device_block data[SPW_MOST_DATA];
    char *tables;
    void *result_buffers[2];
    size_t control_size;

    /* Between launches the caller sets the mode and all about input and output. */
    spw_launch launch;

    /* The host's copy. After crew_finish it has the launch's counts, with claims cut to what there
     * was to claim. */
    spw_control *control;
    uint64_t stacked; /* items on the workers' stacks, as of the last crew_finish */
    bool running, stopping;
    double upload_seconds; /* that the problem's data took */
    double launch_seconds; /* that all launches took, if the device is timed */
} crew;

/* The device memory that crew_open takes. */
uint64_t crew_bytes(const spw_build *build, const problem *source, const crew_size *size);

/* Also copies the problem's data to the device. On failure, crew_close is still due. */
CHECKED bool crew_open(crew *self, device *processor, const spw_build *build, const problem *source,
                       const totals *named, const crew_size *size, failure *error);

/* For a later round of the same step: whether its data and scratch fit, and if they do, the copying
 * of the data and tables that are not old. */
bool crew_has_room(const crew *self, const problem *source);
CHECKED bool crew_update(crew *self, const problem *source, failure *error);

/* Ends a running launch first, or abandons the device if it cannot. */
void crew_close(crew *self);

/* Results go to the other buffer than in the launch before, which may be read meanwhile. */
CHECKED bool crew_start(crew *self, const totals *named, int64_t bound, failure *error);
void crew_request_stop(crew *self);

/* How many workers of the running launch have items. */
uint32_t crew_count_busy(crew *self);

/* Waits up to `seconds`. If the launch has ended, `running` is false afterwards and its totals are
 * added to `named`. Fails if a step did. */
CHECKED bool crew_finish(crew *self, double seconds, totals *named, failure *error);

#endif
