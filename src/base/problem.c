#include "base/problem.h"

#include <string.h>

#include "spillway/host.h"

typedef struct {
    uint64_t kind, name_size, size;
} packed_entry;

static problem_entry *find(const problem *self, entry_kind kind, const char *name)
{
    for (size_t i = 0; i < self->entries.count; i++) {
        problem_entry *entry = &self->entries.at[i];
        if (entry->kind == kind && strcmp(entry->name, name) == 0)
            return entry;
    }
    return NULL;
}

const problem_entry *problem_find(const problem *self, entry_kind kind, const char *name)
{
    return find(self, kind, name);
}

void problem_set(problem *self, entry_kind kind, const char *name, const void *bytes, size_t size)
{
    problem_adopt(self, kind, name, alloc_copy(bytes, size), size);
}

void problem_adopt(problem *self, entry_kind kind, const char *name, void *bytes, size_t size)
{
    problem_entry *entry = find(self, kind, name);
    if (entry == NULL) {
        LIST_ADD(self->entries,
                 (problem_entry){.kind = kind, .name = alloc_copy(name, strlen(name))});
        entry = &self->entries.at[self->entries.count - 1];
    }
    free(entry->bytes);
    entry->bytes = bytes;
    entry->size = size;
    entry->change = ++self->changes;
}

void problem_mark_old(problem *self)
{
    self->old_changes = self->changes;
}

bool problem_is_old(const problem *self, const problem_entry *entry)
{
    return entry->change <= self->old_changes;
}

bool problem_has_hit(const problem_goal *goal, int64_t best)
{
    return goal->keep == SPW_FIRST_HIT && best != INT64_MAX;
}

void problem_free(problem *self)
{
    for (size_t i = 0; i < self->entries.count; i++) {
        free(self->entries.at[i].name);
        free(self->entries.at[i].bytes);
    }
    free(self->entries.at);
    *self = (problem){0};
}

void *problem_pack(const problem *self, size_t *size)
{
    *size = sizeof self->settings;
    for (size_t i = 0; i < self->entries.count; i++) {
        const problem_entry *entry = &self->entries.at[i];
        if (!problem_is_old(self, entry))
            *size += sizeof(packed_entry) + strlen(entry->name) + 1 + entry->size;
    }
    char *packed = alloc_zeroed(*size, 1);
    char *next = mempcpy(packed, &self->settings, sizeof self->settings);
    for (size_t i = 0; i < self->entries.count; i++) {
        const problem_entry *entry = &self->entries.at[i];
        if (problem_is_old(self, entry))
            continue;
        packed_entry header = {entry->kind, strlen(entry->name) + 1, entry->size};
        next = mempcpy(next, &header, sizeof header);
        next = mempcpy(next, entry->name, header.name_size);
        next = mempcpy(next, entry->bytes, entry->size);
    }
    return packed;
}

void problem_unpack(problem *self, const void *packed, size_t size)
{
    memcpy(&self->settings, packed, sizeof self->settings);
    for (size_t at = sizeof self->settings; at < size;) {
        packed_entry header;
        memcpy(&header, (const char *)packed + at, sizeof header);
        const char *name = (const char *)packed + at + sizeof header;
        problem_set(self, (entry_kind)header.kind, name, name + header.name_size, header.size);
        at += sizeof header + header.name_size + header.size;
    }
}
