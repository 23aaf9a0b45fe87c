/* The HDF5 types of records and of a run's tables. Each call needs the HDF5 lock, and gives a type
 * that the caller closes. Tables are read by column name, so a later format may add columns. */
#ifndef STORE_SCHEMA_H
#define STORE_SCHEMA_H

#include "store/hdf5.h"
#include "store/store.h"

/* What a manifest says of its own files. */
typedef struct {
    uint64_t attempt;
    uint64_t merged;
    uint64_t item_size, result_size;
    char problem_part[sizeof((store_part){0}.name)]; /* holds the large entries; may be empty */
    uint64_t problem_checksum;
} commit_notes;

/* Where the bytes of a problem's entry are. */
typedef struct {
    uint64_t kind;
    uint64_t offset, size, checksum;
    uint64_t in_part; /* 1 if the problem part has it instead */
} entry_place;

/* A run of whole results, which is checked as one. */
typedef struct {
    uint64_t count, list_count;
    uint64_t size; /* as a result stream */
    uint64_t checksum;
} block_entry;

typedef enum {
    TABLE_NOTES,
    TABLE_SETTINGS,
    TABLE_FIGURES,
    TABLE_FIELDS,
    TABLE_PARTS,
    TABLE_ENTRIES,
    TABLE_BLOCKS,
    TABLE_SAMPLES,
    TABLE_EVENTS,
    TABLE_RANKS
} table_kind;

hid_t schema_table(table_kind kind);
hid_t schema_record(const spw_record *layout);
hid_t schema_element(const spw_field *field);
hid_t schema_text(size_t size);
hid_t schema_bytes(void);
hid_t schema_wide(void); /* an int128, as its low and its high word */

#endif
