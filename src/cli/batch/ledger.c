#include "cli/batch/ledger.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/json.h"

typedef struct {
    run_stage stage;
    double seconds;
    char *summary; /* once it has been set aside */
} entry;

struct ledger {
    run_list list;
    const char *list_path;
    bool json;
    entry *entries; /* one for each run of the list */
    double began;
    bool stopping;
    size_t complete, complete_before, failed, stopped;
    exit_status failure_status;

    pass_plan plan;
    size_t next, waiting;         /* where to look for a run to deal, and how many there are */
    LIST(letter) under_way;       /* their orders, without the text */
    uint32_t *loads;              /* runs under way, by rank */
    bool recalling, stop_ordered; /* of this pass */
};

/* ---- Announcing ---- */

static void begin_line(const ledger *self, const listed_run *run)
{
    log_clear_progress();
    if (!self->json) {
        printf("line %zu: ", run->number);
        return;
    }
    printf("{\"line\": %zu, \"arguments\": ", run->number);
    json_text(run->text, stdout);
    fputs(", ", stdout);
}

static void announce(ledger *self, size_t index, letter_kind kind, const char *summary)
{
    bool before = kind == NEWS_COMPLETE_BEFORE;
    self->entries[index].stage = STAGE_ENDED;
    self->complete += before || kind == NEWS_COMPLETE;
    self->complete_before += before;
    self->stopped += kind == NEWS_STOPPED;
    begin_line(self, &self->list.runs.at[index]);
    if (self->json)
        printf("\"skipped\": %s, %s\n", before ? "true" : "false", summary + strlen("{"));
    else
        printf("%s%s\n", before ? "already " : "", summary);
    fflush(stdout);
}

static void announce_failure(ledger *self, size_t index, exit_status status, const char *cause)
{
    const listed_run *run = &self->list.runs.at[index];
    self->entries[index].stage = STAGE_ENDED;
    self->failed++;
    if (self->failure_status != STATUS_FAILED)
        self->failure_status = status;
    log_warning("%s:%zu: %s", self->list_path, run->number, cause);
    begin_line(self, run);
    if (self->json) {
        fputs("\"status\": \"failed\", \"error\": ", stdout);
        json_text(cause, stdout);
        puts("}");
    } else {
        puts("failed");
    }
    fflush(stdout);
}

ledger *ledger_open(run_list *list, const char *list_path, bool json)
{
    ledger *self = alloc_zeroed(1, sizeof *self);
    *self = (ledger){.list = *list, .list_path = list_path, .json = json, .began = clock_now()};
    *list = (run_list){0};
    self->entries = alloc_zeroed(self->list.runs.count, sizeof *self->entries);
    for (size_t i = 0; i < self->list.runs.count; i++)
        if (self->list.runs.at[i].fault != NULL)
            announce_failure(self, i, STATUS_USAGE, self->list.runs.at[i].fault);
    return self;
}

void ledger_close(ledger *self)
{
    if (self == NULL)
        return;
    for (size_t i = 0; i < self->list.runs.count; i++)
        free(self->entries[i].summary);
    free(self->entries);
    free(self->under_way.at);
    free(self->loads);
    list_free(&self->list);
    free(self);
}

static void print_tally(const ledger *self, size_t waiting, exit_status status)
{
    size_t runs = self->list.runs.count;
    double seconds = clock_now() - self->began;
    if (self->json) {
        const char *ending = status == STATUS_OK ? "complete" : "failed";
        printf("{\"status\": \"%s\", \"runs\": %zu, \"complete\": %zu, \"skipped\": %zu, "
               "\"failed\": %zu, \"stopped\": %zu, \"waiting\": %zu, \"seconds\": %.6f}\n",
               status == STATUS_STOPPED ? "stopped" : ending, runs, self->complete,
               self->complete_before, self->failed, self->stopped, waiting, seconds);
        return;
    }
    printf("%zu run%s: %zu complete", runs, runs == 1 ? "" : "s", self->complete);
    if (self->complete_before > 0)
        printf(" (%zu of them already)", self->complete_before);
    printf(", %zu failed", self->failed);
    if (status == STATUS_STOPPED)
        printf(", %zu stopped, %zu waiting", self->stopped, waiting);
    printf("; %s\n", units_time(seconds).text);
    if (status == STATUS_STOPPED)
        puts("To continue, run the batch again, without --force.");
}

/* The batch is continued without --force, and would then take the old file for its own. */
static void warn_if_not_replaced(const ledger *self, const listed_run *run)
{
    if (access(run->output, F_OK) == 0)
        log_warning("%s:%zu: --force has not come to %s; remove it before you continue",
                    self->list_path, run->number, run->output);
}

exit_status ledger_settle(ledger *self, bool forced)
{
    size_t runs = self->list.runs.count;
    for (size_t i = 0; i < runs; i++) {
        if (self->entries[i].stage == STAGE_LARGE)
            announce(self, i, NEWS_STOPPED, self->entries[i].summary);
        else if (self->entries[i].stage != STAGE_ENDED && forced)
            warn_if_not_replaced(self, &self->list.runs.at[i]);
    }
    size_t unfinished = runs - self->complete - self->failed;
    exit_status status = unfinished > 0 ? STATUS_STOPPED : self->failure_status;
    print_tally(self, unfinished - self->stopped, status);
    fflush(stdout);
    return status;
}

/* ---- Dealing ---- */

size_t ledger_count(const ledger *self, run_stage stage)
{
    size_t count = 0;
    for (size_t i = 0; !self->stopping && i < self->list.runs.count; i++)
        count += self->entries[i].stage == stage;
    return count;
}

void ledger_begin_pass(ledger *self, const pass_plan *plan)
{
    self->plan = *plan;
    self->next = 0;
    self->waiting = ledger_count(self, plan->stage);
    self->recalling = false;
    self->stop_ordered = false;
    free(self->loads);
    self->loads = alloc_zeroed(plan->ranks, sizeof *self->loads);
}

static void deal_one(ledger *self, uint32_t rank, mailbag *orders)
{
    while (self->entries[self->next].stage != self->plan.stage)
        self->next++;
    size_t index = self->next++;
    letter order = {.kind = self->plan.stage == STAGE_LARGE ? ORDER_CONTINUE : ORDER_BEGIN,
                    .rank = (int)rank,
                    .run = index,
                    .seconds = self->entries[index].seconds};
    const listed_run *run = &self->list.runs.at[index];
    text_buffer text = {0};
    text_add_bytes(&text, run->output, strlen(run->output) + 1);
    text_add_bytes(&text, run->text, strlen(run->text));
    mailbag_add(orders, order, text.at, text.count);
    free(text.at);
    LIST_ADD(self->under_way, order);
    self->loads[rank]++;
    self->waiting--;
}

void ledger_deal(ledger *self, mailbag *orders)
{
    self->recalling |= self->waiting + self->under_way.count < self->plan.fewest_runs;
    bool ending = self->stopping || self->recalling;
    /* The emptiest ranks come first. */
    for (uint32_t load = 0; !ending && load < self->plan.runs_a_rank; load++)
        for (uint32_t rank = 0; self->waiting > 0 && rank < self->plan.ranks; rank++)
            if (self->loads[rank] == load)
                deal_one(self, rank, orders);

    if (self->under_way.count == 0)
        mailbag_add(orders, (letter){.kind = ORDER_END_PASS}, "", 0);
    else if (ending && !self->stop_ordered)
        mailbag_add(orders, (letter){.kind = ORDER_STOP}, "", 0);
    self->stop_ordered = ending;
}

/* ---- Hearing ---- */

static void set_aside(ledger *self, const letter *news)
{
    entry *run = &self->entries[news->run];
    if (run->stage != STAGE_LARGE)
        log_note("line %zu is large, and waits for the small runs",
                 self->list.runs.at[news->run].number);
    free(run->summary);
    *run = (entry){STAGE_LARGE, news->seconds, alloc_format("%s", letter_text(news))};
}

/* Ends the run at this place among those under way. */
static void end_run(ledger *self, size_t place, const letter *news)
{
    letter order = self->under_way.at[place];
    self->under_way.at[place] = self->under_way.at[--self->under_way.count];
    self->loads[order.rank]--;

    /* Once a run is set up, the cause may be a neighbour's fault, or the memory that it took. */
    bool in_doubt =
        self->plan.runs_a_rank > 1 && (news->needed_device || news->status == STATUS_FAILED);
    if (news->status != STATUS_OK && in_doubt)
        self->entries[order.run].stage = STAGE_SUSPECT;
    else if (news->status != STATUS_OK)
        announce_failure(self, order.run, news->status, letter_text(news));
    else if (news->kind == NEWS_SET_ASIDE || (news->kind == NEWS_STOPPED && self->recalling))
        set_aside(self, news);
    else
        announce(self, order.run, news->kind, letter_text(news));
}

static void hear(ledger *self, const letter *news)
{
    if (news->kind == NEWS_MUST_STOP) {
        if (!self->stopping)
            log_note("stopping for %s", letter_text(news));
        self->stopping = true;
        return;
    }
    for (size_t place = self->under_way.count; place-- > 0;) {
        const letter *order = &self->under_way.at[place];
        if (news->kind == NEWS_WORKER_LOST ? order->rank == news->rank : order->run == news->run)
            end_run(self, place, news);
    }
}

void ledger_hear(ledger *self, const mailbag *news)
{
    for (const letter *next = NULL; (next = mailbag_next(news, next)) != NULL;)
        hear(self, next);
}
