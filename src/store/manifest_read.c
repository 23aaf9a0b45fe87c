#include "store/manifest.h"

#include <sys/stat.h>

#include "base/record.h"
#include "store/checksum.h"

/* A frame that has passed its checksum, open in HDF5. What it says is still checked, since
 * anyone can make a file with sound checksums. */
typedef struct {
    frame frame;
    hid_t file;
    bool sound;
} reading;

char *manifest_resolve(const char *path)
{
    struct stat about;
    bool is_link = lstat(path, &about) == 0 && S_ISLNK(about.st_mode);
    char *resolved = is_link ? realpath(path, NULL) : NULL;
    return resolved != NULL ? resolved : alloc_format("%s", path);
}

char *manifest_folder(const char *path)
{
    char *resolved = manifest_resolve(path);
    char *folder = alloc_format("%s.parts", resolved);
    free(resolved);
    return folder;
}

void manifest_free(manifest *self)
{
    problem_free(&self->problem);
    outcome_free(&self->outcome);
    history_free(&self->history);
    free(self->parts.at);
    free(self->command);
    free(self->versions);
    *self = (manifest){0};
}

/* All rows of a dataset, followed by one of zeros. Closes `type`. */
static void *get_rows(reading *self, const char *name, hid_t type, size_t *count)
{
    hid_t set = H5Dopen2(self->file, name, H5P_DEFAULT);
    hid_t space = H5Dget_space(set);
    hssize_t points = H5Sget_simple_extent_npoints(space);
    size_t row_size = H5Tget_size(type);
    /* Rows in memory may have more columns than those of an older format. */
    self->sound &= points >= 0 && (uint64_t)points / 2 <= self->frame.seal.file_size / row_size;
    *count = self->sound ? (size_t)points : 0;
    void *rows = alloc_zeroed(*count + 1, row_size);
    if (*count > 0)
        self->sound &= H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows) >= 0;
    hdf5_close(space);
    hdf5_close(set);
    hdf5_close(type);
    return rows;
}

#define GET_LIST(self, name, table, list)                                                          \
    ((list).at = get_rows(self, name, schema_table(table), &(list).count),                         \
     (list).room = (list).count)

/* Reads `least` to `most` rows into the caller's memory, and gives their number. */
static uint32_t get_into(reading *self, const char *name, hid_t type, size_t least, size_t most,
                         void *rows)
{
    size_t row_size = H5Tget_size(type);
    size_t count = 0;
    void *read = get_rows(self, name, type, &count);
    self->sound &= count >= least && count <= most;
    if (self->sound)
        memcpy(rows, read, count * row_size);
    free(read);
    return self->sound ? (uint32_t)count : 0;
}

static void get_one(reading *self, const char *name, table_kind table, void *row)
{
    get_into(self, name, schema_table(table), 1, 1, row);
}

static char *get_string(reading *self, const char *name)
{
    hid_t set = H5Dopen2(self->file, name, H5P_DEFAULT);
    size_t size = H5Dget_storage_size(set);
    hdf5_close(set);
    self->sound &= size > 0;
    size_t count = 0;
    return get_rows(self, name, schema_text(self->sound ? size : 1), &count);
}

#define IS_ENDED(text) (memchr(text, 0, sizeof(text)) != NULL)

static bool is_sound_field(const spw_field *field)
{
    bool is_integer = field->type <= SPW_SIGNED && (field->size == 1 || field->size == 2);
    bool is_word = field->type <= SPW_FLOATING && (field->size == 4 || field->size == 8);
    return IS_ENDED(field->name) && (is_integer || is_word);
}

static void get_record(reading *self, const char *name, uint64_t size, spw_record *layout)
{
    layout->size = (uint32_t)size;
    layout->field_count =
        get_into(self, name, schema_table(TABLE_FIELDS), 0, SPW_MOST_FIELDS, layout->fields);
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const spw_field *field = &layout->fields[i];
        self->sound &= is_sound_field(field) && record_field_end(field) <= layout->size;
    }
}

static void get_shape(reading *self, const commit_notes *notes, spw_shape *shape)
{
    get_record(self, "run/item_fields", notes->item_size, &shape->item);
    get_record(self, "run/result_fields", notes->result_size, &shape->result);
    get_one(self, "run/list_field", TABLE_FIELDS, &shape->list);
    self->sound &= shape->item.size > 0;
    self->sound &= shape->list.size == 0 || (is_sound_field(&shape->list) && !shape->list.offset);
}

static void get_witness(reading *self, manifest *loaded)
{
    size_t size = 0;
    void *witness = get_rows(self, "run/witness", schema_bytes(), &size);
    if (size == 0) {
        free(witness);
        return;
    }
    loaded->outcome.witness = witness;
    self->sound &= size >= record_result_size(&loaded->shape, 0);
    if (self->sound) {
        result_view view = record_result_at(&loaded->shape, witness);
        self->sound = view.length <= loaded->shape.list.length && view.size == size;
    }
}

#define IS_FILE_NAME(name) (IS_ENDED(name) && strchr(name, '/') == NULL)

static void get_parts(reading *self, part_list *parts)
{
    GET_LIST(self, "run/parts", TABLE_PARTS, *parts);
    for (size_t i = 0; i < parts->count; i++) {
        store_part *part = &parts->at[i];
        part->scratch = 0;
        self->sound &= IS_FILE_NAME(part->name);
        self->sound &= part->kind <= PART_INPUT && part->begin <= part->end;
    }
}

static void get_description(reading *self, manifest *loaded, commit_notes *notes)
{
    problem_settings *settings = &loaded->problem.settings;
    get_one(self, "run/commit", TABLE_NOTES, notes);
    get_one(self, "run/settings", TABLE_SETTINGS, settings);
    get_one(self, "run/figures", TABLE_FIGURES, &loaded->outcome.figures);
    self->sound &= IS_FILE_NAME(notes->problem_part) && IS_ENDED(settings->workload) &&
                   IS_ENDED(settings->workload_path) && IS_ENDED(settings->input_path) &&
                   IS_ENDED(settings->goal.field) && loaded->outcome.figures.state <= RUN_COMPLETE;
    loaded->merged = notes->merged;
    loaded->command = get_string(self, "run/command");
    loaded->versions = get_string(self, "run/versions");
    get_shape(self, notes, &loaded->shape);
    get_witness(self, loaded);
    get_parts(self, &loaded->parts);
    loaded->outcome.figures.unstarted = store_count_unstarted(&loaded->parts);
    GET_LIST(self, "history/samples", TABLE_SAMPLES, loaded->history.samples);
    GET_LIST(self, "history/events", TABLE_EVENTS, loaded->history.events);
    GET_LIST(self, "history/ranks", TABLE_RANKS, loaded->history.ranks);
    if (self->sound && settings->goal.sense != 0)
        self->sound = record_find(&loaded->shape.result, settings->goal.field) != NULL;
}

static void get_totals(reading *self, manifest *loaded)
{
    uint64_t bins = 0;
    for (size_t i = 0; self->sound && i < loaded->problem.entries.count; i++) {
        const problem_entry *entry = &loaded->problem.entries.at[i];
        const total_entry *total = entry->bytes;
        if (entry->kind != ENTRY_TOTAL)
            continue;
        self->sound = entry->size == sizeof *total && total->kind <= SPW_HISTOGRAM;
        bins += self->sound && total->kind == SPW_HISTOGRAM ? total->bins : 0;
    }
    self->sound &= bins <= MOST_BINS;
    if (!self->sound)
        return;
    totals *all = &loaded->outcome.totals;
    totals_init(all, &loaded->problem);
    get_into(self, "run/cells", schema_wide(), all->cell_count, all->cell_count, all->cells);
}

/* An entry whose bytes are in the problem part is left with NULL for them, to hold its place. */
static bool get_entry(reading *self, const entry_place *place, const char *name, problem *loaded,
                      failure *error)
{
    entry_kind kind = (entry_kind)place->kind;
    if (place->in_part) {
        problem_adopt(loaded, kind, name, NULL, 0);
        return true;
    }
    void *bytes = calloc(place->size + 1, 1);
    if (bytes == NULL)
        return FAIL(error, "%s: no memory for the %s of \"%s\"", self->frame.file.path,
                    units_bytes(place->size).text, name);
    alloc_prefer_huge_pages(bytes);
    problem_adopt(loaded, kind, name, bytes, place->size);
    TRY(io_read(&self->frame.file, place->offset, bytes, place->size, error));
    return checksum_of(0, bytes, place->size) == place->checksum ||
           frame_damaged(&self->frame, "the problem's data fails its checksum", error);
}

static bool get_entries(reading *self, load_depth depth, problem *loaded, failure *error)
{
    LIST(entry_place) places = {0};
    GET_LIST(self, "run/entries", TABLE_ENTRIES, places);
    size_t names_size = 0;
    char *names = get_rows(self, "run/entry_names", schema_bytes(), &names_size);
    bool read = true;
    for (size_t i = 0, at = 0; read && self->sound && i < places.count; i++) {
        const entry_place *place = &places.at[i];
        self->sound = at < names_size && place->kind < ENTRY_KINDS &&
                      place->size <= self->frame.seal.file_size;
        if (!self->sound)
            break;
        if (depth != LOAD_FIGURES || (place->kind != ENTRY_DATA && place->kind != ENTRY_TABLE))
            read = get_entry(self, place, names + at, loaded, error);
        at += strlen(names + at) + 1;
    }
    free(names);
    free(places.at);
    return read;
}

static void begin_reading(reading *self, load_report *report)
{
    hdf5_lock();
    self->file = frame_in_hdf5(&self->frame.file, false);
    self->sound = self->file >= 0;
    report->files++;
    report->bytes += self->frame.seal.file_size;
}

static bool end_reading(reading *self, failure *error)
{
    hdf5_close(self->file);
    hdf5_unlock();
    return self->sound || frame_damaged(&self->frame, "its tables make no sense", error);
}

static bool lacks_entries(const problem *loaded)
{
    for (size_t i = 0; i < loaded->entries.count; i++)
        if (loaded->entries.at[i].bytes == NULL)
            return true;
    return false;
}

static bool read_problem_part(const char *folder, load_depth depth, problem *loaded,
                              load_report *report, failure *error)
{
    reading self = {0};
    const commit_notes *notes = &report->notes;
    bool read =
        frame_open_part(&self.frame, folder, notes->problem_part, notes->problem_checksum, error);
    if (read) {
        begin_reading(&self, report);
        read = get_entries(&self, depth, loaded, error);
        self.sound &= !lacks_entries(loaded);
        read &= end_reading(&self, error);
    }
    frame_close(&self.frame);
    return read;
}

bool manifest_read(const char *path, const char *folder, load_depth depth, manifest *loaded,
                   load_report *report, failure *error)
{
    *loaded = (manifest){0};
    *report = (load_report){0};
    reading self = {0};
    bool read = frame_open(&self.frame, path, error);
    if (read && self.frame.seal.identity != 0) {
        self.frame.flaw = FLAW_FOREIGN;
        read = REFUSE(error, "%s: one part of a run; name the run's own file, beside this folder",
                      path);
    }
    if (read) {
        begin_reading(&self, report);
        get_description(&self, loaded, &report->notes);
        read = get_entries(&self, depth, &loaded->problem, error);
        if (read)
            get_totals(&self, loaded);
        read &= end_reading(&self, error);
    }
    frame_close(&self.frame);
    report->flaw = self.frame.flaw;
    TRY(read);
    return !lacks_entries(&loaded->problem) ||
           read_problem_part(folder, depth, &loaded->problem, report, error);
}
