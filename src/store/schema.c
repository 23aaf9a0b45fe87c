#include "store/schema.h"

typedef enum {
    END,
    UNSIGNED,
    SIGNED,
    REAL,
    WIDE,
    TEXT
} column_type;

typedef struct {
    const char *name;
    column_type type;
    size_t offset, size;
} column;

// clang-format off
#define NAMED(name, row, member, type) {name, type, offsetof(row, member), sizeof((row *)0)->member}
#define COLUMN(row, member, type) NAMED(#member, row, member, type)
#define COUNT(member) NAMED(#member, run_figures, counts.member, WIDE)
#define LOAD(row, member) NAMED(#member, row, load.member, REAL)
#define LOADS(row)                                                                                 \
    LOAD(row, steps), LOAD(row, lane_slots), LOAD(row, busy_seconds), LOAD(row, results),          \
    LOAD(row, pending), LOAD(row, device_bytes), LOAD(row, host_bytes), LOAD(row, disk_bytes),     \
    LOAD(row, stolen), LOAD(row, overflow), LOAD(row, to_host), LOAD(row, to_disk)

static const column NOTES[] = {
    COLUMN(commit_notes, attempt, UNSIGNED),
    COLUMN(commit_notes, merged, UNSIGNED),
    COLUMN(commit_notes, item_size, UNSIGNED),
    COLUMN(commit_notes, result_size, UNSIGNED),
    COLUMN(commit_notes, problem_part, TEXT),
    COLUMN(commit_notes, problem_checksum, UNSIGNED),
    {0}};

static const column SETTINGS[] = {
    COLUMN(problem_settings, workload, TEXT),
    COLUMN(problem_settings, workload_path, TEXT),
    COLUMN(problem_settings, input_path, TEXT),
    COLUMN(problem_settings, input_fingerprint, UNSIGNED),
    COLUMN(problem_settings, first_count, UNSIGNED),
    COLUMN(problem_settings, scratch_size, UNSIGNED),
    COLUMN(problem_settings, round, UNSIGNED),
    COLUMN(problem_settings, breadth_first, UNSIGNED),
    NAMED("goal_sense", problem_settings, goal.sense, SIGNED),
    NAMED("goal_keep", problem_settings, goal.keep, SIGNED),
    NAMED("goal_bound", problem_settings, goal.bound, SIGNED),
    NAMED("goal_field", problem_settings, goal.field, TEXT),
    {0}};

static const column FIGURES[] = {
    COUNT(first), COUNT(pushed), COUNT(stepped), COUNT(pending),
    COUNT(stolen), COUNT(overflow), COUNT(host), COUNT(disk),
    COLUMN(run_figures, state, UNSIGNED),
    COLUMN(run_figures, on_gpu, UNSIGNED),
    COLUMN(run_figures, ranks, UNSIGNED),
    COLUMN(run_figures, results, UNSIGNED),
    COLUMN(run_figures, digest, UNSIGNED),
    COLUMN(run_figures, best, SIGNED),
    COLUMN(run_figures, bound, SIGNED),
    COLUMN(run_figures, total_seconds, REAL),
    COLUMN(run_figures, search_seconds, REAL),
    COLUMN(run_figures, fraction_done, REAL),
    COLUMN(run_figures, seconds_left, REAL),
    {0}};

static const column FIELDS[] = {
    COLUMN(spw_field, name, TEXT),
    COLUMN(spw_field, type, UNSIGNED),
    COLUMN(spw_field, size, UNSIGNED),
    COLUMN(spw_field, length, UNSIGNED),
    COLUMN(spw_field, offset, UNSIGNED),
    {0}};

static const column PARTS[] = {
    COLUMN(store_part, name, TEXT),
    COLUMN(store_part, kind, UNSIGNED),
    COLUMN(store_part, begin, UNSIGNED),
    COLUMN(store_part, end, UNSIGNED),
    COLUMN(store_part, list_count, UNSIGNED),
    COLUMN(store_part, blocks, UNSIGNED),
    COLUMN(store_part, checksum, UNSIGNED),
    COLUMN(store_part, digest, UNSIGNED),
    {0}};

static const column ENTRIES[] = {
    COLUMN(entry_place, kind, UNSIGNED),
    COLUMN(entry_place, offset, UNSIGNED),
    COLUMN(entry_place, size, UNSIGNED),
    COLUMN(entry_place, checksum, UNSIGNED),
    COLUMN(entry_place, in_part, UNSIGNED),
    {0}};

static const column BLOCKS[] = {
    COLUMN(block_entry, count, UNSIGNED),
    COLUMN(block_entry, list_count, UNSIGNED),
    COLUMN(block_entry, size, UNSIGNED),
    COLUMN(block_entry, checksum, UNSIGNED),
    {0}};

static const column SAMPLES[] = {
    COLUMN(history_sample, seconds, REAL),
    COLUMN(history_sample, attempt, REAL),
    COLUMN(history_sample, ranks, REAL),
    COLUMN(history_sample, best, REAL),
    LOADS(history_sample),
    {0}};

static const column EVENTS[] = {
    COLUMN(history_event, seconds, REAL),
    COLUMN(history_event, kind, REAL),
    COLUMN(history_event, date, REAL),
    COLUMN(history_event, duration, REAL),
    COLUMN(history_event, held, REAL),
    {0}};

static const column RANKS[] = {
    COLUMN(history_rank, seconds, REAL),
    LOADS(history_rank),
    {0}};
// clang-format on

_Static_assert(sizeof(problem_settings) == 8384 &&
                   sizeof(run_figures) == 224 + sizeof(unstarted_work) &&
                   sizeof(history_sample) == 128 && sizeof(history_event) == 40,
               "a new member needs a column above, or it is not stored");

static const struct {
    const column *columns;
    size_t row_size;
} TABLES[] = {
    [TABLE_NOTES] = {NOTES, sizeof(commit_notes)},
    [TABLE_SETTINGS] = {SETTINGS, sizeof(problem_settings)},
    [TABLE_FIGURES] = {FIGURES, offsetof(run_figures, unstarted)},
    [TABLE_FIELDS] = {FIELDS, sizeof(spw_field)},
    [TABLE_PARTS] = {PARTS, sizeof(store_part)},
    [TABLE_ENTRIES] = {ENTRIES, sizeof(entry_place)},
    [TABLE_BLOCKS] = {BLOCKS, sizeof(block_entry)},
    [TABLE_SAMPLES] = {SAMPLES, sizeof(history_sample)},
    [TABLE_EVENTS] = {EVENTS, sizeof(history_event)},
    [TABLE_RANKS] = {RANKS, sizeof(history_rank)},
};

static hid_t number_type(uint32_t type, size_t size)
{
    if (type == SPW_FLOATING)
        return H5Tcopy(size == sizeof(float) ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
    hid_t integer = H5Tcopy(type == SPW_SIGNED ? H5T_STD_I64LE : H5T_STD_U64LE);
    H5Tset_size(integer, size);
    return integer;
}

static hid_t array_of(hid_t element, hsize_t length)
{
    hid_t array = H5Tarray_create2(element, 1, &length);
    hdf5_close(element);
    return array;
}

hid_t schema_element(const spw_field *field)
{
    return number_type(field->type, field->size);
}

hid_t schema_bytes(void)
{
    return H5Tcopy(H5T_STD_U8LE);
}

hid_t schema_wide(void)
{
    return array_of(H5Tcopy(H5T_STD_U64LE), 2);
}

hid_t schema_text(size_t size)
{
    hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, size);
    H5Tset_cset(text, H5T_CSET_UTF8);
    return text;
}

static hid_t type_of(const column *member)
{
    switch (member->type) {
    case TEXT:
        return schema_text(member->size);
    case WIDE:
        return schema_wide();
    case REAL:
        return number_type(SPW_FLOATING, member->size);
    default:
        return number_type(member->type == SIGNED ? SPW_SIGNED : SPW_UNSIGNED, member->size);
    }
}

static void insert(hid_t compound, const char *name, size_t offset, hid_t member)
{
    H5Tinsert(compound, name, offset, member);
    hdf5_close(member);
}

hid_t schema_table(table_kind kind)
{
    hid_t row = H5Tcreate(H5T_COMPOUND, TABLES[kind].row_size);
    for (const column *member = TABLES[kind].columns; member->type != END; member++)
        insert(row, member->name, member->offset, type_of(member));
    return row;
}

hid_t schema_record(const spw_record *layout)
{
    hid_t row = H5Tcreate(H5T_COMPOUND, layout->size);
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const spw_field *field = &layout->fields[i];
        hid_t element = schema_element(field);
        insert(row, field->name, field->offset,
               field->length > 0 ? array_of(element, field->length) : element);
    }
    return row;
}
