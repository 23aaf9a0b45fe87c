/* `spillway batch`. All ranks go through the passes in step: rank 0 deals, each rank passes its
 * orders on to its worker, and the news goes back to rank 0. docs/batch.md gives the picture. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/batch/keeper.h"
#include "cli/batch/ledger.h"
#include "run/alarms.h"
#include "run/placement.h"

/* While half of a rank's runs search, the others read, compile and write. */
#define USUAL_RUNS_AT_ONCE 8
#define MOST_RUNS_AT_ONCE 64

/* Setting a run aside and taking it up again costs a small part of this. */
#define USUAL_PATIENCE_SECONDS 2.0

/* A rank with news waits this long for those without. */
#define TURN_SECONDS 0.002

typedef struct {
    const invocation *call;
    cluster *ranks;
    uint32_t size;
    ledger *ledger; /* NULL but on rank 0 */
    alarms alarms;
    keeper keeper;
} batch_rank;

static size_t count_waiting(const batch_rank *self, run_stage stage)
{
    size_t count = self->ledger != NULL ? ledger_count(self->ledger, stage) : 0;
    cluster_broadcast(self->ranks, 0, &count, sizeof count);
    return count;
}

static void begin_pass(const batch_rank *self, pass_plan plan)
{
    if (self->ledger != NULL)
        ledger_begin_pass(self->ledger, &plan);
}

/* The caller frees the bag. */
static mailbag get_orders(const batch_rank *self)
{
    mailbag orders = {0};
    if (self->ledger != NULL)
        ledger_deal(self->ledger, &orders);
    void *bytes = orders.at;
    cluster_broadcast_block(self->ranks, 0, &bytes, &orders.count);
    orders.at = bytes;
    return orders;
}

/* Frees the bag. */
static void report(const batch_rank *self, mailbag *news)
{
    const char *reason = alarms_reason_to_stop(&self->alarms, 0);
    if (reason != NULL)
        mailbag_add(news, (letter){.kind = NEWS_MUST_STOP}, reason, strlen(reason));
    mailbag all = {0};
    all.at = cluster_gather(self->ranks, news->at, news->count, &all.count);
    if (self->ledger != NULL)
        ledger_hear(self->ledger, &all);
    free(all.at);
    free(news->at);
}

/* False at the end of the pass. */
static bool pass_on_orders(batch_rank *self)
{
    bool going_on = true;
    mailbag orders = get_orders(self);
    for (const letter *order = NULL; (order = mailbag_next(&orders, order)) != NULL;) {
        if (order->kind == ORDER_END_PASS)
            going_on = false;
        else if (order->kind == ORDER_STOP)
            keeper_stop(&self->keeper);
        else if (order->rank == cluster_rank(self->ranks))
            keeper_order(&self->keeper, order);
    }
    free(orders.at);
    return going_on;
}

static void run_in_workers(batch_rank *self, pass_plan plan, double patience_seconds)
{
    /* A few runs do not leave most of the card idle. */
    size_t own_share = (count_waiting(self, plan.stage) + plan.ranks - 1) / plan.ranks;
    worker_terms *terms = &self->keeper.terms;
    terms->runs = (uint32_t)LESSER(plan.runs_a_rank, own_share);
    terms->searches = LESSER((plan.runs_a_rank + 1) / 2, terms->runs);
    terms->patience_seconds = patience_seconds;
    plan.runs_a_rank = terms->runs;

    begin_pass(self, plan);
    while (pass_on_orders(self)) {
        mailbag news = {0};
        keeper_collect(&self->keeper, TURN_SECONDS, &news);
        report(self, &news);
    }
    keeper_end(&self->keeper);
}

/* False if this process's device is no longer to be trusted. */
static bool run_on_all_ranks(const batch_rank *self, const letter *order)
{
    arguments options = self->call->given;
    options.run.time_limit_seconds = fmax(self->alarms.limit_at - clock_now(), TURN_SECONDS);
    mailbag news = {0};
    worker_run(self->ranks, &options, order, &news);
    bool sound = mailbag_next(&news, NULL)->status != STATUS_FAILED;
    if (self->ledger == NULL)
        news.count = 0;
    report(self, &news);
    return sound;
}

static void run_together(const batch_rank *self)
{
    begin_pass(self, (pass_plan){STAGE_LARGE, .ranks = 1, .runs_a_rank = 1});
    for (bool going_on = true; going_on;) {
        mailbag orders = get_orders(self);
        const letter *order = mailbag_next(&orders, NULL);
        going_on = order->kind != ORDER_END_PASS && run_on_all_ranks(self, order);
        free(orders.at);
    }
}

static void run_passes(batch_rank *self)
{
    const arguments *given = &self->call->given;
    uint32_t at_once = given->at_once > 0 ? given->at_once : USUAL_RUNS_AT_ONCE;
    double patience = given->patience > 0 ? given->patience : USUAL_PATIENCE_SECONDS;
    run_in_workers(self, (pass_plan){STAGE_FRESH, self->size, at_once, 0}, patience);
    run_in_workers(self, (pass_plan){STAGE_SUSPECT, self->size, 1, 0}, patience);

    /* A rank for each run wastes least, for as long as no rank is idle. */
    run_in_workers(self, (pass_plan){STAGE_LARGE, self->size, 1, self->size}, 0);
    run_together(self);
    /* What is left after a fault there needs fresh processes. */
    run_in_workers(self, (pass_plan){STAGE_LARGE, self->size, 1, 0}, 0);
}

static bool make_folder(const char *folder, failure *error)
{
    char *inside = alloc_format("%s/.", folder);
    bool usable = (mkdir(folder, 0777) == 0 || errno == EEXIST) && access(inside, W_OK) == 0;
    int cause = errno;
    free(inside);
    return usable || REFUSE(error, "%s: cannot write runs there: %s", folder, strerror(cause));
}

static bool open_ledger(batch_rank *self, failure *error)
{
    const arguments *given = &self->call->given;
    run_list list = {0};
    bool opened = list_read(given->operand, given->run.output, &list, error) &&
                  make_folder(given->run.output, error);
    if (opened)
        self->ledger = ledger_open(&list, given->operand, given->json);
    list_free(&list);
    return opened;
}

static bool prepare(batch_rank *self, failure *error)
{
    const run_options *options = &self->call->given.run;
    bool leader = cluster_rank(self->ranks) == 0;
    double began = clock_now();
    alarms_init(&self->alarms, began, options->time_limit_seconds, 0,
                leader ? alarms_ask_slurm() : (double)INFINITY);
    TRY(cluster_agree(self->ranks, !leader || open_ledger(self, error), "the list", error));

    /* A lone rank leaves the map to its worker, and so saves starting CUDA twice. */
    self->keeper = (keeper){self->call, {.place = {0, 1, 1}, .quiet = self->size > 1}, 0, -1, {0}};
    return self->size == 1 ||
           placement_survey(self->ranks, options->backend, &self->keeper.terms.place, error);
}

static bool execute_batch(invocation *call, failure *error)
{
    if (call->given.run.output == NULL)
        return REFUSE(error, "-o DIR is missing: the folder for the runs' files");
    if (call->given.at_once > MOST_RUNS_AT_ONCE)
        return REFUSE(error, "--at-once: expected at most %d", MOST_RUNS_AT_ONCE);
    batch_rank self = {
        .call = call, .ranks = call->ranks, .size = (uint32_t)cluster_size(call->ranks)};
    exit_status status = STATUS_OK;
    bool prepared = prepare(&self, error);
    if (prepared) {
        run_passes(&self);
        if (self.ledger != NULL)
            status = ledger_settle(self.ledger, call->given.force);
        cluster_broadcast(self.ranks, 0, &status, sizeof status);
    }
    ledger_close(self.ledger);
    TRY(prepared);
    call->stopped = status == STATUS_STOPPED;
    if (status == STATUS_OK || call->stopped)
        return true;
    error_set(error, status, "%s: not every run succeeded; the causes are above",
              call->given.operand);
    return false;
}

static const option batch_options[] = {
    VALUE_OPTION("-o", "DIR", text_value, run.output, "the folder for the runs' files"),
    FLAG_OPTION("--force", force, "replace the runs that are there, and do not continue them"),
    VALUE_OPTION("--at-once", "N", count_value, at_once,
                 "small runs on each rank at once, half of them searching (default 8)"),
    VALUE_OPTION("--large-after", "TIME", time_value, patience,
                 "a run that searches for longer waits for the small ones (default 2s)"),
    FLAG_OPTION("--json", json, "print a line of JSON for each run, and one for the tally"),
    {0}};

#define BATCH_SYNTAX                                                                               \
    {                                                                                              \
        .operand = "LIST", .tables = {                                                             \
            batch_options,                                                                         \
            device_options,                                                                        \
            checkpoint_options,                                                                    \
            quiet_options                                                                          \
        }                                                                                          \
    }

const command batch_command = {
    .name = "batch",
    .summary = "make many independent runs in one launch",
    .details = "Makes the runs of LIST, which has the arguments of one `spillway run` on each "
               "line. Small runs share a GPU, and large ones get all ranks. A run that fails does "
               "not spoil the rest, and the same command again continues the batch. --time-limit "
               "is for the whole batch; the other options of `run` are defaults for its lines.",
    .syntax = BATCH_SYNTAX,
    .collective = true,
    .execute = execute_batch,
};

const command batch_worker_command = {
    .name = "batch-worker",
    .summary = "work for `spillway batch`, which starts it",
    .syntax = BATCH_SYNTAX,
    .execute = worker_execute,
};
