#include "config.h"

#include "run/tuning.h"

#include <stdio.h>
#include <string.h>

#include "workload/cache.h"

static void add_member(tuning_text *described, const char *name, int64_t value)
{
    size_t used = strlen(described->text);
    if (value != 0)
        snprintf(described->text + used, sizeof described->text - used, "%s%s=%d",
                 used > 0 ? "," : "", name, (int)GREATER(value, 0));
}

tuning_text tuning_describe(const step_tuning *self)
{
    tuning_text described = {""};
    add_member(&described, "warps", self->block_warps);
    add_member(&described, "blocks", self->blocks_per_sm);
    add_member(&described, "registers", self->registers);
    add_member(&described, "quantum", self->quantum);
    add_member(&described, "lane-depth", self->lane_depth);
    return described.text[0] != 0 ? described : (tuning_text){"default"};
}

bool tuning_equals(const step_tuning *one, const step_tuning *other)
{
    return memcmp(one, other, sizeof *one) == 0;
}

void tuning_fill(step_tuning *self, const step_tuning *from)
{
    self->block_warps = self->block_warps != 0 ? self->block_warps : from->block_warps;
    self->blocks_per_sm = self->blocks_per_sm != 0 ? self->blocks_per_sm : from->blocks_per_sm;
    self->registers = self->registers != 0 ? self->registers : from->registers;
    self->quantum = self->quantum != 0 ? self->quantum : from->quantum;
    self->lane_depth = self->lane_depth != 0 ? self->lane_depth : from->lane_depth;
}

/* The tables decide which tunings fit in shared memory. */
static cache_key key_of(const problem *source, const step_target *target, const char *device_name)
{
    cache_key key = cache_key_start("tuning of " PACKAGE_STRING);
    step_target untuned = *target;
    untuned.tuning = (step_tuning){0};
    cache_key_add(&key, &untuned, sizeof untuned);
    cache_key_add_text(&key, device_name);
    for (size_t i = 0; i < source->entries.count; i++) {
        const problem_entry *entry = &source->entries.at[i];
        if (entry->kind == ENTRY_SOURCE) {
            cache_key_add(&key, entry->bytes, entry->size);
        } else if (entry->kind == ENTRY_DEFINE || entry->kind == ENTRY_CONSTANT ||
                   entry->kind == ENTRY_TOTAL) {
            cache_key_add_text(&key, entry->name);
            cache_key_add(&key, entry->bytes, entry->size);
        } else if (entry->kind == ENTRY_TABLE) {
            cache_key_add(&key, &entry->size, sizeof entry->size);
        }
    }
    return key;
}

step_tuning tuning_recall(const problem *source, const step_target *target, const char *device_name)
{
    cache_key key = key_of(source, target, device_name);
    step_tuning recalled = {0};
    blob entry = {0};
    if (cache_get(&key, &entry) && entry.size == sizeof recalled)
        memcpy(&recalled, entry.bytes, sizeof recalled);
    free(entry.bytes);
    return recalled;
}

bool tuning_remember(const problem *source, const step_target *target, const char *device_name,
                     failure *error)
{
    cache_key key = key_of(source, target, device_name);
    return cache_put(&key, &target->tuning, sizeof target->tuning, error);
}
