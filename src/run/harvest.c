#include "run/harvest.h"

#include "base/record.h"
#include "store/result_part.h"

void harvest_close(harvest *self)
{
    free(self->scores.at);
}

bool harvest_has_hit(const harvest *self)
{
    return problem_has_hit(&self->goal, self->best);
}

static void add_to_heap(int64_t *heap, size_t count, int64_t score)
{
    size_t at = count;
    for (; at > 0 && heap[(at - 1) / 2] < score; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = score;
}

static void replace_top_of_heap(int64_t *heap, size_t count, int64_t score)
{
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= score)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = score;
}

/* Any K results bound the K-th best, so one rank's own will do. `score` is below the bound. */
static void tighten_to_kth_best(harvest *self, int64_t score)
{
    size_t keep = (size_t)self->goal.keep;
    if (self->scores.count < keep) {
        LIST_ADD(self->scores, score);
        add_to_heap(self->scores.at, self->scores.count - 1, score);
    } else {
        replace_top_of_heap(self->scores.at, keep, score);
    }
    if (self->scores.count == keep)
        self->bound = LESSER(self->bound, self->scores.at[0]);
}

static void follow_scores(harvest *self, size_t size)
{
    const spw_field *field = record_find(&self->shape->result, self->goal.field);
    for (size_t at = 0; at < size;) {
        result_view result = record_result_at(self->shape, self->staging + at);
        at += result.size;
        int64_t score = self->goal.sense * record_integer(field, result.row, 0);
        self->best = LESSER(self->best, score);
        if (self->goal.keep > 1 && score < self->bound)
            tighten_to_kth_best(self, score);
    }
}

static void add_to_digest(harvest *self, size_t size)
{
    for (size_t at = 0; at < size;)
        at += result_block_extend(self->shape, &(block_entry){0}, &self->digest, self->staging + at,
                                  size - at);
}

bool harvest_fetch(harvest *self, failure *error)
{
    while (self->waiting_bytes > 0) {
        size_t size = LESSER(self->waiting_bytes, self->staging_bytes);
        TRY(device_copy(self->device, TO_HOST, self->staging, self->waiting, size, error));
        size = result_stream_tidy(self->shape, self->staging, size, &self->count);
        if (size == 0)
            return FAIL(error, "a step overwrote the results; `spillway check` can find the line");
        if (self->goal.sense != 0)
            follow_scores(self, size);
        if (self->wants_digest)
            add_to_digest(self, size);
        if (self->store != NULL)
            TRY(store_add_results(self->store, self->staging, size, error));
        self->waiting += size;
        self->waiting_bytes -= size;
    }
    return true;
}
