/* HDF5 clamps what does not fit, so members are read in their own types and converted here. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/record.h"
#include "store/frame.h"
#include "store/input_columns.h"
#include "store/input_format.h"
#include "store/input_value.h"

#define BLOCK_SIZE MIB         /* the size of HDF5's own conversion buffer */
#define CHUNK_CACHE (64 * MIB) /* so that a large compressed chunk is unpacked only once */

enum {
    CHUNK_SLOTS = 10007 /* a prime, as H5Pset_chunk_cache advises */
};

struct input_table {
    hid_t file, dataset;
    hid_t row_type; /* in memory: the members that are of use */
    size_t row_size;
    column_list columns;
    spw_field *sources; /* each column's place in such a row */
    char *block;
    uint64_t block_rows;
};

/* ---- Choosing the dataset ---- */

static bool is_table(hid_t dataset)
{
    hid_t type = H5Dget_type(dataset);
    hid_t space = H5Dget_space(dataset);
    bool table = H5Tget_class(type) == H5T_COMPOUND && H5Sget_simple_extent_ndims(space) == 1;
    hdf5_close(space);
    hdf5_close(type);
    return table;
}

typedef struct {
    size_t count;
    char *first, *second;
} table_search;

static herr_t note_table(hid_t group, const char *name, const H5L_info_t *link, void *search)
{
    table_search *found = search;
    hid_t dataset =
        link->type == H5L_TYPE_HARD ? H5Dopen2(group, name, H5P_DEFAULT) : H5I_INVALID_HID;
    if (dataset >= 0 && is_table(dataset))
        *(found->count++ == 0 ? &found->first : &found->second) = alloc_format("/%s", name);
    hdf5_close(dataset);
    return found->count == 2;
}

static bool choose_dataset(input *self, failure *error)
{
    if (H5Lexists(self->table->file, "results", H5P_DEFAULT) > 0) {
        self->dataset = alloc_format("/results");
        return true;
    }
    if (self->is_run)
        return REFUSE(error,
                      "%s: this run has no results in its own file; if it has kept any, "
                      "`spillway export -o NEW.h5` gathers them",
                      self->path);
    table_search found = {0};
    herr_t visited = H5Lvisit(self->table->file, H5_INDEX_NAME, H5_ITER_INC, note_table, &found);
    self->dataset = found.first;
    if (visited < 0)
        error_set(error, STATUS_USAGE, "%s: damaged (%s)", self->path, hdf5_cause().text);
    else if (found.count == 0)
        error_set(error, STATUS_USAGE,
                  "%s: holds no table: a one-dimensional dataset with named fields", self->path);
    else if (found.count > 1)
        error_set(error, STATUS_USAGE, "%s: holds several tables (%s, %s); name one, as in %s:%s",
                  self->path, found.first, found.second, self->path, found.first);
    free(found.second);
    return visited == 0 && found.count == 1;
}

/* Rows in other files would escape the fingerprint, and missing ones would read as zeros. */
static bool lies_in_file(const input_table *table)
{
    hid_t creation = H5Dget_create_plist(table->dataset);
    hid_t holder = H5Iget_file_id(table->dataset);
    bool inside = holder == table->file && H5Pget_layout(creation) != H5D_VIRTUAL &&
                  H5Pget_external_count(creation) == 0;
    hdf5_close(holder);
    hdf5_close(creation);
    return inside;
}

static bool open_dataset(input *self, const char *where, failure *error)
{
    input_table *table = self->table;
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, CHUNK_SLOTS, CHUNK_CACHE, 1);
    table->dataset = H5Dopen2(table->file, self->dataset, access);
    hdf5_close(access);
    if (table->dataset < 0)
        return REFUSE(error, "%s: no such dataset, or a damaged one", where);
    if (!is_table(table->dataset))
        return REFUSE(error, "%s: not a table: a one-dimensional dataset with named fields", where);
    if (!lies_in_file(table))
        return REFUSE(error, "%s: its rows lie in other files; copy them into one", where);
    hid_t space = H5Dget_space(table->dataset);
    hsize_t rows = 0;
    H5Sget_simple_extent_dims(space, &rows, NULL);
    hdf5_close(space);
    self->end = rows;
    return true;
}

/* ---- Members ---- */

/* The type of a member's numbers. */
static hid_t element_type(hid_t member)
{
    return H5Tget_class(member) == H5T_ARRAY ? H5Tget_super(member) : H5Tcopy(member);
}

static void list_columns(hid_t compound, column_list *columns)
{
    for (int i = 0; i < H5Tget_nmembers(compound); i++) {
        char *name = H5Tget_member_name(compound, (unsigned)i);
        hid_t member = H5Tget_member_type(compound, (unsigned)i);
        hid_t element = element_type(member);
        columns_add(columns, name, strlen(name),
                    H5Tget_size(member) / GREATER(H5Tget_size(element), 1));
        hdf5_close(element);
        hdf5_close(member);
        H5free_memory(name);
    }
}

/* A type of this machine's that holds every value of `element`, described in `source`; negative if
 * there is none. Enumerations count as integers: they are how h5py stores truth values. */
static hid_t native_number(hid_t element, spw_field *source)
{
    H5T_class_t class = H5Tget_class(element);
    size_t size = H5Tget_size(element);
    if (size > sizeof(uint64_t) ||
        (class != H5T_FLOAT && class != H5T_INTEGER && class != H5T_ENUM))
        return H5I_INVALID_HID;
    hid_t native = class != H5T_FLOAT
                       ? H5Tget_native_type(element, H5T_DIR_ASCEND)
                       : H5Tcopy(size > sizeof(float) ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT);
    source->size = (uint32_t)H5Tget_size(native);
    if (class == H5T_FLOAT)
        source->type = SPW_FLOATING;
    else
        source->type = H5Tget_sign(native) == H5T_SGN_NONE ? SPW_UNSIGNED : SPW_SIGNED;
    return native;
}

static bool add_member(input_table *table, hid_t compound, size_t index)
{
    hid_t member = H5Tget_member_type(compound, (unsigned)index);
    hid_t element = element_type(member);
    hid_t native = native_number(element, &table->sources[index]);
    if (native >= 0 && H5Tget_class(member) == H5T_ARRAY) {
        hsize_t lengths[H5S_MAX_RANK];
        int rank = H5Tget_array_dims2(member, lengths);
        hid_t array = H5Tarray_create2(native, (unsigned)rank, lengths);
        hdf5_close(native);
        native = array;
    }
    size_t offset = table->row_size;
    table->sources[index].offset = (uint32_t)offset;
    table->row_size += native >= 0 ? H5Tget_size(native) : 0;
    bool added = native >= 0 && H5Tset_size(table->row_type, table->row_size) >= 0 &&
                 H5Tinsert(table->row_type, table->columns.at[index].name, offset, native) >= 0;
    hdf5_close(native);
    hdf5_close(element);
    hdf5_close(member);
    return added;
}

static bool match_members(input *self, hid_t compound, const char *where, failure *error)
{
    input_table *table = self->table;
    size_t used = 0;
    list_columns(compound, &table->columns);
    TRY(columns_match(&table->columns, &self->item, where, &used, error));
    table->sources = alloc_zeroed(table->columns.count, sizeof *table->sources);
    table->row_type = H5Tcreate(H5T_COMPOUND, 1);
    for (size_t i = 0; i < table->columns.count; i++)
        if (table->columns.at[i].field != NULL && !add_member(table, compound, i))
            return REFUSE(error, "%s: %s: expected integers or reals of up to 64 bits", where,
                          table->columns.at[i].name);
    table->block_rows = GREATER(BLOCK_SIZE / table->row_size, 1);
    table->block = alloc_zeroed(table->block_rows, table->row_size);
    return true;
}

static bool open_locked(input *self, failure *error)
{
    TRY(hdf5_open(self->path, &self->table->file, error));
    self->is_run = H5Aexists(self->table->file, VERSION_ATTRIBUTE) > 0;
    if (self->dataset == NULL)
        TRY(choose_dataset(self, error));
    char where[sizeof(failure) / 2];
    snprintf(where, sizeof where, "%s:%s", self->path, self->dataset);
    TRY(open_dataset(self, where, error));
    hid_t compound = H5Dget_type(self->table->dataset);
    bool matched = match_members(self, compound, where, error);
    hdf5_close(compound);
    return matched;
}

bool input_table_open(input *self, failure *error)
{
    self->table = alloc_zeroed(1, sizeof *self->table);
    *self->table = (input_table){
        .file = H5I_INVALID_HID, .dataset = H5I_INVALID_HID, .row_type = H5I_INVALID_HID};
    hdf5_lock();
    bool opened = open_locked(self, error);
    hdf5_unlock();
    return opened;
}

void input_table_close(input_table *table)
{
    if (table == NULL)
        return;
    hdf5_lock();
    hdf5_close(table->row_type);
    hdf5_close(table->dataset);
    hdf5_close(table->file);
    hdf5_unlock();
    columns_free(&table->columns);
    free(table->sources);
    free(table->block);
    free(table);
}

/* ---- Rows ---- */

static bool read_block(input *self, hsize_t first, hsize_t rows, failure *error)
{
    input_table *table = self->table;
    hdf5_lock();
    hid_t in_memory = H5Screate_simple(1, &rows, NULL);
    hid_t in_file = H5Dget_space(table->dataset);
    bool read = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &rows, NULL) >= 0 &&
                H5Dread(table->dataset, table->row_type, in_memory, in_file, H5P_DEFAULT,
                        table->block) >= 0;
    if (!read)
        error_set(error, STATUS_USAGE, "%s:%s: cannot read the rows from %" PRIu64 " (%s)",
                  self->path, self->dataset, (uint64_t)first, hdf5_cause().text);
    hdf5_close(in_file);
    hdf5_close(in_memory);
    hdf5_unlock();
    return read;
}

static int128 integer_at(const spw_field *source, const char *row, size_t index)
{
    int64_t bits = record_integer(source, row, index);
    return source->type == SPW_SIGNED ? (int128)bits : (int128)(uint64_t)bits;
}

static bool convert_column(const input *self, size_t which, const char *row, uint64_t number,
                           char *item, failure *error)
{
    const input_column *column = &self->table->columns.at[which];
    const spw_field *source = &self->table->sources[which];
    const spw_field *field = column->field;
    if (source->type == field->type && source->size == field->size) {
        memcpy(item + column->offset, row + source->offset, column->length * field->size);
        return true;
    }
    for (size_t i = 0; i < column->length; i++) {
        char *element = item + column->offset + i * field->size;
        bool real = source->type == SPW_FLOATING;
        value_verdict verdict =
            real ? value_from_real(field, record_real(source, row, i), element)
                 : value_from_integer(field, integer_at(source, row, i), element);
        if (verdict == VALUE_STORED)
            continue;
        short_text found;
        if (real)
            snprintf(found.text, sizeof found.text, "%.17g", record_real(source, row, i));
        else
            found = units_decimal(integer_at(source, row, i));
        char *expected = value_expected(field, verdict);
        error_set(error, STATUS_USAGE, "%s:%s: row %" PRIu64 " (from 0): %s: expected %s, found %s",
                  self->path, self->dataset, number, column->name, expected, found.text);
        free(expected);
        return false;
    }
    return true;
}

bool input_table_read(input *self, uint64_t *begin, uint64_t end, uint64_t most, char *items,
                      uint64_t *count, failure *error)
{
    const input_table *table = self->table;
    uint64_t wanted = LESSER(most, end - *begin);
    memset(items, 0, wanted * self->item.size);
    while (*count < wanted) {
        uint64_t rows = LESSER(wanted - *count, table->block_rows);
        TRY(read_block(self, *begin + *count, rows, error));
        for (uint64_t row = 0; row < rows; row++, ++*count)
            for (size_t i = 0; i < table->columns.count; i++)
                if (table->columns.at[i].field != NULL)
                    TRY(convert_column(self, i, table->block + row * table->row_size,
                                       *begin + *count, items + *count * self->item.size, error));
    }
    *begin += wanted;
    return true;
}
