#include "run/progress.h"

#include <math.h>
#include <stdio.h>

#include "base/log.h"

#define TERMINAL_SECONDS 0.5
#define PUBLISHING_SECONDS 0.5

/* Lines in a log and samples come ever more rarely, as a share of the time so far. */
#define LEAST_LOG_SECONDS 10.0
#define MOST_LOG_SECONDS 600.0
#define LOG_SHARE 0.1
#define LEAST_SAMPLE_SECONDS 0.025
#define SAMPLE_SHARE 0.005

void progress_init(progress *self, const manifest *state, uint64_t attempt, double seconds,
                   bool silent)
{
    *self = (progress){
        .silent = silent,
        .on_terminal = log_is_terminal(),
        .best = state->outcome.figures.best,
        .attempt = (double)attempt,
        .steps_before = (double)state->outcome.figures.counts.stepped,
        .results_before = (double)state->outcome.figures.results,
        .shown_at = seconds,
        .sampled_at = -INFINITY,
        .published_at = seconds,
        .started_at = seconds,
    };
    if (state->outcome.figures.fraction_done > 0)
        self->expected_steps = self->steps_before / state->outcome.figures.fraction_done;
}

void progress_expect(progress *self, double steps)
{
    if (!isnan(steps))
        self->expected_steps = self->steps_before + steps;
}

void progress_begin_round(progress *self, manifest *state)
{
    self->expected_steps = 0;
    state->outcome.figures.fraction_done = -1;
    state->outcome.figures.seconds_left = -1;
}

static void add_sample(progress *self, manifest *state, const rank_load *load, int64_t best,
                       double seconds)
{
    double sense = (double)state->problem.settings.goal.sense;
    history_add_sample(
        &state->history,
        (history_sample){seconds, self->attempt, (double)state->outcome.figures.ranks,
                         best == INT64_MAX ? (double)NAN : sense * (double)best, *load});
    self->sampled_at = seconds;
    self->steps_sampled = load->steps;
}

void progress_sample_reports(progress *self, manifest *state, double seconds)
{
    rank_load load = {0};
    for (size_t i = 0; i < state->history.ranks.count; i++)
        history_add_load(&load, &state->history.ranks.at[i].load);
    add_sample(self, state, &load, self->best, seconds);
}

static void show_line(progress *self, const manifest *state, const cluster_view *view,
                      double seconds)
{
    const rank_load *load = &view->load;
    const run_figures *figures = &state->outcome.figures;
    int64_t sense = state->problem.settings.goal.sense;
    char line[512] = "";
    FILE *text = fmemopen(line, sizeof line, "w");
    if (text == NULL)
        return;
    fprintf(text, "%s: %s steps, %s a second, %s pending", units_time(seconds).text,
            units_rough(self->steps_before + load->steps).text,
            units_rough((load->steps - self->steps_when_shown) / (seconds - self->shown_at)).text,
            units_rough(load->pending + (double)view->unstarted.first).text);
    if (load->host_bytes + load->disk_bytes > 0)
        fprintf(text, " (%s off the device)",
                units_bytes((uint64_t)(load->host_bytes + load->disk_bytes)).text);
    if (view->unstarted.input > 0)
        fputs(" and more in --input", text);
    if (self->best != INT64_MAX)
        fprintf(text, ", best %s", units_decimal((int128)sense * self->best).text);
    else if (load->results > 0)
        fprintf(text, ", %s results", units_rough(self->results_before + load->results).text);
    if (figures->seconds_left >= 0)
        fprintf(text, ", about %.0f%% done and %s left%s", 100 * figures->fraction_done,
                units_time(figures->seconds_left).text,
                state->problem.settings.round > 0 ? " in this round" : "");
    fclose(text);
    log_progress(line);
    self->shown_at = seconds;
    self->steps_when_shown = load->steps;
}

static void update_estimate(const progress *self, run_figures *figures, const cluster_view *view,
                            double seconds)
{
    double done = self->steps_before + view->load.steps;
    double left = self->expected_steps - done;
    figures->fraction_done = left > 0 ? done / self->expected_steps : -1;
    figures->seconds_left = left > 0 && view->load.steps > 0
                                ? left / view->load.steps * (seconds - self->started_at)
                                : -1;
}

void progress_update(progress *self, manifest *state, store *files, const cluster_view *view,
                     double seconds, double search_seconds)
{
    /* Just after a checkpoint, the view is older than the ranks' reports. */
    if (view->number == 0 || view->load.steps < self->steps_sampled)
        return;
    double running = seconds - self->started_at;
    self->best = LESSER(self->best, view->best);
    update_estimate(self, &state->outcome.figures, view, seconds);
    if (seconds >= self->sampled_at + fmax(LEAST_SAMPLE_SECONDS, SAMPLE_SHARE * running))
        add_sample(self, state, &view->load, self->best, seconds);

    if (seconds >= self->published_at + PUBLISHING_SECONDS) {
        run_figures figures = state->outcome.figures;
        figures.counts.stepped = (int128)(self->steps_before + view->load.steps);
        figures.counts.pending = (int128)view->load.pending;
        figures.unstarted = view->unstarted;
        figures.best = self->best;
        figures.search_seconds = search_seconds;
        figures.total_seconds = seconds;
        store_publish(files, &figures);
        self->published_at = seconds;
    }
    double in_log = fmin(fmax(LEAST_LOG_SECONDS, LOG_SHARE * running), MOST_LOG_SECONDS);
    if (!self->silent &&
        seconds >= self->shown_at + (self->on_terminal ? TERMINAL_SECONDS : in_log))
        show_line(self, state, view, seconds);
}
