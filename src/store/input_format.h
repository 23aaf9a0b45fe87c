/* What input.c shares with the readers of the two formats. */
#ifndef STORE_INPUT_FORMAT_H
#define STORE_INPUT_FORMAT_H

#include "store/input.h"
#include "store/io.h"

typedef struct input_csv input_csv;
typedef struct input_table input_table;

struct input {
    char *path;    /* of the file */
    char *dataset; /* NULL for CSV, or until the dataset is chosen */
    io_file file;
    uint64_t size; /* of the file when it was opened */
    bool is_run;   /* Spillway wrote the file */
    spw_record item;
    uint64_t begin, end;
    input_csv *csv; /* one of these two */
    input_table *table;
};

/* Opening sets the extent and the reader, which is there to be closed even after a failure. Reading
 * is as input_read promises, with `*count` zero at first. Closing takes NULL. */
CHECKED bool input_csv_open(input *self, failure *error);
CHECKED bool input_csv_read(input *self, uint64_t *begin, uint64_t end, uint64_t most, char *items,
                            uint64_t *count, failure *error);
void input_csv_close(input_csv *csv);

CHECKED bool input_table_open(input *self, failure *error);
CHECKED bool input_table_read(input *self, uint64_t *begin, uint64_t end, uint64_t most,
                              char *items, uint64_t *count, failure *error);
void input_table_close(input_table *table);

#endif
