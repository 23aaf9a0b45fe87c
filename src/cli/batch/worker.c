#include "cli/batch/worker.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/batch/list.h"
#include "cli/summary.h"

/* A time limit of zero would be none. */
#define LEAST_TIME_LIMIT 1e-6

/* A step that never returns holds up its neighbours. One that is only slow gets a second try. */
#define STALL_SECONDS_AMONG_OTHERS 20.0

/* Most runs are over by then, or have been set aside, and so are written only once. */
#define FIRST_COMMIT_SECONDS 3.0

/* ---- One run ---- */

static void apply_order(const arguments *options, const letter *order, arguments *line)
{
    run_options *run = &line->run;
    run->output = letter_text(order);
    bool replaces = order->kind == ORDER_BEGIN && (options->force || line->force);
    run->start = replaces ? START_REPLACE : START_NEW_OR_CONTINUE;
    run->first_commit_seconds = order->kind == ORDER_BEGIN ? FIRST_COMMIT_SECONDS : 0;

    double own = run->time_limit_seconds;
    double left = own > 0 ? own - order->seconds : (double)INFINITY;
    if (options->run.time_limit_seconds > 0)
        left = fmin(left, options->run.time_limit_seconds);
    run->time_limit_seconds = fmax(left, LEAST_TIME_LIMIT);
}

static void add_summary(letter header, manifest *state, const char *path, bool json, mailbag *news)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (stream == NULL)
        abort();
    /* The last commit of a run that was killed says otherwise. */
    if (state->outcome.figures.state == RUN_RUNNING)
        state->outcome.figures.state = RUN_STOPPED;
    (json ? summary_print_json : summary_print_line)(state, path, stream);
    fclose(stream);
    mailbag_add(news, header, text, length);
    free(text);
}

static letter_kind kind_of(const run_result *result)
{
    if (result->complete)
        return result->needed_device ? NEWS_COMPLETE : NEWS_COMPLETE_BEFORE;
    return result->set_aside ? NEWS_SET_ASIDE : NEWS_STOPPED;
}

void worker_run(cluster *ranks, const arguments *options, const letter *order, mailbag *news)
{
    double began = clock_now();
    const char *path = letter_text(order);
    const char *text = strchr(path, 0) + 1;
    char *record = alloc_format("spillway run %s", text);
    parsed_line line = {.given.run = options->run};
    line.given.run.time_limit_seconds = 0;
    line.given.run.command = record;
    run_result result = {0};
    failure error = {0};
    bool succeeded = line_parse(text, &line, &error);
    apply_order(options, order, &line.given);
    succeeded = succeeded && run_execute(ranks, &line.given.run, &result, &error);

    letter header = {.kind = succeeded ? kind_of(&result) : NEWS_FAILED,
                     .rank = order->rank,
                     .run = order->run,
                     .seconds = order->seconds + clock_now() - began,
                     .status = error.status,
                     .needed_device = result.needed_device};
    if (succeeded && cluster_rank(ranks) == 0)
        add_summary(header, &result.state, path, options->json, news);
    else
        mailbag_add(news, header, error.message, strlen(error.message));
    run_result_free(&result);
    line_free(&line);
    free(record);
}

/* ---- The process ---- */

typedef struct {
    const arguments *options;
    worker_terms terms;
    sem_t turns;
    pthread_mutex_t receiving, sending;
} worker;

static bool serve_order(worker *self, cluster *alone, const arguments *options)
{
    mailbag orders = {0};
    mailbag news = {0};
    const letter *order = NULL;
    pthread_mutex_lock(&self->receiving);
    bool served = letter_receive(WORKER_SOCKET, &orders, &order);
    pthread_mutex_unlock(&self->receiving);
    if (served) {
        worker_run(alone, options, order, &news);
        fflush(stdout);
        const letter *outcome = mailbag_next(&news, NULL);
        pthread_mutex_lock(&self->sending);
        served = letter_send(WORKER_SOCKET, outcome);
        pthread_mutex_unlock(&self->sending);
    }
    free(orders.at);
    free(news.at);
    return served;
}

/* What the batch was given is for all of a rank's runs together. */
static void divide_among_runs(run_options *run, const batch_slot *slot)
{
    memory_cap *caps[] = {&run->device_memory, &run->host_memory};
    for (size_t i = 0; i < COUNT_OF(caps); i++) {
        caps[i]->bytes = (caps[i]->bytes + slot->runs - 1) / slot->runs;
        caps[i]->fraction /= slot->runs;
    }
    if (run->threads > 0)
        run->threads = GREATER(run->threads / slot->searches, 1);
    if (slot->runs > 1 && run->stall_seconds == 0)
        run->stall_seconds = STALL_SECONDS_AMONG_OTHERS;
}

static void *serve_orders(void *argument)
{
    worker *self = argument;
    batch_slot slot = {.place = self->terms.place,
                       .runs = self->terms.runs,
                       .searches = self->terms.searches,
                       .turns = &self->turns};
    arguments options = *self->options;
    options.run.slot = &slot;
    options.run.patience_seconds = self->terms.patience_seconds;
    options.run.time_limit_seconds = 0; /* the rank sees to it */
    divide_among_runs(&options.run, &slot);
    cluster *alone = cluster_alone();
    while (serve_order(self, alone, &options))
        continue;
    device_close(slot.device);
    cluster_close(alone);
    return NULL;
}

/* The worker starts with all signals blocked, so that none ends it before it can catch them. */
static void accept_signals(void)
{
    run_catch_signals();
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

bool worker_execute(invocation *call, failure *error)
{
    worker self = {.options = &call->given,
                   .receiving = PTHREAD_MUTEX_INITIALIZER,
                   .sending = PTHREAD_MUTEX_INITIALIZER};
    /* A rank that is killed must leave no run alive, or the next batch could not claim it. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "spillway-worker");
    if (!socket_receive(WORKER_SOCKET, &self.terms, sizeof self.terms))
        return REFUSE(error, "only `spillway batch` can start this command");
    fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
    accept_signals();
    log_set_quiet(call->given.quiet || self.terms.quiet);

    sem_init(&self.turns, 0, self.terms.searches);
    /* With fewer threads than runs, orders only wait for longer. */
    LIST(pthread_t) threads = {0};
    for (uint32_t i = 1; i < self.terms.runs; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve_orders, &self) == 0)
            LIST_ADD(threads, thread);
    }
    serve_orders(&self);
    for (size_t i = 0; i < threads.count; i++)
        pthread_join(threads.at[i], NULL);
    free(threads.at);
    return true;
}
