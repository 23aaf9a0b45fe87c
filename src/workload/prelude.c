#include <inttypes.h>
#include <string.h>

#include "base/totals.h"
#include "workload/compile.h"
#include "workload/host.h"
#include "workload/sources.h"

/* The host part makes only such entries. Those of a stored run are checked, because anything else
 * would be code. */
static bool is_harmless(const problem_entry *entry)
{
    if (entry->kind == ENTRY_SOURCE || entry->kind == ENTRY_OPTION || entry->kind == ENTRY_LABELS)
        return true;
    return text_is_identifier(entry->name) &&
           (entry->kind != ENTRY_CONSTANT || strspn(entry->bytes, "0123456789+-.e") == entry->size);
}

static void add_constant(const problem_entry *entry, text_buffer *code)
{
    /* C has no literal for this one number. */
    bool least = strcmp(entry->bytes, "-9223372036854775808") == 0;
    text_add(code, "#define %s %s\n", entry->name,
             least ? "(-9223372036854775807 - 1)" : (char *)entry->bytes);
}

static void add_entries(const problem *source, text_buffer *code)
{
    size_t data_count = 0;
    size_t table_bytes = 0;
    for (size_t i = 0; i < source->entries.count; i++) {
        const problem_entry *entry = &source->entries.at[i];
        if (entry->kind == ENTRY_CONSTANT) {
            add_constant(entry, code);
        } else if (entry->kind == ENTRY_DATA) {
            text_add(code, "#define SPW_DATA_%s %zu\n", entry->name, data_count++);
        } else if (entry->kind == ENTRY_TABLE) {
            text_add(code, "#define SPW_TABLE_%s %zu\n", entry->name, table_bytes);
            table_bytes += host_table_room(entry->size);
        }
    }
    text_add(code, "#define SPW_TABLE_BYTES %zu\n", table_bytes);
}

static void add_totals(const problem *source, text_buffer *code)
{
    static const char *const kinds[] = {[SPW_SUM] = "SUM",
                                        [SPW_MIN] = "MIN",
                                        [SPW_MAX] = "MAX",
                                        [SPW_REAL_SUM] = "REAL_SUM",
                                        [SPW_HISTOGRAM] = "HISTOGRAM"};
    totals declared;
    totals_init(&declared, source);
    for (uint32_t i = 0; i < declared.count; i++) {
        const named_total *total = &declared.named[i];
        text_add(code, "#define SPW_%s_%s %u\n", kinds[total->kind], total->name, total->index);
        if (total->kind == SPW_HISTOGRAM)
            text_add(code, "#define SPW_BINS_OF_%s %u\n", total->name, total->bins);
    }
    text_add(code, "#define SPW_SUMS %u\n", declared.sums);
    text_add(code, "#define SPW_EXTREMES %u\n", declared.extremes);
    text_add(code, "#define SPW_REALS %u\n", declared.reals);
    text_add(code, "#define SPW_BINS %u\n", declared.bins);
    totals_free(&declared);
}

static void add_goal(const problem_goal *goal, text_buffer *code)
{
    text_add(code, "#define SPW_SENSE %" PRId64 "\n", goal->sense);
    if (goal->sense != 0) {
        text_add(code, "#define SPW_SCORE %s\n", goal->field);
        text_add(code, "#define SPW_KEEP_BEST %" PRId64 "\n", LESSER(goal->keep, 2));
    }
}

static void add_target(const step_target *target, text_buffer *code)
{
    text_add(code, "#define SPW_EMULATED %d\n", target->backend == BACKEND_LANES);
    text_add(code, "#define SPW_BREADTH_FIRST %u\n", target->breadth_first);
    text_add(code, "#define SPW_TUNED_BLOCK_WARPS %u\n", target->tuning.block_warps);
    text_add(code, "#define SPW_TUNED_REGISTERS %u\n", target->tuning.registers);
    text_add(code, "#define SPW_TUNED_QUANTUM %u\n", target->tuning.quantum);
    text_add(code, "#define SPW_TUNED_LANE_DEPTH %d\n", target->tuning.lane_depth);
}

bool compile_prelude(const problem *source, const step_target *target, char **prelude,
                     failure *error)
{
    const problem_goal *goal = &source->settings.goal;
    bool harmless = goal->sense == 0 || text_is_identifier(goal->field);
    for (size_t i = 0; i < source->entries.count; i++)
        harmless = harmless && is_harmless(&source->entries.at[i]);
    if (!harmless)
        return REFUSE(error, "the run has a name or a constant that no workload can have set; the "
                             "file is damaged");
    text_buffer code = {0};
    text_add(&code, "#define SPW_HOST 0\n");
    sources_add_defines(source, &code);
    add_entries(source, &code);
    add_totals(source, &code);
    add_goal(goal, &code);
    add_target(target, &code);
    *prelude = code.at;
    return true;
}
