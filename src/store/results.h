/* Reading the committed results of any run: live, stopped or finished, merged or not. Memory use
 * does not grow with the results, and no code from the file is run.
 *
 * `state` is what store_load gave for `path`, with LOAD_FIGURES or more. Damage is refused by the
 * file's name, with STATUS_USAGE. */
#ifndef STORE_RESULTS_H
#define STORE_RESULTS_H

#include "store/store.h"

/* Whole records of a result stream (see base/record.h), with zero padding. */
typedef struct {
    const void *records;
    size_t size;
    uint64_t count;      /* 0 after the last block */
    uint64_t list_count; /* elements in all their lists */
    uint64_t checksum;
} result_block;

typedef struct result_reader result_reader;

/* `state` must outlive the reader. */
CHECKED bool results_open(const char *path, const manifest *state, result_reader **opened,
                          failure *error);
void results_close(result_reader *self); /* takes NULL */

typedef struct {
    uint64_t count, list_count, blocks;
} result_amount;

/* Counts a part in, if it is one of results. */
void results_add_part(result_amount *amount, const store_part *part);

/* How much the reader gives in all. */
result_amount results_amount(const result_reader *self);

/* The next block, which has passed its checksum and lasts until the next call. */
CHECKED bool results_next(result_reader *self, result_block *block, failure *error);

/* Refuses the run as damaged unless it lists this many results, with this digest. */
CHECKED bool results_check_digest(const char *path, const manifest *state, uint64_t count,
                                  uint64_t digest, failure *error);

/* Writes the results, with the run's description, to the new self-contained file `target`, laid out
 * like a finished run. Refuses a target that exists; a failure leaves none. `state` must have been
 * loaded with LOAD_ALL. */
CHECKED bool results_export(const char *path, const manifest *state, const char *target,
                            failure *error);

typedef struct {
    uint64_t files, bytes; /* that were read and checked */
} verify_report;

/* Checks every checksum of the latest commit, the results' count and digest, that first + pushed =
 * stepped + pending, and that `pending` items are listed. Fills `loaded` as by LOAD_ALL; the caller
 * frees it either way. */
CHECKED bool store_verify(const char *path, manifest *loaded, verify_report *report,
                          failure *error);

#endif
