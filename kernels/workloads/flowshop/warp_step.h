/* The search with one warp a node, for instances too large for registers. Lanes share the jobs. */
#ifndef FLOWSHOP_WARP_STEP_H
#define FLOWSHOP_WARP_STEP_H

#include "steps.h"

#define SPW_WIDTH SPW_WARP

#define ROWS (JOBS + ROOT_ROWS)

enum {
    FRONT,
    BACK,
    ROOT
};

/* Children are tried by rank: the lowest bound first, and among equals the one that leaves the
 * machines least idle. A rank ends with the child's place in `order`. */
#define MOST_SLACK 1023U
#define MOST_IDLE 4095U
#define PLACES 1024U
#define NO_CHILD UINT32_MAX

/* `ends` is when the front frees each machine, and then how long the back needs from each. `order`
 * is the `placed[FRONT]` jobs of the front, the free jobs, and the `placed[BACK]` of the back.
 * `work` is that of the free jobs. `ranks` has the `untried` children, all at `end`, by place. */
SPW_ITEM(node, (int32_t, ends, 2 * MACHINES), (int32_t, work, MACHINES), (uint32_t, ranks, JOBS),
         (uint16_t, order, JOBS), (uint16_t, placed, 2), (uint16_t, untried), (uint16_t, end));

typedef struct __attribute__((aligned(16))) {
    node current;
    int32_t after[2 * MACHINES]; /* what must follow a job's start, at each end */
    union {
        uint32_t back_ranks[JOBS];
        int32_t times[MACHINES];
        schedule found;
    } room;
} workspace;

#define SPW_SHARED_BYTES sizeof(workspace)

SPW_INLINE int32_t time_of(spw_context *context, uint32_t row, uint32_t machine)
{
    return spw_data_of(context, int32_t, times)[machine * ROWS + row];
}

/* The machine that a job at `end` meets k-th. At the back, time runs backwards. */
SPW_INLINE uint32_t machine_at(uint32_t end, uint32_t k)
{
    return end == FRONT ? k : MACHINES - 1 - k;
}

SPW_INLINE void spw_first(spw_context *context, uint64_t index, node *item)
{
    (void)index;
    for (uint32_t machine = 0; machine < MACHINES; machine++) {
        item->ends[machine] = time_of(context, JOBS + ROOT_FRONT, machine);
        item->ends[MACHINES + machine] = time_of(context, JOBS + ROOT_BACK, machine);
        item->work[machine] = time_of(context, JOBS + ROOT_WORK, machine);
    }
    for (uint32_t job = 0; job < JOBS; job++)
        item->order[job] = (uint16_t)job;
    item->end = ROOT;
}

SPW_INLINE void copy_node(spw_context *context, node *copy, const node *from)
{
    uint32_t lane = spw_lane(context);
    for (uint32_t machine = lane; machine < MACHINES; machine += spw_lanes(context)) {
        copy->ends[machine] = from->ends[machine];
        copy->ends[MACHINES + machine] = from->ends[MACHINES + machine];
        copy->work[machine] = from->work[machine];
    }
    for (uint32_t place = lane; place < JOBS; place += spw_lanes(context)) {
        copy->ranks[place] = from->ranks[place];
        copy->order[place] = from->order[place];
    }
    if (lane == 0) {
        copy->placed[FRONT] = from->placed[FRONT];
        copy->placed[BACK] = from->placed[BACK];
        copy->untried = from->untried;
        copy->end = from->end;
    }
    spw_barrier(context);
}

/* Takes the best child out of the untried ones, and gives its place. */
SPW_INLINE uint32_t take_child(spw_context *context, node *parent)
{
    uint32_t best = NO_CHILD;
    for (uint32_t place = parent->placed[FRONT] + spw_lane(context);
         place + parent->placed[BACK] < JOBS; place += spw_lanes(context))
        best = parent->ranks[place] < best ? parent->ranks[place] : best;
    uint32_t place = spw_reduce_min32(context, best) % PLACES;
    spw_barrier(context);
    if (spw_lane(context) == 0) {
        parent->ranks[place] = NO_CHILD;
        parent->untried--;
    }
    spw_barrier(context);
    return place;
}

SPW_INLINE void place_job(spw_context *context, workspace *space, uint32_t place)
{
    node *child = &space->current;
    uint16_t job = child->order[place];
    for (uint32_t machine = spw_lane(context); machine < MACHINES; machine += spw_lanes(context)) {
        space->room.times[machine] = time_of(context, job, machine);
        child->work[machine] -= space->room.times[machine];
    }
    spw_barrier(context);
    if (spw_lane(context) == 0) {
        uint32_t end = child->end;
        int32_t *ready = child->ends + end * MACHINES;
        int32_t finish = 0;
        for (uint32_t k = 0; k < MACHINES; k++) {
            uint32_t machine = machine_at(end, k);
            finish = spw_add_max(finish, 0, ready[machine]) + space->room.times[machine];
            ready[machine] = finish;
        }
        uint32_t edge = end == FRONT ? child->placed[FRONT] : JOBS - 1U - child->placed[BACK];
        child->order[place] = child->order[edge];
        child->order[edge] = job;
        child->placed[end]++;
    }
    spw_barrier(context);
}

SPW_INLINE uint32_t rank_of(spw_context *context, uint32_t slack, uint32_t idle, uint32_t place)
{
    uint32_t shift = spw_table_of(context, round_plan, plan)->rank_shift;
    slack = slack >> shift < MOST_SLACK ? slack >> shift : MOST_SLACK;
    idle = idle >> shift < MOST_IDLE ? idle >> shift : MOST_IDLE;
    return ((MOST_SLACK - slack) * (MOST_IDLE + 1) + idle) * PLACES + place;
}

/* NO_CHILD if the job at `place` cannot go to `end`. */
SPW_INLINE uint32_t try_job(spw_context *context, const workspace *space, uint32_t place,
                            uint32_t end, int32_t limit)
{
    const int32_t *ready = space->current.ends + end * MACHINES;
    const int32_t *after = space->after + end * MACHINES;
    uint32_t job = space->current.order[place];
    int32_t start = 0;
    int32_t time = 0;
    int32_t bound = 0;
    uint32_t idle = 0;
    SPW_UNROLL
    for (uint32_t k = 0; k < MACHINES; k++) {
        uint32_t machine = machine_at(end, k);
        start = spw_add_max(start, time, ready[machine]);
        bound = spw_add_max(start, after[machine], bound);
        time = time_of(context, job, machine);
        idle += (uint32_t)(start - ready[machine]);
    }
    return bound < limit ? rank_of(context, (uint32_t)(limit - bound), idle, place) : NO_CHILD;
}

/* Sets `end`, `ranks` and `untried`, which is 0 if no job fits one of the ends. */
SPW_INLINE void find_children(spw_context *context, workspace *space)
{
    node *parent = &space->current;
    uint32_t lane = spw_lane(context);
    for (uint32_t machine = lane; machine < MACHINES; machine += spw_lanes(context)) {
        space->after[machine] = parent->work[machine] + parent->ends[MACHINES + machine];
        space->after[MACHINES + machine] = parent->work[machine] + parent->ends[machine];
    }
    spw_barrier(context);

    int32_t limit = current_limit(context);
    uint32_t first = parent->placed[FRONT] + lane;
    uint32_t past = (uint32_t)JOBS - parent->placed[BACK];
    uint32_t fronts = 0;
    uint32_t backs = 0;
    for (uint32_t place = first; place < past; place += spw_lanes(context)) {
        uint32_t front_rank = try_job(context, space, place, FRONT, limit);
        uint32_t back_rank = try_job(context, space, place, BACK, limit);
        parent->ranks[place] = front_rank;
        space->room.back_ranks[place] = back_rank;
        fronts += front_rank != NO_CHILD;
        backs += back_rank != NO_CHILD;
    }
    fronts = spw_reduce_sum32(context, fronts);
    backs = spw_reduce_sum32(context, backs);

    const int32_t *back = parent->ends + MACHINES;
    bool front = branching_cost(fronts, (uint32_t)(parent->ends[MACHINES - 1] - parent->ends[0])) <=
                 branching_cost(backs, (uint32_t)(back[0] - back[MACHINES - 1]));
    for (uint32_t place = first; !front && place < past; place += spw_lanes(context))
        parent->ranks[place] = space->room.back_ranks[place];
    spw_barrier(context);
    if (lane == 0) {
        parent->end = front ? FRONT : BACK;
        parent->untried = (uint16_t)(front ? fronts : backs);
    }
    spw_barrier(context);
}

SPW_INLINE void keep_leaf(spw_context *context, workspace *space)
{
    const node *leaf = &space->current;
    schedule *found = &space->room.found;
    if (spw_lane(context) == 0) {
        int32_t longest = 0;
        for (uint32_t machine = 0; machine < MACHINES; machine++)
            longest = spw_add_max(leaf->ends[machine], leaf->ends[MACHINES + machine], longest);
        found->makespan = longest;
    }
    for (uint32_t place = spw_lane(context); place < JOBS; place += spw_lanes(context))
        found->order[place] = leaf->order[place];
    spw_barrier(context);
    keep_found(context, found);
}

/* Searches the best child, and leaves the others in the parent. */
SPW_INLINE void spw_step(spw_context *context, const node *item)
{
    workspace *space = (workspace *)spw_shared(context);
    node *current = &space->current;
    copy_node(context, current, item);
    spw_add(context, nodes, spw_lane(context) == 0);
    if (current->end == ROOT) {
        keep_guide(context, &space->room.found);
    } else {
        uint32_t place = take_child(context, current);
        if (current->untried != 0)
            spw_push(context, current);
        place_job(context, space, place);
    }
    if (current->placed[FRONT] + current->placed[BACK] == JOBS) {
        keep_leaf(context, space);
        return;
    }
    find_children(context, space);
    if (current->untried != 0)
        spw_push(context, current);
}

#endif
