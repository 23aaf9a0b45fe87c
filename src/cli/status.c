#include <unistd.h>

#include "cli/command.h"
#include "cli/summary.h"

bool status_load(const char *path, manifest *state, failure *error)
{
    /* In this order, a run that ends meanwhile is never shown as stopped short of its end. */
    run_figures latest = {.state = RUN_COMPLETE};
    bool live = store_is_live(path, &latest);
    if (live && access(path, F_OK) != 0)
        return REFUSE(
            error, "%s: the run is starting, and has saved nothing yet; try again shortly", path);
    TRY(store_load(path, LOAD_FIGURES, state, error));

    run_figures *figures = &state->outcome.figures;
    if (figures->state == RUN_COMPLETE)
        return true;
    if (live && latest.state != RUN_COMPLETE) {
        latest.results = figures->results;
        latest.digest = figures->digest;
        *figures = latest;
    }
    figures->state = live ? RUN_RUNNING : RUN_STOPPED;
    return true;
}

bool status_print(const arguments *given, failure *error)
{
    manifest state = {0};
    bool loaded = status_load(given->operand, &state, error);
    if (loaded)
        summary_show(&state, given->operand, given->json);
    manifest_free(&state);
    return loaded;
}

static bool execute_status(invocation *call, failure *error)
{
    return status_print(&call->given, error);
}

const command status_command = {
    .name = "status",
    .summary = "show how far a run is: live, stopped or finished",
    .details =
        "Shows the summary of a run: live, stopped or finished. A run that was killed counts "
        "as stopped at its last checkpoint. Needs no launcher and no GPU, and runs no code "
        "from the file.",
    .syntax = {.operand = "FILE.h5", .tables = {json_options}},
    .execute = execute_status,
};
