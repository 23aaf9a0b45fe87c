#include "run/rehearsal.h"

#include "base/clock.h"
#include "run/placement.h"

#define POLL_SECONDS 1e-3

/* Each piece of the first items ends a launch, so it must keep all lanes busy for some time. Going
 * round them in strides of the golden ratio spreads any number of them evenly. */
#define MOST_PIECES 233U
#define GOLDEN_STRIDE 144U
#define LEAST_PIECE_ITEMS_A_LANE 8U

static void list_first_items(rehearsal *self)
{
    self->whole = (store_part){.kind = PART_FIRST, .end = self->problem.settings.first_count};
}

static bool open_first_items(rehearsal *self, const char *path, failure *error)
{
    list_first_items(self);
    if (path == NULL)
        return true;
    TRY(input_open(path, &self->step.build.shape.item, &self->input, error));
    self->whole.kind = PART_INPUT;
    input_extent(self->input, &self->whole.begin, &self->whole.end);
    return true;
}

bool rehearsal_open(rehearsal *self, const run_options *options, failure *error)
{
    *self = (rehearsal){.alone = cluster_alone()};
    TRY(workload_open(&options->workload, &self->workload, error));
    TRY(workload_parse(self->workload, &options->words, &self->problem, error));
    TRY(workload_setup(self->workload, &self->problem, &self->setup_seconds, error));
    self->problem.settings.breadth_first = options->order == ORDER_BREADTH;
    TRY(placement_open(self->alone, options, &self->step.device, &self->budget, error));
    self->step.device->is_timed = true;
    TRY(placement_load(self->alone, &self->problem, &options->tuning, &self->step, error));
    return open_first_items(self, options->input, error);
}

void rehearsal_close(rehearsal *self)
{
    input_close(self->input);
    device_close(self->step.device);
    problem_free(&self->problem);
    workload_close(self->workload);
    cluster_close(self->alone);
}

bool rehearsal_next_round(rehearsal *self, const run_outcome *so_far, bool *again, failure *error)
{
    TRY(workload_next_round(self->workload, &self->problem, &self->step.build.shape, so_far, again,
                            error));
    if (*again)
        list_first_items(self);
    return true;
}

static void add_in_pieces(search *own, const store_part *whole)
{
    uint64_t extent = whole->end - whole->begin;
    uint64_t lanes = (uint64_t)own->crew.launch.workers * own->crew.build.batch;
    uint64_t length = GREATER(extent / MOST_PIECES + 1, LEAST_PIECE_ITEMS_A_LANE * lanes);
    for (uint64_t i = 0; i < MOST_PIECES; i++) {
        int128 begin = (int128)length * (i * GOLDEN_STRIDE % MOST_PIECES);
        store_part piece = *whole;
        piece.begin += (uint64_t)LESSER(begin, extent);
        piece.end = whole->begin + (uint64_t)LESSER(begin + length, extent);
        search_add_part(own, &piece);
    }
}

bool rehearsal_open_search(const rehearsal *self, search *opened, failure *error)
{
    search_setup setup = {.step = &self->step,
                          .problem = &self->problem,
                          .input = self->input,
                          .budget = self->budget,
                          .best = INT64_MAX,
                          .bound = self->problem.settings.goal.bound,
                          .stall_seconds = USUAL_STALL_SECONDS};
    TRY(search_open(opened, &setup, error));
    opened->harvest.wants_digest = true;
    if (self->scatters)
        add_in_pieces(opened, &self->whole);
    else
        search_add_part(opened, &self->whole);
    return true;
}

static bool is_finished(const search *own)
{
    return harvest_has_hit(&own->harvest) || (!own->crew.running && !search_has_work(own));
}

static bool search_until(search *own, double deadline, failure *error)
{
    do {
        TRY(search_launch(own, error));
        TRY(search_tend(own, error));
        TRY(search_collect(own, POLL_SECONDS, error));
    } while (!is_finished(own) && clock_now() < deadline);
    return search_pause(own, error);
}

bool rehearsal_advance(const rehearsal *self, search *own, double seconds, rehearsed *made,
                       failure *error)
{
    double began = clock_now();
    TRY(search_until(own, began + seconds / 2, error));
    double halfway = clock_now();
    double early_steps = own->load.steps;
    TRY(is_finished(own) || search_until(own, began + seconds, error));

    double ended = clock_now();
    double searched = made->outcome.figures.search_seconds + ended - began;
    outcome_free(&made->outcome);
    made->steps_a_second = is_finished(own) || own->load.steps == early_steps
                               ? own->load.steps / searched
                               : (own->load.steps - early_steps) / (ended - halfway);
    made->device_seconds = own->crew.launch_seconds;
    made->outcome.figures = (run_figures){.counts = own->counts,
                                          .state = is_finished(own) ? RUN_COMPLETE : RUN_STOPPED,
                                          .results = (uint64_t)own->load.results,
                                          .digest = own->harvest.digest,
                                          .best = own->harvest.best,
                                          .bound = own->harvest.bound,
                                          .search_seconds = searched};
    made->outcome.figures.counts.pending = search_pending(own);
    totals_init(&made->outcome.totals, &self->problem);
    totals_merge(&made->outcome.totals, own->totals.cells);
    return true;
}

bool rehearsal_search(const rehearsal *self, double seconds, rehearsed *made, failure *error)
{
    *made = (rehearsed){0};
    search own;
    bool searched = rehearsal_open_search(self, &own, error) &&
                    rehearsal_advance(self, &own, seconds, made, error);
    search_close(&own);
    return searched;
}
