/* The start of each round: its step and its search are readied, and its work is dealt out. */
#include "run/attempt.h"

#include <string.h>

#include "base/clock.h"
#include "device/faults.h"
#include "run/placement.h"
#include "workload/compile.h"

static void list_first_items(manifest *state)
{
    LIST_ADD(state->parts,
             (store_part){.kind = PART_FIRST, .end = state->problem.settings.first_count});
}

/* Gives this rank an equal share of the rows of all parts of one kind, taken as one list. */
static void take_share(attempt *self, const store_part *parts, size_t count, part_kind kind)
{
    int128 total = 0;
    for (size_t i = 0; i < count; i++)
        total += parts[i].kind == kind ? parts[i].end - parts[i].begin : 0;
    int size = cluster_size(self->ranks);
    int128 skip = (total * cluster_rank(self->ranks) + size - 1) / size;
    int128 left = (total * (cluster_rank(self->ranks) + 1) + size - 1) / size - skip;
    for (size_t i = 0; i < count && left > 0; i++) {
        store_part share = parts[i];
        if (share.kind != kind)
            continue;
        uint64_t skipped = (uint64_t)LESSER(skip, share.end - share.begin);
        share.begin += skipped;
        share.end = share.begin + (uint64_t)LESSER(left, share.end - share.begin);
        skip -= skipped;
        left -= share.end - share.begin;
        search_add_part(&self->search, &share);
    }
}

static void deal_work(attempt *self)
{
    void *parts = self->state.parts.at;
    size_t size = self->state.parts.count * sizeof(store_part);
    if (!self->leader)
        parts = NULL;
    cluster_broadcast_block(self->ranks, 0, &parts, &size);
    const part_kind kinds[] = {PART_ITEMS, PART_FIRST, PART_INPUT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        take_share(self, parts, size / sizeof(store_part), kinds[i]);
    if (!self->leader)
        free(parts);
}

/* Items that were saved must keep their layout, and results always. */
static bool check_shape(attempt *self, bool resuming, failure *error)
{
    spw_shape *stored = &self->state.shape;
    const spw_shape *built = &self->step.build.shape;
    if (resuming && memcmp(&stored->item, &built->item, sizeof built->item) != 0)
        return REFUSE(error,
                      "the item has another layout (%u bytes, %u fields) than when %s was written "
                      "(%u bytes, %u fields)",
                      built->item.size, built->item.field_count, self->options->output,
                      stored->item.size, stored->item.field_count);
    if (stored->item.size > 0 &&
        (memcmp(&stored->result, &built->result, sizeof built->result) != 0 ||
         memcmp(&stored->list, &built->list, sizeof built->list) != 0))
        return REFUSE(error, "the result has another layout than earlier in this run");
    *stored = *built;
    return true;
}

static search_setup describe_search(attempt *self)
{
    const run_figures *figures = &self->state.outcome.figures;
    return (search_setup){
        .step = &self->step,
        .problem = &self->state.problem,
        .store = self->store,
        .input = self->input,
        .budget = self->budget,
        .best = figures->best,
        .bound = figures->bound,
        .load = self->search.load,
        .stall_seconds = self->stall_seconds,
    };
}

static bool open_search(attempt *self, bool resuming, failure *error)
{
    search_setup setup = describe_search(self);
    search_close(&self->search);
    return check_shape(self, resuming, error) &&
           store_prepare(self->store, &self->state.shape, self->options->spill_dir, error) &&
           search_open(&self->search, &setup, error);
}

/* The prelude holds all that a round can change about the step. */
static bool load_step(attempt *self, bool *is_new, failure *error)
{
    char *prelude = NULL;
    TRY(compile_prelude(&self->state.problem, &(step_target){0}, &prelude, error));
    *is_new = self->prelude == NULL || strcmp(prelude, self->prelude) != 0;
    free(self->prelude);
    self->prelude = prelude;
    return !*is_new || placement_load(self->ranks, &self->state.problem, &self->options->tuning,
                                      &self->step, error);
}

/* `ready` says whether this rank's search is. */
static bool deal_when_ready(attempt *self, bool ready, failure *error)
{
    TRY(cluster_agree(self->ranks, ready, "the workers to be ready", error));
    self->state.outcome.figures.search_seconds += self->search.crew.upload_seconds;
    deal_work(self);
    return true;
}

bool attempt_start_round(attempt *self, failure *error)
{
    bool new_run = self->state.shape.item.size == 0;
    TRY(load_step(self, &(bool){false}, error));
    TRY(attempt_open_input(self, new_run, error));
    if (self->leader && new_run && self->input == NULL)
        list_first_items(&self->state);
    return deal_when_ready(self, open_search(self, !new_run, error), error);
}

/* Loading and allocating would take many times as long as a short round does. */
static bool start_later_round(attempt *self, failure *error)
{
    bool is_new = false;
    TRY(load_step(self, &is_new, error));
    if (is_new || !crew_has_room(&self->search.crew, &self->state.problem))
        return deal_when_ready(self, open_search(self, false, error), error);
    search_setup setup = describe_search(self);
    return deal_when_ready(self, search_renew(&self->search, &setup, error), error);
}

typedef struct {
    attempt *asker;
    failure *error;
    bool answered, again;
} round_question;

static void ask_for_round(void *argument)
{
    round_question *question = argument;
    manifest *state = &question->asker->state;
    question->answered =
        workload_next_round(question->asker->workload, &state->problem, &state->shape,
                            &state->outcome, &question->again, question->error);
}

/* A crash on one of several ranks would end them all, and with them the rest of a batch. */
static bool call_next_round(attempt *self, bool *again, failure *error)
{
    round_question question = {.asker = self, .error = error};
    int crash = 0;
    if (cluster_size(self->ranks) > 1)
        crash = faults_run_guarded(ask_for_round, &question);
    else
        ask_for_round(&question);
    *again = question.again;
    return crash == 0
               ? question.answered
               : FAIL(error, "spw_next_round crashed: %s; `spillway check` can find the line",
                      strsignal(crash));
}

/* Asks the workload for another round, and lists its first items. */
static bool lead_next_round(attempt *self, bool *again, failure *error)
{
    manifest *state = &self->state;
    double began = clock_now();
    int64_t bound = state->problem.settings.goal.bound;
    TRY(call_next_round(self, again, error));
    state->outcome.figures.search_seconds += clock_now() - began;
    if (!*again)
        return true;
    if (state->problem.settings.goal.bound != bound)
        state->outcome.figures.bound = state->problem.settings.goal.bound;
    list_first_items(state);
    progress_begin_round(&self->progress, state);
    attempt_note(self, EVENT_ROUND, 0, 0);
    return true;
}

bool attempt_next_round(attempt *self, bool *again, failure *error)
{
    /* Under optimisation, only a commit finds the best and its witness. */
    struct {
        bool has_rounds, needs_commit;
    } plan = {0};
    bool has_hit = problem_has_hit(&self->state.problem.settings.goal, self->progress.best);
    if (self->leader && !has_hit) {
        plan.has_rounds = workload_has_rounds(self->workload);
        plan.needs_commit = self->progress.best < self->state.outcome.figures.best;
    }
    cluster_broadcast(self->ranks, 0, &plan, sizeof plan);
    *again = false;
    if (!plan.has_rounds)
        return true;
    if (plan.needs_commit)
        TRY(attempt_commit_best(self, error));
    problem_mark_old(&self->state.problem);
    TRY(cluster_agree(self->ranks, !self->leader || lead_next_round(self, again, error),
                      "the next round", error));
    cluster_broadcast(self->ranks, 0, again, sizeof *again);
    if (!*again)
        return true;
    attempt_share_state(self);
    return start_later_round(self, error);
}
