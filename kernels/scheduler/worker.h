/* A worker's life during one launch, in turns: find items, step them for a quantum, share. */
#ifndef SCHEDULER_WORKER_H
#define SCHEDULER_WORKER_H

/* Thousands of idle workers would slow the busy ones if each read the stop flag at every look. */
#define SPW_LOOKS_A_STOP_CHECK (SPW_LANES > 1 && SPW_GPU ? 8U : 1U)

typedef enum {
    SPW_BUSY,
    SPW_IDLE,
    SPW_LEFT_BUSY,
    SPW_LEFT_IDLE /* or never had a stack; the header is not this worker's to write */
} spw_activity;

typedef struct {
    spw_activity activity;
    bool input_gone;
    bool eager; /* ends a quantum as soon as it has items to give */
    uint32_t quantum;
    uint32_t looks;   /* since it went idle */
    uint32_t level;   /* breadth first: the items at the bottom that are older than the rest */
    uint32_t arrived; /* items on the stack at the start or received, less those given away */
    uint64_t started;
    spw_lookout lookout;
} spw_worker;

SPW_INLINE void spw_leave(spw_context *context, spw_worker *worker)
{
    if (context->lane == 0)
        spw_stop_all(context);
    worker->activity = SPW_LEFT_BUSY;
}

SPW_INLINE void spw_wait_for_items(spw_context *context, spw_worker *worker)
{
    if (spw_receive(context) > 0) {
        worker->arrived += context->count;
        worker->activity = SPW_BUSY;
        worker->eager = true;
    } else if (++worker->looks % SPW_LOOKS_A_STOP_CHECK == 0 &&
               spw_any_lane(context->lane == 0 && spw_load(&context->launch->control->stop) != 0)) {
        worker->activity = SPW_LEFT_IDLE;
    }
}

/* Breadth first, what is on the stack goes behind all that is queued. When nothing is, the next
 * level runs where it lies. Returns false if the output is full. */
SPW_INLINE bool spw_end_level(spw_context *context, spw_worker *worker)
{
    const spw_launch *launch = context->launch;
    spw_engine_park(context);
    bool input_left = spw_any_lane(
        context->lane == 0 && (spw_load64(&launch->control->input_taken) < launch->input_count ||
                               spw_load64(&launch->control->first_taken) < launch->first_count));
    worker->input_gone = !input_left;
    if (launch->mode == SPW_SEARCH && !input_left && !spw_host_has_more(context))
        return true;
    return spw_spill(context, context->count, true);
}

/* Sees to it that the worker has items and the room to step them. If it cannot, it goes idle or
 * leaves, and this returns false. */
SPW_INLINE bool spw_prepare(spw_context *context, spw_worker *worker)
{
    const spw_launch *launch = context->launch;
    bool new_level = spw_by_levels(context) && worker->level == 0;
    if (new_level && !spw_end_level(context, worker)) {
        spw_leave(context, worker);
        return false;
    }
    uint32_t held = spw_engine_held(context);
    if (!worker->input_gone &&
        (spw_by_levels(context) ? new_level : held + context->count < SPW_BATCH))
        worker->input_gone = spw_take_input(context, launch->take) == 0;
    if (new_level)
        worker->level = context->count;

    if (held + context->count == 0) {
        /* By levels, the others will soon be done too. */
        if (!spw_by_levels(context) && spw_host_has_more(context) && context->lane == 0)
            spw_stop_all(context);
        spw_go_idle(context);
        worker->looks = 0;
        worker->activity = SPW_IDLE;
        return false;
    }
    if (context->count + SPW_RESERVE > launch->stack_size) {
        uint32_t excess = context->count - (launch->stack_size - SPW_RESERVE) / 2;
        bool fitted = spw_spill(context, excess, SPW_BREADTH_FIRST);
        worker->level = spw_lesser(worker->level, context->count);
        if (!fitted) {
            spw_leave(context, worker);
            return false;
        }
    }
    return true;
}

/* SPW_SHED: instead of stepping, hands the host the oldest items, and first items if it asks. */
SPW_INLINE void spw_shed(spw_context *context, spw_worker *worker)
{
    bool fitted = spw_spill(context, spw_lesser(context->count, context->launch->shed), false);
    uint32_t wanted =
        spw_lesser(context->launch->take, context->launch->stack_size - context->count);
    for (uint32_t made = 1; fitted && made > 0;) {
        made = spw_take_first(context, wanted);
        fitted = spw_spill(context, made, true);
    }
    worker->activity = SPW_LEFT_BUSY;
}

/* One that was cut short does not show that a longer one would end in time. */
SPW_INLINE void spw_fit_quantum(spw_worker *worker, uint32_t steps, uint32_t took)
{
    if (took < SPW_SHORT_QUANTUM_NS && steps >= worker->quantum)
        worker->quantum = spw_lesser(2 * worker->quantum, SPW_MOST_QUANTUM);
    else if (took > SPW_LONG_QUANTUM_NS)
        worker->quantum = (worker->quantum + 1) / 2;
}

/* What lane 0 reads before a quantum and the worker uses after it, by when it has long arrived. */
typedef struct {
    uint64_t time;
    uint64_t bound;
    uint32_t stop, busy;
    uint64_t ended; /* the worker's own steps */
} spw_news;

SPW_INLINE spw_news spw_step_quantum(spw_context *context, spw_worker *worker)
{
    const spw_launch *launch = context->launch;
    spw_news news = {.time = spw_nanoseconds()};
    if (context->lane == 0) {
        news.stop = spw_load(&launch->control->stop);
        news.busy = spw_load(&launch->control->busy);
        if (SPW_SENSE)
            news.bound = spw_load64((const uint64_t *)&launch->control->bound);
    }
    uint32_t enough = worker->eager ? SPW_SURPLUS : launch->stack_size - SPW_RESERVE + 1;
    worker->level -= spw_lesser(worker->level, SPW_BATCH);
    uint32_t steps = spw_engine_run(context, spw_by_levels(context) ? 1 : worker->quantum, enough);
    /* Without the shuffle, the compiler moves this addition into the engine's loop. */
    steps = spw_shuffle(steps, 0);
    context->lane_slots += context->lane < SPW_BATCH ? steps : 0;
    /* The block's steps come after this. They take as long however short the quantum is. */
    news.ended = spw_nanoseconds();
    spw_fit_quantum(worker, steps, spw_shuffle((uint32_t)(news.ended - news.time), 0));
    return news;
}

SPW_INLINE void spw_end_quantum(spw_context *context, spw_worker *worker, spw_news news,
                                bool passed_over)
{
    if (SPW_SENSE) {
        int64_t bound = (int64_t)spw_shuffle64(news.bound, 0);
        context->bound = bound < context->bound ? bound : context->bound;
    }
    uint64_t now = SPW_HAS_WIDTH(SPW_BLOCK) ? spw_nanoseconds() : news.ended;
    uint32_t took = spw_shuffle((uint32_t)(now - news.time), 0);
    worker->eager = spw_is_scarce(context->launch, spw_shuffle(news.busy, 0));

    /* After a long quantum the flag that was read before it is stale. */
    if (took > 4 * SPW_LONG_QUANTUM_NS && context->lane == 0)
        news.stop = spw_load(&context->launch->control->stop);
    bool overdue = now - worker->started > context->launch->nanoseconds;
    if (spw_any_lane(context->halt || overdue)) {
        spw_leave(context, worker);
    } else if (spw_any_lane(news.stop != 0)) {
        worker->activity = SPW_LEFT_BUSY;
    } else if (context->launch->mode == SPW_SEARCH) {
        /* If the next chance is a long wide step away, it serves all who wait now. */
        uint32_t given = 0;
        do {
            given = passed_over && context->count == 1 ? spw_pass_on_last(context, &worker->lookout)
                                                       : spw_share(context, &worker->lookout);
            worker->arrived -= given;
            worker->level -= spw_lesser(worker->level, given);
        } while (SPW_HAS_WIDE && given > 0 && took > SPW_LONG_QUANTUM_NS);
    }
}

/* Block-wide steps need all warps of a block to keep turning until the last is done. */
SPW_INLINE bool spw_any_mate(bool value)
{
    return SPW_HAS_WIDTH(SPW_BLOCK) ? spw_sync_block(value) : value;
}

SPW_INLINE void spw_take_turns(spw_context *context, spw_worker *worker)
{
    while (spw_any_mate(worker->activity <= SPW_IDLE)) {
        if (worker->activity == SPW_IDLE)
            spw_wait_for_items(context, worker);
        /* The block's steps can halt a worker that is idle, and spw_first one that is preparing. */
        bool ready = worker->activity == SPW_BUSY && spw_prepare(context, worker);
        if (worker->activity <= SPW_IDLE && spw_any_lane(context->halt)) {
            bool idle = worker->activity == SPW_IDLE;
            spw_leave(context, worker);
            worker->activity = idle ? SPW_LEFT_IDLE : SPW_LEFT_BUSY;
            ready = false;
        }
        if (!spw_any_mate(ready)) {
            spw_rest(worker->looks, context->worker < SPW_GROUP_WORKERS);
            continue;
        }
        spw_news news = {0};
        if (ready)
            news = spw_step_quantum(context, worker);
        bool passed_over = spw_engine_serve(context);
        if (ready)
            spw_end_quantum(context, worker, news, passed_over);
    }
}

/* A block makes its block-wide steps in turn, so scarce input goes to one worker of each. */
SPW_INLINE bool spw_leaves_input_to_others(spw_context *context)
{
    if (!SPW_HAS_WIDTH(SPW_BLOCK) || context->warp == 0)
        return false;
    const spw_launch *launch = context->launch;
    uint64_t takers_before = (uint64_t)context->warp * (launch->workers / SPW_BLOCK_WARPS);
    return launch->input_count + launch->first_count <= takers_before * launch->take;
}

SPW_INLINE void spw_live(spw_context *context)
{
    const spw_launch *launch = context->launch;
    spw_control *control = launch->control;
    spw_stack_header *header = &launch->headers[context->worker];
    spw_worker worker = {.activity = SPW_LEFT_IDLE, .quantum = 1, .started = spw_nanoseconds()};
    worker.lookout.random = context->worker;
    if (context->worker < launch->workers) {
        context->bottom = header->bottom;
        context->count = header->count;
        worker.arrived = context->count;
        worker.activity = SPW_BUSY;
        worker.input_gone = spw_leaves_input_to_others(context);
        if (launch->mode == SPW_SHED)
            spw_shed(context, &worker);
    }
    spw_take_turns(context, &worker);

    if (context->halt & SPW_OVERPUSHED)
        spw_fail(context, "a step pushed more items than SPW_PUSHES allows", SPW_PUSHES);
    spw_engine_park(context);
    if (worker.activity == SPW_LEFT_BUSY && context->lane == 0) {
        header->bottom = context->bottom;
        header->count = context->count;
    }
    if (spw_any_lane(context->halt))
        spw_stop_all(context);
    int64_t change = (int32_t)(context->count - worker.arrived);
    spw_report(context, &control->stacked_change, context->lane == 0 ? (uint64_t)change : 0);
    spw_report(context, &control->pushed, context->pushed);
    spw_report(context, &control->stepped, context->stepped);
    spw_report(context, &control->lane_slots, context->lane_slots);
    spw_report_totals(context);
}

#endif
