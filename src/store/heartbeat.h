/* The file in an attempt's folder by which others tell that it is alive, and how far it is. */
#ifndef STORE_HEARTBEAT_H
#define STORE_HEARTBEAT_H

#include "base/outcome.h"
#include "store/io.h"

#define HEARTBEAT_NAME "heartbeat"

typedef struct {
    run_figures figures;
    char host[64];
    uint64_t pid_space; /* equal where process ids mean the same; 0 if unknown */
    uint64_t pid;
    uint64_t id;
    uint64_t beats;
    uint64_t has_figures;
    uint64_t checksum;
} heartbeat;

/* For this process, and the claim with this id. */
heartbeat heartbeat_first(uint64_t id);

/* `mode` is as for io_open. */
bool heartbeat_write(const io_file *folder, heartbeat beat, int mode, failure *error);

/* `attempt` names a folder within `parts`. False if it holds no sound heartbeat. */
bool heartbeat_read(const io_file *parts, const char *attempt, heartbeat *beat);

/* Waits for the next beat and gives it; false after a few silent seconds, or at once if the
 * writer's process is known to be gone. */
bool heartbeat_is_alive(const io_file *parts, const char *attempt, heartbeat *beat);

#endif
