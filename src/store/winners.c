#include "store/winners.h"

#include <string.h>

#include "base/record.h"
#include "base/text.h"
#include "store/merge.h"

/* Candidates are cut back to the number wanted when they pass twice that by this many. */
static const size_t SLACK = 1024;

/* The winners are written in batches of this size. */
static const size_t BATCH_SIZE = MIB;

typedef struct {
    int64_t score;
    void *record;
    size_t size;
} candidate;

typedef struct {
    const io_file *folder;
    const char *name;
    const spw_shape *shape;
    const problem_goal *goal;
    const spw_field *field;
    size_t wanted;              /* 0 for all that tie for best */
    int64_t cutoff;             /* no score above this can win */
    LIST(candidate) candidates; /* with `wanted` 0: the witness alone */
    LIST(char) batch;
    result_writer writer;
} contest;

/* Ties go by contents, so that the choice does not depend on the order of arrival. */
static int by_rank(const void *left, const void *right)
{
    const candidate *a = left;
    const candidate *b = right;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return memcmp(a->record, b->record, LESSER(a->size, b->size));
}

static void keep_first(contest *self, size_t count)
{
    while (self->candidates.count > count)
        free(self->candidates.at[--self->candidates.count].record);
}

static void trim(contest *self)
{
    qsort(self->candidates.at, self->candidates.count, sizeof(candidate), by_rank);
    keep_first(self, self->wanted);
    if (self->candidates.count == self->wanted)
        self->cutoff = self->candidates.at[self->wanted - 1].score;
}

static bool add_candidate(contest *self, int64_t score, result_view view, failure *error)
{
    void *copy = malloc(view.size);
    if (copy == NULL)
        return FAIL(error, "no memory for the best %zu results; ask for fewer", self->wanted);
    memcpy(copy, view.row, view.size);
    LIST_ADD(self->candidates, (candidate){score, copy, view.size});
    return true;
}

static bool flush(contest *self, failure *error)
{
    if (self->writer.file.path == NULL)
        TRY(result_part_begin(&self->writer, self->folder, self->name, self->shape, error));
    size_t size = self->batch.count;
    self->batch.count = 0;
    return result_part_add(&self->writer, self->batch.at, size, error);
}

static bool write_winner(contest *self, const void *record, size_t size, failure *error)
{
    self->batch.at = alloc_grow(self->batch.at, self->batch.count + size, &self->batch.room, 1);
    memcpy(self->batch.at + self->batch.count, record, size);
    self->batch.count += size;
    return self->batch.count < BATCH_SIZE || flush(self, error);
}

/* Ties may be more than memory holds, so they go to the file, which starts anew when beaten. */
static bool consider_tie(contest *self, int64_t score, result_view view, failure *error)
{
    if (score < self->cutoff || self->candidates.count == 0) {
        self->cutoff = score;
        self->batch.count = 0;
        result_part_abandon(&self->writer, self->folder);
        keep_first(self, 0);
        TRY(add_candidate(self, score, view, error));
    }
    return write_winner(self, view.row, view.size, error);
}

static bool consider(contest *self, result_view view, failure *error)
{
    uint64_t value = (uint64_t)record_integer(self->field, view.row, 0);
    int64_t score = (int64_t)(value * (uint64_t)self->goal->sense);
    if (score > self->cutoff)
        return true;
    if (self->wanted == 0)
        return consider_tie(self, score, view, error);
    TRY(add_candidate(self, score, view, error));
    if (self->candidates.count > 2 * self->wanted + SLACK)
        trim(self);
    return true;
}

static bool consider_all(contest *self, result_reader *source, failure *error)
{
    for (;;) {
        result_block block;
        TRY(results_next(source, &block, error));
        if (block.count == 0)
            return true;
        for (size_t at = 0; at < block.size;) {
            result_view view = record_result_at(self->shape, (const char *)block.records + at);
            TRY(consider(self, view, error));
            at += view.size;
        }
    }
}

static bool write_winners(contest *self, store_part *written, failure *error)
{
    if (self->candidates.count == 0)
        return FAIL(error, "%s: damaged: a part is listed that has no results", self->folder->path);
    if (self->wanted > 0) {
        trim(self);
        for (size_t i = 0; i < self->candidates.count; i++)
            TRY(write_winner(self, self->candidates.at[i].record, self->candidates.at[i].size,
                             error));
    }
    return flush(self, error) && result_part_end(&self->writer, written, error);
}

static void declare(const contest *self, store_part written, manifest *state)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->parts.count; i++)
        if (state->parts.at[i].kind != PART_RESULTS)
            state->parts.at[kept++] = state->parts.at[i];
    state->parts.count = kept;
    LIST_ADD(state->parts, written);

    const candidate *best = &self->candidates.at[0];
    run_figures *figures = &state->outcome.figures;
    free(state->outcome.witness);
    state->outcome.witness = alloc_copy(best->record, best->size);
    figures->best = best->score;
    bool wants_ties = self->wanted == 0 && self->cutoff < INT64_MAX;
    figures->bound = LESSER(figures->bound, self->cutoff + wants_ties);
}

static bool has_news(const manifest *state)
{
    for (size_t i = 0; i < state->parts.count; i++) {
        const store_part *part = &state->parts.at[i];
        bool is_chosen = text_starts_with(part->name, WINNERS_PREFIX);
        if (part->kind == PART_RESULTS && (!is_chosen || state->outcome.witness == NULL))
            return true;
    }
    return false;
}

bool winners_choose(const char *path, const io_file *folder, const char *name, manifest *state,
                    failure *error)
{
    const problem_goal *goal = &state->problem.settings.goal;
    contest self = {.folder = folder, .name = name, .shape = &state->shape, .goal = goal};
    self.cutoff = INT64_MAX;
    self.wanted = goal->keep == SPW_FIRST_HIT ? 1 : (size_t)goal->keep;
    self.field = record_find(&state->shape.result, goal->field);
    if (self.field == NULL)
        return REFUSE(error, "the results have no field \"%s\" to optimise", goal->field);
    if (!has_news(state)) {
        if (state->outcome.witness == NULL)
            state->outcome.figures.best = INT64_MAX;
        return true;
    }

    manifest view = merge_view(&state->shape, state->parts.at, state->parts.count);
    result_reader *source = NULL;
    store_part written;
    bool chosen = results_open(path, &view, &source, error) && consider_all(&self, source, error) &&
                  write_winners(&self, &written, error);
    results_close(source);
    if (chosen)
        declare(&self, written, state);
    result_part_abandon(&self.writer, folder);
    keep_first(&self, 0);
    free(self.candidates.at);
    free(self.batch.at);
    return chosen;
}
