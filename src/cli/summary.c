#include "cli/summary.h"

#include <inttypes.h>

#include "cli/json.h"
#include "cli/options.h"

enum {
    LABEL_WIDTH = 11,
    MOST_BINS_SHOWN = 16 /* --json has them all */
};

bool summary_best(const manifest *state, int64_t *best)
{
    int64_t sense = state->problem.settings.goal.sense;
    TRY(sense != 0 && state->outcome.figures.best != INT64_MAX);
    *best = sense * state->outcome.figures.best;
    return true;
}

/* A run that ends at its first hit has shown nothing about better ones. */
static bool is_proven(const manifest *state)
{
    const run_figures *figures = &state->outcome.figures;
    bool cut_short = problem_has_hit(&state->problem.settings.goal, figures->best);
    return figures->state == RUN_COMPLETE && !cut_short;
}

static bool is_extreme_of_nothing(const totals *all, const named_total *total)
{
    return (total->kind == SPW_MIN && totals_integer(all, total, 0) == INT64_MAX) ||
           (total->kind == SPW_MAX && totals_integer(all, total, 0) == INT64_MIN);
}

static void print_number(const totals *all, const named_total *total, const char *nothing,
                         FILE *stream)
{
    if (total->kind == SPW_REAL_SUM)
        json_real(totals_real(all, total), stream);
    else if (is_extreme_of_nothing(all, total))
        fputs(nothing, stream);
    else
        fputs(units_decimal(totals_integer(all, total, 0)).text, stream);
}

/* ---- For people ---- */

static void print_label(const char *label, FILE *stream)
{
    fprintf(stream, "  %-*s ", LABEL_WIDTH, label);
}

static void print_bins(const totals *all, const named_total *total, FILE *stream)
{
    uint32_t used = 0;
    for (uint32_t bin = 0; bin < total->bins; bin++) {
        int128 count = totals_integer(all, total, bin);
        if (count != 0 && used++ < MOST_BINS_SHOWN)
            fprintf(stream, "%s%" PRIu32 ": %s", used > 1 ? ", " : "", bin,
                    units_decimal(count).text);
    }
    if (used == 0)
        fputs("none", stream);
    if (used > MOST_BINS_SHOWN)
        fprintf(stream, ", and %" PRIu32 " more bins (see --json)", used - MOST_BINS_SHOWN);
}

static void print_totals(const totals *all, FILE *stream)
{
    for (const named_total *total = all->named; total < all->named + all->count; total++) {
        print_label(total->name, stream);
        if (total->kind == SPW_HISTOGRAM)
            print_bins(all, total, stream);
        else
            print_number(all, total, "none", stream);
        fputc('\n', stream);
    }
}

static void print_best(const manifest *state, FILE *stream)
{
    bool complete = state->outcome.figures.state == RUN_COMPLETE;
    int64_t best = 0;
    print_label("best", stream);
    if (!summary_best(state, &best)) {
        fputs(complete ? "none within the bound\n" : "none so far\n", stream);
        return;
    }
    const char *standing =
        complete ? "the first hit; better ones may exist" : "unproven: the search is not finished";
    fprintf(stream, "%s %" PRId64 " (%s)\n", state->problem.settings.goal.field, best,
            is_proven(state) ? "proven" : standing);
}

static void print_work(const run_figures *figures, FILE *stream)
{
    const item_counts *counts = &figures->counts;
    print_label("steps", stream);
    fprintf(stream, "%s in %s", units_decimal(counts->stepped).text,
            units_time(figures->search_seconds).text);
    if (figures->search_seconds > 0)
        fprintf(stream, " (%s a second)",
                units_rough((double)counts->stepped / figures->search_seconds).text);
    fprintf(stream, "; %s in all\n", units_time(figures->total_seconds).text);
    if (counts->stolen + counts->overflow + counts->host + counts->disk == 0)
        return;
    print_label("moved", stream);
    fprintf(stream, "%s items stolen, %s to other ranks, %s to host memory, %s to disk\n",
            units_rough((double)counts->stolen).text, units_rough((double)counts->overflow).text,
            units_rough((double)counts->host).text, units_rough((double)counts->disk).text);
}

static void print_pending(const run_figures *figures, FILE *stream)
{
    print_label("pending", stream);
    fprintf(stream, "%s items", units_decimal(outcome_waiting(figures)).text);
    if (figures->unstarted.input > 0)
        fputs(", and the rows of --input that are not yet read", stream);
    if (figures->fraction_done >= 0)
        fprintf(stream, "; about %.3g%% done", 100 * figures->fraction_done);
    if (figures->seconds_left >= 0)
        fprintf(stream, "; about %s left", units_time(figures->seconds_left).text);
    fputc('\n', stream);
}

void summary_print(const manifest *state, const char *path, FILE *stream)
{
    const run_figures *figures = &state->outcome.figures;
    fprintf(stream, "%s: %s, on %" PRIu64 " %s rank%s\n", state->problem.settings.workload,
            outcome_state_name(figures), figures->ranks, figures->on_gpu ? "GPU" : "CPU",
            figures->ranks == 1 ? "" : "s");
    print_totals(&state->outcome.totals, stream);
    if (state->problem.settings.goal.sense != 0)
        print_best(state, stream);
    if (figures->results > 0) {
        print_label("results", stream);
        fprintf(stream, "%" PRIu64 " (digest %016" PRIx64 ")\n", figures->results, figures->digest);
    }
    print_work(figures, stream);
    if (figures->state != RUN_COMPLETE)
        print_pending(figures, stream);
    print_label("file", stream);
    fprintf(stream, "%s\n", path);
    if (state->merged && figures->state != RUN_COMPLETE) {
        fputs("These figures are partial. This is an export; resume the run it came from.\n",
              stream);
    } else if (figures->state == RUN_STOPPED) {
        char *quoted = arguments_quote(&path, 1);
        fprintf(stream, "These figures are partial. To continue: spillway resume %s\n", quoted);
        free(quoted);
    }
}

void summary_print_line(const manifest *state, const char *path, FILE *stream)
{
    const run_figures *figures = &state->outcome.figures;
    const totals *all = &state->outcome.totals;
    fprintf(stream, "%s, %s", outcome_state_name(figures), path);
    for (const named_total *total = all->named; total < all->named + all->count; total++) {
        if (total->kind == SPW_HISTOGRAM)
            continue;
        fprintf(stream, ", %s ", total->name);
        print_number(all, total, "none", stream);
    }
    int64_t best = 0;
    if (summary_best(state, &best))
        fprintf(stream, ", best %" PRId64 "%s", best, is_proven(state) ? "" : " (unproven)");
    if (figures->results > 0)
        fprintf(stream, ", results %" PRIu64, figures->results);
    fprintf(stream, "; %s on %" PRIu64 " %s rank%s", units_time(figures->search_seconds).text,
            figures->ranks, figures->on_gpu ? "GPU" : "CPU", figures->ranks == 1 ? "" : "s");
}

/* ---- JSON ---- */

static void print_json_bins(const totals *all, const named_total *total, FILE *stream)
{
    const char *separator = "";
    fputc('{', stream);
    for (uint32_t bin = 0; bin < total->bins; bin++) {
        int128 count = totals_integer(all, total, bin);
        if (count == 0)
            continue;
        fprintf(stream, "%s\"%" PRIu32 "\": %s", separator, bin, units_decimal(count).text);
        separator = ", ";
    }
    fputc('}', stream);
}

static void print_json_totals(const totals *all, FILE *stream)
{
    fputs(", \"totals\": {", stream);
    for (const named_total *total = all->named; total < all->named + all->count; total++) {
        fputs(total > all->named ? ", " : "", stream);
        json_text(total->name, stream);
        fputs(": ", stream);
        if (total->kind == SPW_HISTOGRAM)
            print_json_bins(all, total, stream);
        else
            print_number(all, total, "null", stream);
    }
    fputc('}', stream);
}

static void print_json_counts(const run_figures *figures, FILE *stream)
{
    const item_counts *counts = &figures->counts;
    fprintf(stream, ", \"steps\": %s, \"pending\": %s", units_decimal(counts->stepped).text,
            units_decimal(outcome_waiting(figures)).text);
    if (figures->unstarted.input > 0)
        fputs(", \"unread_input\": true", stream);
    fprintf(stream, ", \"moved\": {\"stolen\": %s, \"overflow\": %s, \"host\": %s, \"disk\": %s}",
            units_decimal(counts->stolen).text, units_decimal(counts->overflow).text,
            units_decimal(counts->host).text, units_decimal(counts->disk).text);
}

static void print_json_times(const run_figures *figures, FILE *stream)
{
    fprintf(stream, ", \"seconds\": {\"total\": %.6f, \"search\": %.6f}", figures->total_seconds,
            figures->search_seconds);
    if (figures->state == RUN_COMPLETE)
        return;
    if (figures->fraction_done >= 0) {
        fputs(", \"fraction_done\": ", stream);
        json_real(figures->fraction_done, stream);
    }
    if (figures->seconds_left >= 0) {
        fputs(", \"seconds_left\": ", stream);
        json_real(figures->seconds_left, stream);
    }
}

void summary_print_json(const manifest *state, const char *path, FILE *stream)
{
    const run_figures *figures = &state->outcome.figures;
    fprintf(stream, "{\"status\": \"%s\", \"workload\": ", outcome_state_name(figures));
    json_text(state->problem.settings.workload, stream);
    fprintf(stream, ", \"backend\": \"%s\", \"ranks\": %" PRIu64, figures->on_gpu ? "gpu" : "cpu",
            figures->ranks);
    print_json_totals(&state->outcome.totals, stream);
    int64_t best = 0;
    fprintf(stream, ", \"best\": %s",
            summary_best(state, &best) ? units_decimal(best).text : "null");
    if (state->problem.settings.goal.sense != 0)
        fprintf(stream, ", \"proven\": %s", is_proven(state) ? "true" : "false");
    fprintf(stream, ", \"results\": %" PRIu64 ", \"digest\": \"%016" PRIx64 "\"", figures->results,
            figures->digest);
    print_json_counts(figures, stream);
    print_json_times(figures, stream);
    fputs(", \"output\": ", stream);
    json_text(path, stream);
    fputc('}', stream);
}

void summary_show(const manifest *state, const char *path, bool json)
{
    if (json) {
        summary_print_json(state, path, stdout);
        putchar('\n');
    } else {
        summary_print(state, path, stdout);
    }
}
