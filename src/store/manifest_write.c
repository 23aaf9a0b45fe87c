#include "store/manifest.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/record.h"
#include "store/checksum.h"

/* Writing this much costs a commit less than one sync does. */
static const size_t MOST_SMALL_ENTRY = 64 * KIB;

static const char *const ENTRY_GROUPS[ENTRY_KINDS] = {
    [ENTRY_SOURCE] = "problem/source",  [ENTRY_DEFINE] = "problem/defines",
    [ENTRY_OPTION] = "problem/options", [ENTRY_CONSTANT] = "problem/constants",
    [ENTRY_DATA] = "problem/data",      [ENTRY_TABLE] = "problem/tables",
    [ENTRY_LABELS] = "labels",          [ENTRY_TOTAL] = "problem/totals",
};

static bool is_large(const problem_entry *entry)
{
    bool of_instance =
        entry->kind == ENTRY_DATA || entry->kind == ENTRY_TABLE || entry->kind == ENTRY_LABELS;
    return of_instance && entry->size > MOST_SMALL_ENTRY;
}

large_entries manifest_large_entries(const problem *source)
{
    large_entries found = {0};
    for (size_t i = 0; i < source->entries.count; i++) {
        const problem_entry *entry = &source->entries.at[i];
        if (is_large(entry))
            found = (large_entries){found.count + 1, GREATER(found.latest_change, entry->change)};
    }
    return found;
}

/* To HDF5, a slash divides a name and "." is the group itself. They are escaped as in a URL. */
static char *dataset_name(const problem_entry *entry)
{
    const char *group = ENTRY_GROUPS[entry->kind];
    char *name = alloc_zeroed(strlen(group) + 3 * strlen(entry->name) + sizeof "/%", 1);
    char *end = stpcpy(stpcpy(name, group), entry->name[0] == 0 ? "/%" : "/");
    for (const char *letter = entry->name; *letter != 0; letter++) {
        if (*letter == '/' || *letter == '%' || (*letter == '.' && letter == entry->name))
            end += snprintf(end, sizeof "%2F", "%%%02X", (unsigned)*letter);
        else
            *end++ = *letter;
    }
    return name;
}

static entry_place put_entry(draft *file, const problem_entry *entry)
{
    char *name = dataset_name(entry);
    extent place;
    if (is_large(entry))
        place = draft_bulk(file, name, schema_bytes(), entry->size, entry->bytes);
    else if (entry->kind <= ENTRY_CONSTANT)
        place = draft_put(file, name, schema_text(entry->size + 1), SCALAR, entry->bytes);
    else
        place = draft_put(file, name, schema_bytes(), entry->size, entry->bytes);
    free(name);
    uint64_t checksum = checksum_of(0, entry->bytes, entry->size);
    return (entry_place){entry->kind, place.offset, entry->size, checksum, 0};
}

static void put_entries(draft *file, const problem *source, bool small, bool large)
{
    size_t count = source->entries.count;
    entry_place *places = alloc_zeroed(count, sizeof *places);
    LIST(char) names = {0};
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const problem_entry *entry = &source->entries.at[i];
        if (!small && !is_large(entry))
            continue;
        if (!large && is_large(entry))
            places[listed++] = (entry_place){.kind = entry->kind, .in_part = 1};
        else
            places[listed++] = put_entry(file, entry);
        for (size_t at = 0, length = strlen(entry->name); at <= length; at++)
            LIST_ADD(names, entry->name[at]);
    }
    draft_put(file, "run/entries", schema_table(TABLE_ENTRIES), listed, places);
    draft_put(file, "run/entry_names", schema_bytes(), names.count, names.at);
    free(names.at);
    free(places);
}

void manifest_put_problem_part(draft *file, const problem *source)
{
    put_entries(file, source, false, true);
}

static void put_integer(draft *file, const char *object, const char *name, int128 value)
{
    int64_t narrow = (int64_t)value;
    if (narrow == value)
        draft_attribute(file, object, name, H5Tcopy(H5T_STD_I64LE), SCALAR, &narrow);
    else
        draft_text(file, object, name, units_decimal(value).text);
}

static void put_real(draft *file, const char *object, const char *name, double value)
{
    draft_attribute(file, object, name, H5Tcopy(H5T_IEEE_F64LE), SCALAR, &value);
}

static void put_total(draft *file, const totals *all, const named_total *total)
{
    if (total->kind == SPW_REAL_SUM) {
        put_real(file, "totals", total->name, totals_real(all, total));
    } else if (total->kind == SPW_HISTOGRAM) {
        uint64_t *bins = alloc_zeroed(total->bins, sizeof *bins);
        for (uint32_t i = 0; i < total->bins; i++)
            bins[i] = (uint64_t)totals_integer(all, total, i);
        draft_attribute(file, "totals", total->name, H5Tcopy(H5T_STD_U64LE), total->bins, bins);
        free(bins);
    } else {
        put_integer(file, "totals", total->name, totals_integer(all, total, 0));
    }
}

/* For people and their scripts. Spillway itself reads /run. */
static void put_summary(draft *file, const manifest *state)
{
    const problem_settings *settings = &state->problem.settings;
    const run_figures *figures = &state->outcome.figures;
    char digest[sizeof "0123456789abcdef"];
    snprintf(digest, sizeof digest, "%016" PRIx64, figures->digest);

    draft_text(file, "/", "status", outcome_state_name(figures));
    draft_text(file, "/", "workload", settings->workload);
    draft_text(file, "/", "backend", figures->on_gpu ? "gpu" : "cpu");
    draft_text(file, "/", "digest", digest);
    put_integer(file, "/", "ranks", figures->ranks);
    put_integer(file, "/", "results", figures->results);
    put_integer(file, "/", "steps", figures->counts.stepped);
    put_real(file, "/", "total_seconds", figures->total_seconds);
    put_real(file, "/", "search_seconds", figures->search_seconds);
    if (state->outcome.witness != NULL)
        put_integer(file, "/", "best", (int128)settings->goal.sense * figures->best);

    const totals *all = &state->outcome.totals;
    draft_group(file, "totals");
    for (uint32_t i = 0; i < all->count; i++)
        put_total(file, all, &all->named[i]);
}

static void put_string(draft *file, const char *name, const char *text)
{
    const char *given = text != NULL ? text : "";
    draft_put(file, name, schema_text(strlen(given) + 1), SCALAR, given);
}

static void put_shape(draft *file, const spw_shape *shape)
{
    draft_put(file, "run/item_fields", schema_table(TABLE_FIELDS), shape->item.field_count,
              shape->item.fields);
    draft_put(file, "run/result_fields", schema_table(TABLE_FIELDS), shape->result.field_count,
              shape->result.fields);
    draft_put(file, "run/list_field", schema_table(TABLE_FIELDS), SCALAR, &shape->list);
}

static void put_history(draft *file, const run_history *history)
{
    draft_put(file, "history/samples", schema_table(TABLE_SAMPLES), history->samples.count,
              history->samples.at);
    draft_put(file, "history/events", schema_table(TABLE_EVENTS), history->events.count,
              history->events.at);
    draft_put(file, "history/ranks", schema_table(TABLE_RANKS), history->ranks.count,
              history->ranks.at);
}

/* A merged file needs no others. An export still says what its run has not started. */
static void put_parts(draft *file, const part_list *parts, bool merged)
{
    part_list listed = {0};
    for (size_t i = 0; i < parts->count; i++)
        if (!merged || parts->at[i].kind > PART_ITEMS)
            LIST_ADD(listed, parts->at[i]);
    draft_put(file, "run/parts", schema_table(TABLE_PARTS), listed.count, listed.at);
    free(listed.at);
}

void manifest_put(draft *file, const manifest *state, commit_notes notes)
{
    const run_outcome *outcome = &state->outcome;
    notes.item_size = state->shape.item.size;
    notes.result_size = state->shape.result.size;
    size_t witness_size =
        outcome->witness != NULL ? record_result_at(&state->shape, outcome->witness).size : 0;

    put_summary(file, state);
    draft_put(file, "run/commit", schema_table(TABLE_NOTES), SCALAR, &notes);
    draft_put(file, "run/settings", schema_table(TABLE_SETTINGS), SCALAR, &state->problem.settings);
    draft_put(file, "run/figures", schema_table(TABLE_FIGURES), SCALAR, &outcome->figures);
    draft_put(file, "run/cells", schema_wide(), outcome->totals.cell_count, outcome->totals.cells);
    draft_put(file, "run/witness", schema_bytes(), witness_size, outcome->witness);
    put_parts(file, &state->parts, notes.merged);
    put_string(file, "run/command", state->command);
    put_string(file, "run/versions", state->versions);
    put_shape(file, &state->shape);
    put_history(file, &state->history);
    put_entries(file, &state->problem, true, notes.merged);
}
