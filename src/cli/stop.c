#include "base/clock.h"
#include "base/log.h"
#include "cli/command.h"

#define POLL_SECONDS 0.1 /* prompt to a person, and nothing to a file server */

static bool execute_stop(invocation *call, failure *error)
{
    const char *path = call->given.operand;
    run_figures figures = {0};
    if (!store_is_live(path, &figures)) {
        TRY(status_print(&call->given, error));
        log_note("%s was not running", path);
        return true;
    }
    TRY(store_request_stop(path, error));
    log_note("asked %s to stop; waiting for its checkpoint", path);
    while (store_is_live(path, &figures))
        clock_sleep(POLL_SECONDS);
    return status_print(&call->given, error);
}

const command stop_command = {
    .name = "stop",
    .summary = "ask a live run to checkpoint and leave",
    .details =
        "Asks a live run to checkpoint and leave, waits until it has, and shows its summary. "
        "Works from any machine that sees the file. The request stands even if the wait is "
        "interrupted.",
    .syntax = {.operand = "FILE.h5", .tables = {json_options, quiet_options}},
    .execute = execute_stop,
};
