/* The page draws itself from one JSON object; its markup, style and script lie in report/. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/json.h"
#include "cli/summary.h"

static const unsigned char page[] = {
#include "src/cli/report.inc"
    0};

static const char data_mark[] = "@data@";
static const char page_start[] = "<!DOCTYPE html>";

typedef struct {
    const char *name;
    size_t offset;
} series;

// clang-format off
#define SERIES(type, member) {#member, offsetof(type, member)}
#define LOAD(type, member) {#member, offsetof(type, load.member)}
// clang-format on

static const series sample_series[] = {SERIES(history_sample, seconds),
                                       SERIES(history_sample, attempt),
                                       SERIES(history_sample, ranks),
                                       SERIES(history_sample, best),
                                       LOAD(history_sample, steps),
                                       LOAD(history_sample, lane_slots),
                                       LOAD(history_sample, busy_seconds),
                                       LOAD(history_sample, results),
                                       LOAD(history_sample, pending),
                                       LOAD(history_sample, device_bytes),
                                       LOAD(history_sample, host_bytes),
                                       LOAD(history_sample, disk_bytes),
                                       LOAD(history_sample, stolen),
                                       LOAD(history_sample, overflow),
                                       LOAD(history_sample, to_host),
                                       LOAD(history_sample, to_disk),
                                       {0}};

static const series event_series[] = {
    SERIES(history_event, seconds),  SERIES(history_event, kind), SERIES(history_event, date),
    SERIES(history_event, duration), SERIES(history_event, held), {0}};

static const series rank_series[] = {SERIES(history_rank, seconds),
                                     LOAD(history_rank, steps),
                                     LOAD(history_rank, busy_seconds),
                                     {0}};

/* "name": {"member": [one number a row], ...} */
static void write_table(const char *name, const series *members, const void *rows, size_t count,
                        size_t row_size, FILE *stream)
{
    fprintf(stream, ",\n\"%s\": {", name);
    for (const series *member = members; member->name != NULL; member++) {
        fprintf(stream, "%s\"%s\": [", member > members ? ",\n" : "", member->name);
        for (size_t i = 0; i < count; i++) {
            double value = 0;
            memcpy(&value, (const char *)rows + i * row_size + member->offset, sizeof value);
            fputs(i > 0 ? "," : "", stream);
            json_real(value, stream);
        }
        fputc(']', stream);
    }
    fputc('}', stream);
}

static void write_text(const char *name, const char *text, FILE *stream)
{
    fprintf(stream, ",\n\"%s\": ", name);
    json_text(text != NULL ? text : "", stream);
}

/* As text, because JavaScript would round the totals. */
static void write_summary_text(const manifest *state, const char *path, FILE *stream)
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (memory != NULL) {
        summary_print(state, path, memory);
        fclose(memory);
    }
    write_text("text", text, stream);
    free(text);
}

static void write_data(const manifest *state, const char *path, FILE *stream)
{
    const run_history *history = &state->history;
    fputs("{\"summary\": ", stream);
    summary_print_json(state, path, stream);
    write_summary_text(state, path, stream);
    write_text("goal", state->problem.settings.goal.field, stream);
    write_text("command", state->command, stream);
    write_text("versions", state->versions, stream);
    write_table("samples", sample_series, history->samples.at, history->samples.count,
                sizeof(history_sample), stream);
    write_table("events", event_series, history->events.at, history->events.count,
                sizeof(history_event), stream);
    write_table("ranks", rank_series, history->ranks.at, history->ranks.count, sizeof(history_rank),
                stream);
    fputc('}', stream);
}

/* A live run's report is written again and again, but a slip must not cost a run or its input. */
static bool may_replace(const char *target)
{
    struct stat about;
    if (stat(target, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return true;
    char start[sizeof page_start] = "";
    FILE *stream = fopen(target, "r");
    TRY(stream != NULL);
    bool is_page = fgets(start, sizeof start, stream) != NULL && strcmp(start, page_start) == 0;
    fclose(stream);
    return is_page;
}

static void print_page(const manifest *state, const char *path, FILE *stream)
{
    const char *text = (const char *)page;
    const char *mark = strstr(text, data_mark);
    fwrite(text, 1, (size_t)(mark - text), stream);
    write_data(state, path, stream);
    fputs(mark + strlen(data_mark), stream);
}

static bool write_page(const manifest *state, const char *path, const char *target, failure *error)
{
    if (strcmp(target, "-") == 0) {
        print_page(state, path, stdout);
        return true;
    }
    if (!may_replace(target))
        return REFUSE(error, "%s exists and is not a web page; choose another name", target);
    FILE *stream = fopen(target, "w");
    if (stream == NULL)
        return REFUSE(error, "cannot write to %s: %s", target, strerror(errno));
    print_page(state, path, stream);
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed)
        return FAIL(error, "cannot write to %s: %s", target, strerror(errno));
    log_note("wrote %s", target);
    return true;
}

static bool execute_report(invocation *call, failure *error)
{
    const char *path = call->given.operand;
    int stem = (int)(path_ending(path) - path);
    char *beside = alloc_format("%.*s.html", stem, path);
    const char *target = call->given.run.output != NULL ? call->given.run.output : beside;
    manifest state = {0};
    bool written = status_load(path, &state, error) && write_page(&state, path, target, error);
    manifest_free(&state);
    free(beside);
    return written;
}

static const option report_options[] = {
    VALUE_OPTION("-o", "FILE.html", text_value, run.output,
                 "the page (default: the run's name, ending in .html)"),
    {0}};

const command report_command = {
    .name = "report",
    .summary = "write a web page on how a run used its allocation",
    .details =
        "Writes one self-contained HTML page on how a run used its allocation: throughput, "
        "busy ranks and lanes, memory, items moved, checkpoints and restarts, up to its last "
        "checkpoint.",
    .syntax = {.operand = "FILE.h5", .tables = {report_options, quiet_options}},
    .execute = execute_report,
};
