/* The calls with which a workload describes its run. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "scheduler/launch.h"
#include "workload/host.h"

#define MOST_TABLE_BYTES (200 * KIB)
#define MOST_SCRATCH_BYTES (64 * GIB)
#define MOST_FIRST_ITEMS ((uint64_t)INT64_MAX)

enum {
    TABLE_ALIGNMENT = 16,
    MOST_CONSTANTS = 4096,
    MOST_BEST = 1000000
};

size_t host_table_room(size_t size)
{
    return (size + TABLE_ALIGNMENT - 1) / TABLE_ALIGNMENT * TABLE_ALIGNMENT;
}

static problem *changeable(spw_host *host, const char *call)
{
    if (host->changes == NULL)
        host_misuse(host, call, "spw_present cannot change the run");
    return host->changes;
}

/* What the output file's layout depends on stays as it is in later rounds. */
static problem *in_setup(spw_host *host, const char *call)
{
    if (host->outcome != NULL)
        host_misuse(host, call, "only spw_setup can call this");
    return changeable(host, call);
}

static void check_name(spw_host *host, const char *name, const char *call)
{
    if (name == NULL || !text_is_identifier(name) || strlen(name) >= SPW_NAME_SIZE)
        host_misuse(host, call, "\"%s\" is not a C identifier of up to %d characters",
                    name == NULL ? "" : name, SPW_NAME_SIZE - 1);
}

typedef struct {
    size_t count, table_bytes, bins;
} usage;

/* What the entries of this kind take, but for the one that is about to be set. */
static usage used_by_others(const problem *self, entry_kind kind, const char *name)
{
    usage used = {0};
    for (size_t i = 0; i < self->entries.count; i++) {
        const problem_entry *entry = &self->entries.at[i];
        if (entry->kind != kind || strcmp(entry->name, name) == 0)
            continue;
        used.count++;
        used.table_bytes += host_table_room(entry->size);
        if (kind == ENTRY_TOTAL)
            used.bins += ((const total_entry *)entry->bytes)->bins;
    }
    return used;
}

static void set_constant(spw_host *host, const char *name, const char *literal, const char *call)
{
    problem *self = changeable(host, call);
    check_name(host, name, call);
    if (name[0] < 'A' || name[0] > 'Z')
        host_misuse(host, call,
                    "\"%s\" would be a macro in Spillway's own code too; write it in capitals",
                    name);
    const problem_entry *define = problem_find(self, ENTRY_DEFINE, name);
    if (define != NULL && strcmp(define->bytes, literal) != 0)
        host_misuse(host, call, "%s is %s here, and %s by -D; leave out the -D", name, literal,
                    (char *)define->bytes);
    if (used_by_others(self, ENTRY_CONSTANT, name).count >= MOST_CONSTANTS)
        host_misuse(host, call, "there can be up to %d constants; use spw_table", MOST_CONSTANTS);
    problem_set(self, ENTRY_CONSTANT, name, literal, strlen(literal));
}

void spw_constant(spw_host *host, const char *name, int64_t value)
{
    set_constant(host, name, units_decimal(value).text, __func__);
}

void spw_constant_real(spw_host *host, const char *name, double value)
{
    if (!isfinite(value))
        host_misuse(host, __func__, "%s is %g, and must be finite", name, value);
    short_text number = text_of_real(value);
    char literal[sizeof number.text + sizeof ".0"];
    snprintf(literal, sizeof literal, "%s%s", number.text,
             strpbrk(number.text, ".e") == NULL ? ".0" : "");
    set_constant(host, name, literal, __func__);
}

static void check_array(spw_host *host, entry_kind kind, const char *name, const void *bytes,
                        size_t size, const char *call)
{
    const problem *self = changeable(host, call);
    check_name(host, name, call);
    if (bytes == NULL && size > 0)
        host_misuse(host, call, "the bytes of %s are NULL", name);
    if (problem_find(self, kind == ENTRY_DATA ? ENTRY_TABLE : ENTRY_DATA, name) != NULL)
        host_misuse(host, call, "%s names both data and a table", name);
    usage used = used_by_others(self, kind, name);
    if (kind == ENTRY_DATA && used.count >= SPW_MOST_DATA)
        host_misuse(host, call, "%s is one more than the %d arrays that there can be", name,
                    SPW_MOST_DATA);
    if (kind == ENTRY_TABLE && strcmp(name, "BYTES") == 0)
        host_misuse(host, call, "the name BYTES is taken; choose another");
    if (kind == ENTRY_TABLE && size > MOST_TABLE_BYTES - used.table_bytes)
        host_misuse(host, call, "%s has %s, and all tables together can have %s; use spw_data",
                    name, units_bytes(size).text, units_bytes(MOST_TABLE_BYTES).text);
}

/* `memory` is of spw_alloc, and has room for the zero byte that ends every entry. */
static void adopt(spw_host *host, entry_kind kind, const char *name, char *memory, size_t size)
{
    memory[size] = 0;
    host_disown(host, memory, __func__);
    problem_adopt(host->changes, kind, name, memory, size);
}

static size_t with_zero_byte(size_t size)
{
    return GREATER(size, size + 1);
}

void spw_data(spw_host *host, const char *name, const void *bytes, size_t size)
{
    check_array(host, ENTRY_DATA, name, bytes, size, __func__);
    char *copy = spw_resize(host, NULL, with_zero_byte(size), 1);
    if (size > 0)
        memcpy(copy, bytes, size);
    adopt(host, ENTRY_DATA, name, copy, size);
}

void spw_give_data(spw_host *host, const char *name, void *memory, size_t size)
{
    check_array(host, ENTRY_DATA, name, memory, size, __func__);
    adopt(host, ENTRY_DATA, name, spw_resize(host, memory, with_zero_byte(size), 1), size);
}

void spw_table(spw_host *host, const char *name, const void *bytes, size_t size)
{
    check_array(host, ENTRY_TABLE, name, bytes, size, __func__);
    problem_set(host->changes, ENTRY_TABLE, name, bytes, size);
}

void spw_first_count(spw_host *host, uint64_t count)
{
    if (count > MOST_FIRST_ITEMS)
        host_misuse(host, __func__, "the count %" PRId64 " is negative", (int64_t)count);
    changeable(host, __func__)->settings.first_count = count;
}

void spw_scratch_size(spw_host *host, size_t size)
{
    if (size > MOST_SCRATCH_BYTES)
        host_misuse(host, __func__, "%zu bytes are more than the %s that a step can have", size,
                    units_bytes(MOST_SCRATCH_BYTES).text);
    changeable(host, __func__)->settings.scratch_size = size;
}

static void declare_total(spw_host *host, const char *name, total_entry total, const char *call)
{
    problem *self = in_setup(host, call);
    check_name(host, name, call);
    if (problem_find(self, ENTRY_TOTAL, name) != NULL)
        host_misuse(host, call, "the total %s is declared twice", name);
    usage used = used_by_others(self, ENTRY_TOTAL, name);
    if (used.count >= MOST_TOTALS)
        host_misuse(host, call, "%s is one more than the %d totals that there can be", name,
                    MOST_TOTALS);
    if (used.bins + total.bins > MOST_BINS)
        host_misuse(host, call, "%s has %u bins, and all histograms together can have %d", name,
                    total.bins, MOST_BINS);
    problem_set(self, ENTRY_TOTAL, name, &total, sizeof total);
}

void spw_total(spw_host *host, const char *name, spw_total_kind kind)
{
    if ((uint32_t)kind >= SPW_HISTOGRAM)
        host_misuse(host, __func__,
                    "expected SPW_SUM, SPW_MIN, SPW_MAX or SPW_REAL_SUM; a histogram is declared "
                    "with spw_histogram");
    declare_total(host, name, (total_entry){kind, 0}, __func__);
}

void spw_histogram(spw_host *host, const char *name, uint32_t bins)
{
    if (bins == 0)
        host_misuse(host, __func__, "%s needs at least one bin", name);
    declare_total(host, name, (total_entry){SPW_HISTOGRAM, bins}, __func__);
}

static void set_goal(spw_host *host, int64_t sense, const char *field, int64_t keep,
                     const char *call)
{
    problem_goal *goal = &in_setup(host, call)->settings.goal;
    check_name(host, field, call);
    if (goal->sense != 0)
        host_misuse(host, call, "the run optimises %s already", goal->field);
    if (keep < SPW_FIRST_HIT || keep > MOST_BEST)
        host_misuse(host, call,
                    "cannot keep %" PRId64 " results; expected 1 to %d, SPW_ALL_BEST or "
                    "SPW_FIRST_HIT",
                    keep, MOST_BEST);
    *goal = (problem_goal){.sense = sense, .keep = keep, .bound = INT64_MAX};
    snprintf(goal->field, sizeof goal->field, "%s", field);
}

void spw_minimise(spw_host *host, const char *field, int64_t keep)
{
    set_goal(host, 1, field, keep, __func__);
}

void spw_maximise(spw_host *host, const char *field, int64_t keep)
{
    set_goal(host, -1, field, keep, __func__);
}

void spw_set_bound(spw_host *host, int64_t bound)
{
    problem_goal *goal = &changeable(host, __func__)->settings.goal;
    if (goal->sense == 0)
        host_misuse(host, __func__, "call spw_minimise or spw_maximise first");
    if (__builtin_mul_overflow(goal->sense, bound, &goal->bound))
        goal->bound = INT64_MAX;
}

void spw_labels(spw_host *host, const char *field, const char *column, const char *const *names,
                size_t count)
{
    in_setup(host, __func__);
    check_name(host, field, __func__);
    if (column == NULL || column[0] == 0)
        host_misuse(host, __func__, "the labels of %s need a column name", field);
    size_t size = strlen(column) + 1;
    for (size_t i = 0; i < count; i++) {
        if (names[i] == NULL)
            host_misuse(host, __func__, "label %zu of %s is NULL", i, field);
        size += strlen(names[i]) + 1;
    }
    char *labels = spw_resize(host, NULL, size + 1, 1);
    char *next = stpcpy(labels, column) + 1;
    for (size_t i = 0; i < count; i++)
        next = stpcpy(next, names[i]) + 1;
    adopt(host, ENTRY_LABELS, field, labels, size);
}
