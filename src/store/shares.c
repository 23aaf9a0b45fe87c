#include "store/shares.h"

#include <pthread.h>

#include "store/merge.h"

enum {
    MOST_THREADS = 4,    /* each checks over a gigabyte a second, so these keep up with a disk */
    BLOCKS_A_THREAD = 64 /* at least; fewer take only milliseconds */
};

typedef struct {
    const char *path;
    const spw_shape *shape;
    result_share share;
    share_work *work;
    void *context;

    pthread_t thread;
    bool threaded, done;
    failure error;
} task;

static uint64_t blocks_of(result_share share)
{
    result_amount amount = {0};
    for (size_t i = 0; i < share.count; i++)
        results_add_part(&amount, &share.parts[i]);
    return amount.blocks;
}

/* A part goes to the share in whose even stretch of the blocks its middle lies. */
result_share shares_divide(result_share whole, uint64_t index, uint64_t shares)
{
    uint64_t blocks = GREATER(blocks_of(whole), 1);
    result_share own = {0};
    result_amount passed = whole.before;
    for (size_t i = 0; i < whole.count; i++) {
        result_amount before = passed;
        results_add_part(&passed, &whole.parts[i]);
        uint64_t middle = (before.blocks + passed.blocks) / 2 - whole.before.blocks;
        if (LESSER(middle * shares / blocks, shares - 1) != index)
            continue;
        if (own.count == 0)
            own = (result_share){&whole.parts[i], 0, before};
        own.count++;
    }
    return own;
}

static void *do_task(void *argument)
{
    task *self = argument;
    manifest view = merge_view(self->shape, self->share.parts, self->share.count);
    result_reader *source = NULL;
    self->done = self->share.count == 0 ||
                 (results_open(self->path, &view, &source, &self->error) &&
                  self->work(self->context, source, self->share.before, &self->error));
    results_close(source);
    return NULL;
}

bool shares_read(const char *path, const spw_shape *shape, result_share whole, share_work *work,
                 void *context, failure *error)
{
    uint64_t count = LESSER(blocks_of(whole) / BLOCKS_A_THREAD + 1, MOST_THREADS);
    task tasks[MOST_THREADS];
    for (uint64_t i = 0; i < count; i++) {
        task *own = &tasks[i];
        *own = (task){.path = path,
                      .shape = shape,
                      .share = shares_divide(whole, i, count),
                      .work = work,
                      .context = context};
        own->threaded = i + 1 < count && pthread_create(&own->thread, NULL, do_task, own) == 0;
        if (!own->threaded)
            do_task(own);
    }
    bool done = true;
    for (const task *own = tasks; own < tasks + count; own++) {
        if (own->threaded)
            pthread_join(own->thread, NULL);
        if (!own->done)
            error_set(error, own->error.status, "%s", own->error.message);
        done = done && own->done;
    }
    return done;
}
