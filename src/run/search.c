#include "run/search.h"

#include "base/clock.h"
#include "base/record.h"

/* Large enough for copies at full speed, and small enough to pin in a millisecond. */
#define STAGING_BYTES (2 * MIB)

/* One claim from the input then serves several steps, and no worker hoards the last of it. */
#define MOST_BATCHES_A_TAKE 8U
#define LEAST_TAKES_A_WORKER 8U

/* For the best K, the host tightens the bound, so it must hear of results soon. */
#define LEAST_RESULT_ROOM_FOR_BEST (64 * KIB)

#define PAUSE_POLL_SECONDS 0.01

static bool check_goal(const problem_goal *goal, const spw_shape *shape, failure *error)
{
    const spw_field *field = record_find(&shape->result, goal->field);
    return goal->sense == 0 ||
           (field != NULL && field->type != SPW_FLOATING && field->length == 0) ||
           REFUSE(error, "the score \"%s\" must be an integer field of the result", goal->field);
}

bool search_open(search *self, const search_setup *setup, failure *error)
{
    const loaded_step *step = setup->step;
    const spw_shape *shape = &step->build.shape;
    const problem_settings *settings = &setup->problem->settings;
    *self =
        (search){.input = setup->input, .load = setup->load, .stall_seconds = setup->stall_seconds};
    totals_init(&self->totals, setup->problem);
    TRY(check_goal(&settings->goal, shape, error));

    memory_budget now = {budget_follow_device(step->device, &setup->budget), setup->budget.host};
    memory_plan plan;
    TRY(budget_plan(&now, &step->build, setup->problem, step->most_workers, &plan, error));
    if (settings->goal.keep > 1) {
        uint64_t wanted = (uint64_t)settings->goal.keep * record_result_size(shape, 0);
        plan.crew.result_room =
            LESSER(plan.crew.result_room, GREATER(wanted, LEAST_RESULT_ROOM_FOR_BEST));
    }
    TRY(crew_open(&self->crew, step->device, &step->build, setup->problem, &self->totals,
                  &plan.crew, error));

    self->staging_bytes = GREATER(STAGING_BYTES, record_result_size(shape, shape->list.length));
    self->staging = device_allocate_host(step->device, self->staging_bytes);
    if (self->staging == NULL)
        return FAIL(error, "no pinned host memory is to be had; check `ulimit -l`");
    self->input_buffer = self->input == NULL ? NULL : alloc_zeroed(STAGING_BYTES, 1);
    queue_open(&self->queue,
               &(queue_setup){step->device, setup->store, setup->budget, plan.page_bytes,
                              shape->item.size, settings->breadth_first != 0, self->staging,
                              self->staging_bytes});
    self->harvest = (harvest){.device = step->device,
                              .store = setup->store,
                              .shape = shape,
                              .goal = settings->goal,
                              .staging = self->staging,
                              .staging_bytes = self->staging_bytes,
                              .best = setup->best,
                              .bound = setup->bound};
    return true;
}

bool search_renew(search *self, const search_setup *setup, failure *error)
{
    self->harvest.best = setup->best;
    self->harvest.bound = setup->bound;
    self->harvest.scores.count = 0;
    return crew_update(&self->crew, setup->problem, error);
}

void search_close(search *self)
{
    device *processor = self->crew.device;
    crew_close(&self->crew);
    queue_close(&self->queue);
    harvest_close(&self->harvest);
    device_release_host(processor, self->staging, self->staging_bytes);
    totals_free(&self->totals);
    free(self->input_buffer);
    free(self->unstarted.at);
    *self = (search){0};
}

void search_add_part(search *self, const store_part *part)
{
    if (part->begin == part->end)
        return;
    if (part->kind == PART_ITEMS)
        queue_put_part(&self->queue, part);
    else
        LIST_ADD(self->unstarted, *part);
}

uint64_t search_pending(const search *self)
{
    return self->crew.stacked + queue_count(&self->queue);
}

bool search_has_work(const search *self)
{
    return search_pending(self) > 0 || self->unstarted.count > 0;
}

static store_part *unstarted_of_kind(const search *self, part_kind kind)
{
    size_t count = self->unstarted.count;
    return count > 0 && self->unstarted.at[count - 1].kind == kind ? &self->unstarted.at[count - 1]
                                                                   : NULL;
}

static void count_started(search *self, uint64_t items)
{
    const store_part *current = &self->unstarted.at[self->unstarted.count - 1];
    self->counts.first += items;
    self->unstarted.count -= current->begin == current->end;
}

static void offer_first_items(search *self, uint64_t most)
{
    const store_part *first = unstarted_of_kind(self, PART_FIRST);
    spw_launch *launch = &self->crew.launch;
    launch->first_begin = first == NULL ? 0 : first->begin;
    launch->first_count = first == NULL ? 0 : LESSER(first->end - first->begin, most);
}

static uint32_t choose_take(const crew *workers)
{
    const spw_launch *launch = &workers->launch;
    uint64_t batch_size = workers->build.batch;
    uint64_t supply = launch->input_count + launch->first_count;
    uint64_t batches = supply / (batch_size * LEAST_TAKES_A_WORKER * launch->workers);
    uint64_t most = LESSER(MOST_BATCHES_A_TAKE, launch->stack_size / 4 / batch_size);
    if (batches == 0)
        return (uint32_t)batch_size;
    return (uint32_t)(batch_size * LESSER(batches, most));
}

static bool start_crew(search *self, spw_mode mode, failure *error)
{
    self->crew.launch.mode = mode;
    self->crew.launch.take = choose_take(&self->crew);
    self->started_at = clock_now();
    return crew_start(&self->crew, &self->totals, self->harvest.bound, error);
}

bool search_launch(search *self, failure *error)
{
    bool has_first = unstarted_of_kind(self, PART_FIRST) != NULL;
    if (self->crew.running || (search_pending(self) == 0 && !has_first))
        return true;
    if (self->harvest.goal.keep > 1)
        TRY(harvest_fetch(&self->harvest, error));
    if (!device_take_turn(self->crew.device))
        return true;

    /* First items are the oldest. Claims can pass their count, so that stays far from 2^64. */
    spw_launch *launch = &self->crew.launch;
    bool first_before_queue = has_first && self->queue.direction > 0;
    TRY(queue_arm(&self->queue, !first_before_queue, launch, error));
    offer_first_items(self, first_before_queue || !launch->more_input ? INT64_MAX : 0);
    launch->more_input |= self->unstarted.count > (has_first ? 1U : 0U);
    return start_crew(self, SPW_SEARCH, error);
}

static bool read_input(search *self, failure *error)
{
    store_part *stretch = unstarted_of_kind(self, PART_INPUT);
    if (stretch == NULL || queue_is_stocked(&self->queue))
        return true;
    const tiers *owner = &self->queue.tiers;
    uint64_t most = LESSER(STAGING_BYTES / owner->item_size, owner->page_items);
    uint64_t count = 0;
    TRY(input_read(self->input, &stretch->begin, stretch->end, most, self->input_buffer, &count,
                   error));
    count_started(self, count);
    return queue_put(&self->queue, self->input_buffer, count, error);
}

static void update_load(search *self)
{
    tiers *owner = &self->queue.tiers;
    rank_load *load = &self->load;
    self->counts.host += owner->moved[TIER_HOST];
    self->counts.disk += owner->moved[TIER_DISK];
    load->to_host += (double)owner->moved[TIER_HOST];
    load->to_disk += (double)owner->moved[TIER_DISK];
    load->results += (double)self->harvest.count;
    owner->moved[TIER_HOST] = 0;
    owner->moved[TIER_DISK] = 0;
    self->harvest.count = 0;
    load->pending = (double)search_pending(self);
    load->device_bytes = (double)owner->device->allocated;
    load->host_bytes = (double)(owner->pools[TIER_HOST].used * owner->pools[TIER_HOST].page_bytes);
    load->disk_bytes = (double)(owner->items[TIER_DISK] * owner->item_size);
}

bool search_tend(search *self, failure *error)
{
    if (self->crew.running)
        TRY(queue_look_ahead(&self->queue, error));
    TRY(harvest_fetch(&self->harvest, error));
    TRY(read_input(self, error));
    update_load(self);
    return true;
}

void search_request_stop(search *self)
{
    if (!self->crew.stopping)
        self->stop_requested_at = clock_now();
    crew_request_stop(&self->crew);
}

static bool take_stock(search *self, failure *error)
{
    const spw_launch *launch = &self->crew.launch;
    const spw_control *control = self->crew.control;
    double now = clock_now();
    if (self->crew.stopping)
        self->pause_seconds = now - self->stop_requested_at;
    queue_settle(&self->queue, launch, control);
    if (control->first_taken > 0) {
        unstarted_of_kind(self, PART_FIRST)->begin += control->first_taken;
        count_started(self, control->first_taken);
    }
    self->counts.pushed += control->pushed;
    self->counts.stepped += control->stepped;
    self->load.steps += (double)control->stepped;
    self->load.lane_slots += (double)control->lane_slots;
    self->load.busy_seconds += now - self->started_at;

    /* The next launch writes to the buffer of the last but one. */
    TRY(harvest_fetch(&self->harvest, error));
    self->harvest.waiting = launch->results;
    self->harvest.waiting_bytes = control->result_bytes;
    self->harvest.bound = LESSER(self->harvest.bound, control->bound);
    update_load(self);
    return true;
}

bool search_collect(search *self, double seconds, failure *error)
{
    if (!self->crew.running)
        return true;
    TRY(crew_finish(&self->crew, seconds, &self->totals, error));
    if (!self->crew.running)
        return take_stock(self, error);
    return !self->crew.stopping || clock_now() < self->stop_requested_at + self->stall_seconds ||
           search_fail_for_stall(self, error);
}

bool search_fail_for_stall(const search *self, failure *error)
{
    return FAIL(error,
                "a step has not returned for %s; if it is meant to take that long, let it call "
                "spw_should_yield, or raise --stall-limit",
                units_time(self->stall_seconds).text);
}

bool search_pause(search *self, failure *error)
{
    search_request_stop(self);
    while (self->crew.running)
        TRY(search_collect(self, PAUSE_POLL_SECONDS, error));
    TRY(harvest_fetch(&self->harvest, error));
    update_load(self);
    return true;
}

static bool shed(search *self, uint32_t from_each_stack, uint64_t first_items, failure *error)
{
    spw_launch *launch = &self->crew.launch;
    TRY(queue_arm(&self->queue, false, launch, error));
    offer_first_items(self, first_items);
    launch->shed = from_each_stack;
    TRY(start_crew(self, SPW_SHED, error));
    /* No request to stop is needed, but spw_first may never return. */
    while (self->crew.running) {
        TRY(search_collect(self, PAUSE_POLL_SECONDS, error));
        if (self->crew.running && clock_now() > self->started_at + self->stall_seconds)
            return search_fail_for_stall(self, error);
    }
    return true;
}

bool search_shed_some(search *self, uint64_t count, failure *error)
{
    /* Unstarted work is worth more than what is under way, and leaves the workers undisturbed. */
    if (unstarted_of_kind(self, PART_FIRST) != NULL)
        return shed(self, 0, LESSER(count, self->queue.tiers.page_items), error);
    if (self->unstarted.count > 0 || self->crew.stacked == 0)
        return read_input(self, error);
    return shed(self, (uint32_t)GREATER(count / self->crew.launch.workers, 1), 0, error);
}

bool search_shed_all(search *self, failure *error)
{
    while (self->crew.stacked > 0)
        TRY(shed(self, UINT32_MAX, 0, error));
    return true;
}

bool search_save(search *self, part_list *saved, failure *error)
{
    TRY(store_seal_results(self->harvest.store, saved, error));
    TRY(queue_save(&self->queue, saved, error));
    for (size_t i = 0; i < self->unstarted.count; i++)
        LIST_ADD(*saved, self->unstarted.at[i]);
    return store_sync(self->harvest.store, error);
}
