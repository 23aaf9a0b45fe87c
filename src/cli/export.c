#include <errno.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/log.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/csv.h"

static bool names_csv(const char *path)
{
    return strcasecmp(path_ending(path), ".csv") == 0;
}

static bool write_csv_file(result_reader *reader, const manifest *state, const char *target,
                           failure *error)
{
    FILE *stream = fopen(target, "wx");
    if (stream == NULL && errno == EEXIST)
        return REFUSE(error, "%s exists already; remove it, or choose another name", target);
    if (stream == NULL)
        return REFUSE(error, "cannot write to %s: %s", target, strerror(errno));
    bool written = csv_write(reader, state, stream, target, error);
    if (fclose(stream) != 0)
        written = FAIL(error, "cannot write to %s: %s", target, strerror(errno));
    if (!written)
        unlink(target);
    return written;
}

/* `target` is NULL for stdout. */
static bool export_csv(const char *path, const manifest *state, const char *target, failure *error)
{
    /* `export | head` ends without a word, even if whoever started us ignores this signal. */
    signal(SIGPIPE, SIG_DFL);
    result_reader *reader = NULL;
    TRY(results_open(path, state, &reader, error));
    bool written = target != NULL ? write_csv_file(reader, state, target, error)
                                  : csv_write(reader, state, stdout, "stdout", error);
    results_close(reader);
    return written;
}

static bool export_hdf5(const char *path, const manifest *state, const char *target, failure *error)
{
    TRY(results_export(path, state, target, error));
    if (strcasecmp(path_ending(target), ".h5") != 0)
        log_note("wrote %s as HDF5; for text, give a name that ends in .csv", target);
    return true;
}

static void note_gaps(const char *path, const run_figures *figures)
{
    if (figures->state != RUN_COMPLETE)
        log_note("%s is not finished; these are the results of its last checkpoint", path);
    else if (figures->results == 0)
        log_note("%s holds no results; `spillway status` shows its totals", path);
}

static bool execute_export(invocation *call, failure *error)
{
    const char *path = call->given.operand;
    const char *target = call->given.run.output;
    if (target != NULL && strcmp(target, "-") == 0)
        target = NULL;
    bool as_csv = target == NULL || names_csv(target);
    manifest state = {0};
    bool exported = store_load(path, as_csv ? LOAD_FIGURES : LOAD_ALL, &state, error) &&
                    (as_csv ? export_csv(path, &state, target, error)
                            : export_hdf5(path, &state, target, error));
    if (exported)
        note_gaps(path, &state.outcome.figures);
    manifest_free(&state);
    return exported;
}

static const option export_options[] = {
    VALUE_OPTION("-o", "FILE", text_value, run.output,
                 "write a new HDF5 file instead, or a CSV file if the name ends in .csv"),
    {0}};

const command export_command = {
    .name = "export",
    .summary = "write a run's results as CSV, or as one HDF5 file",
    .details = "Writes the committed results of a run, finished or not, as CSV on stdout. Checks "
               "them as it reads, and runs no code from the file.",
    .syntax = {.operand = "FILE.h5", .tables = {export_options, quiet_options}},
    .execute = execute_export,
};
