#include <inttypes.h>

#include "cli/command.h"
#include "store/results.h"

static void print_report(const char *path, const run_figures *figures, verify_report report)
{
    const item_counts *counts = &figures->counts;
    printf("%s: intact%s\n", path, figures->state == RUN_COMPLETE ? "" : ", and not finished");
    printf("  checksums   %s in %" PRIu64 " file%s\n", units_bytes(report.bytes).text, report.files,
           report.files == 1 ? "" : "s");
    printf("  results     %" PRIu64 " (digest %016" PRIx64 ")\n", figures->results,
           figures->digest);
    printf("  items       %s first + %s pushed = %s stepped + %s pending\n",
           units_decimal(counts->first).text, units_decimal(counts->pushed).text,
           units_decimal(counts->stepped).text, units_decimal(counts->pending).text);
}

static void print_json(const run_figures *figures, verify_report report)
{
    const item_counts *counts = &figures->counts;
    printf("{\"intact\": true, \"complete\": %s, \"files\": %" PRIu64 ", \"bytes\": %" PRIu64
           ", \"results\": %" PRIu64 ", \"digest\": \"%016" PRIx64 "\"",
           figures->state == RUN_COMPLETE ? "true" : "false", report.files, report.bytes,
           figures->results, figures->digest);
    printf(", \"first\": %s, \"pushed\": %s, \"steps\": %s, \"pending\": %s}\n",
           units_decimal(counts->first).text, units_decimal(counts->pushed).text,
           units_decimal(counts->stepped).text, units_decimal(counts->pending).text);
}

static bool execute_verify(invocation *call, failure *error)
{
    manifest state = {0};
    verify_report report = {0};
    bool intact = store_verify(call->given.operand, &state, &report, error);
    if (intact && call->given.json)
        print_json(&state.outcome.figures, report);
    else if (intact)
        print_report(call->given.operand, &state.outcome.figures, report);
    manifest_free(&state);
    return intact;
}

const command verify_command = {
    .name = "verify",
    .summary = "check a run's checksums and item accounts",
    .details = "Reads all of a run's last checkpoint, or its finished file, and checks every "
               "checksum, the results' digest, and that no item was lost or doubled. Damage is "
               "named, with exit status 2.",
    .syntax = {.operand = "FILE.h5", .tables = {json_options}},
    .execute = execute_verify,
};
