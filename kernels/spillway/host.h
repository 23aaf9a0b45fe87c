/* What the host part of a workload defines and may call. Include <spillway.h>, not this file. */
#ifndef SPILLWAY_HOST_H
#define SPILLWAY_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPW_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

typedef struct spw_host spw_host;

/* ---- What the workload defines ---- */

/* Required. Reads the options and the instance, and describes the run with the calls below.
 * It runs on one rank, and not at all on a resume: keep nothing in static variables. */
void spw_setup(spw_host *host);

/* Optional. Called whenever the queue has drained. To start another round, call spw_first_count
 * and return true; constants, data and the bound may be replaced too. Totals keep adding up. */
bool spw_next_round(spw_host *host);

/* Optional. Presents the answer with spw_print, for a finished or a stopped run. */
void spw_present(spw_host *host);

/* ---- Options ---- */

typedef enum {
    SPW_OPTION_END,
    SPW_OPTION_FLAG,
    SPW_OPTION_INTEGER,
    SPW_OPTION_REAL,
    SPW_OPTION_TEXT,
    SPW_OPTION_ARGUMENT
} spw_option_type;

typedef struct {
    spw_option_type type;
    const char *name; /* "-n" or "--tree"; for an argument, a placeholder such as "FILE" */
    const char *help;
    int64_t integer, least_integer, most_integer; /* default and range */
    double real, least_real, most_real;
    const char *text; /* default, or NULL */
} spw_option;

/* Required, once: a sentence that says what the workload does, then its options, if any. */
#define SPW_WORKLOAD(...) SPW_WORKLOAD_ENDED(__VA_ARGS__, {.type = SPW_OPTION_END})
#define SPW_WORKLOAD_ENDED(about, ...)                                                             \
    const char spw_about[] = about;                                                                \
    const spw_option spw_options[] = {__VA_ARGS__}
extern const char spw_about[];
extern const spw_option spw_options[];

// clang-format off
#define SPW_FLAG(name_, help_) {.type = SPW_OPTION_FLAG, .name = (name_), .help = (help_)}
#define SPW_INTEGER(name_, usual, least, most, help_)                                              \
    {.type = SPW_OPTION_INTEGER, .name = (name_), .help = (help_), .integer = (usual),             \
     .least_integer = (least), .most_integer = (most)}
#define SPW_REAL(name_, usual, least, most, help_)                                                 \
    {.type = SPW_OPTION_REAL, .name = (name_), .help = (help_), .real = (usual),                   \
     .least_real = (least), .most_real = (most)}
#define SPW_TEXT(name_, usual, help_)                                                              \
    {.type = SPW_OPTION_TEXT, .name = (name_), .help = (help_), .text = (usual)}
/* A required word without a dash, read with spw_text. */
#define SPW_ARGUMENT(name_, help_) {.type = SPW_OPTION_ARGUMENT, .name = (name_), .help = (help_)}
// clang-format on

/* The value of an option, already checked against its range. A repeated option has its last value.
 */
bool spw_given(spw_host *host, const char *name);
int64_t spw_integer(spw_host *host, const char *name);
double spw_real(spw_host *host, const char *name);
const char *spw_text(spw_host *host, const char *name);

/* ---- Describing the run ---- */

/* Defines `name`, which starts with a capital, as a macro for the step part. Each new set of values
 * costs a compilation, so make constants of sizes and pass the rest as data.
 *
 * The compilers keep a * b + c as two roundings, so that the GPU and the CPU give the same bits.
 * spw_constant(host, "SPW_CONTRACT", 1) lets them fuse it into one, which is faster. */
void spw_constant(spw_host *host, const char *name, int64_t value);
void spw_constant_real(spw_host *host, const char *name, double value);

/* Copies read-only data for the step, which finds it with spw_data_of. Up to 16 arrays. */
void spw_data(spw_host *host, const char *name, const void *bytes, size_t size);

/* The same without a copy, for a large array: takes over memory from spw_alloc, which the workload
 * must not use again. */
void spw_give_data(spw_host *host, const char *name, void *memory, size_t size);

/* Like spw_data, for small, much-read data, found with spw_table_of. A GPU holds tables in shared
 * memory; their sizes are compile-time constants, and all together hold at most 200 KiB. */
void spw_table(spw_host *host, const char *name, const void *bytes, size_t size);

/* The run starts from spw_first(0) to spw_first(count - 1), made as they are needed. Default 1.
 * With --input, the first round starts from the file's rows instead. */
void spw_first_count(spw_host *host, uint64_t count);

/* Gives each running step `size` bytes of device memory, found with spw_scratch. */
void spw_scratch_size(spw_host *host, size_t size);

typedef enum {
    SPW_SUM,      /* of integers, 128 bits wide; spw_add */
    SPW_MIN,      /* spw_min */
    SPW_MAX,      /* spw_max */
    SPW_REAL_SUM, /* of doubles, exact and rounded once, so the same in any order; spw_add_real */
    SPW_HISTOGRAM /* declared with spw_histogram; spw_count */
} spw_total_kind;

/* Declares a named total. Up to 32 totals, with up to 4096 histogram bins in all. */
void spw_total(spw_host *host, const char *name, spw_total_kind kind);
void spw_histogram(spw_host *host, const char *name, uint32_t bins);

#define SPW_ALL_BEST 0     /* keep every result that ties for best */
#define SPW_FIRST_HIT (-1) /* keep one result within the bound, and end the run there */

/* Makes the run an optimisation over the integer result field `field`. `keep` is how many of the
 * best results to keep (1 to 1,000,000), SPW_ALL_BEST or SPW_FIRST_HIT. */
void spw_minimise(spw_host *host, const char *field, int64_t keep);
void spw_maximise(spw_host *host, const char *field, int64_t keep);

/* After either of those: only results strictly better than `bound` are wanted. */
void spw_set_bound(spw_host *host, int64_t bound);

/* Names the values 0 to count - 1 of an integer result field, or of the list. The names are stored
 * with the results, and `spillway export` shows them in the column `column`: a further one, or in
 * place of the numbers if it equals `field`. */
void spw_labels(spw_host *host, const char *field, const char *column, const char *const *names,
                size_t count);

/* ---- Reading the outcome, in spw_next_round and spw_present ---- */

/* What was given to spw_constant, and to spw_data or spw_table. `size` may be NULL. */
int64_t spw_get_constant(spw_host *host, const char *name);
const void *spw_get_data(spw_host *host, const char *name, size_t *size);

/* An integer total, clamped to 64 bits. A minimum of nothing is INT64_MAX, a maximum INT64_MIN. */
int64_t spw_get_total(spw_host *host, const char *name);
double spw_get_real_total(spw_host *host, const char *name);
int64_t spw_get_bin(spw_host *host, const char *name, uint32_t bin);

uint32_t spw_get_round(spw_host *host); /* from 0 */
bool spw_is_complete(spw_host *host);   /* false for a stopped run, whose best is unproven */

/* Under optimisation: whether any result was kept, and the best score if so. */
bool spw_get_best(spw_host *host, int64_t *score);

/* Element `index` of a field, or of the list, of a best result. Needs spw_get_best to be true. */
int64_t spw_get_witness(spw_host *host, const char *field, size_t index);
double spw_get_real_witness(spw_host *host, const char *field, size_t index);

/* Adds text to the summary. It goes to stdout, or to stderr under --json or outside spw_present. */
void spw_print(spw_host *host, const char *format, ...) SPW_PRINTF(2);

/* ---- Errors, memory and files ---- */

/* Ends the run on all ranks with this message and exit status 2. Memory and files from the calls
 * below are released. */
_Noreturn void spw_refuse(spw_host *host, const char *format, ...) SPW_PRINTF(2);

/* Zeroed memory that lasts until spw_free, or until the workload's function returns. spw_resize
 * takes NULL too, and does not zero what it adds. Both refuse the run if memory is short. */
void *spw_alloc(spw_host *host, size_t count, size_t size);
void *spw_resize(spw_host *host, void *memory, size_t count, size_t size);
void spw_free(spw_host *host, void *memory);

/* A file, plain or gzipped, open until spw_close or until the workload's function returns.
 * A failure to open or read it, such as a truncated gzip stream, refuses the run. */
typedef struct spw_file spw_file;
spw_file *spw_open(spw_host *host, const char *path);
void spw_close(spw_file *file);

/* The next line without its ending (LF, CRLF or CR) or a UTF-8 byte order mark, or NULL at the end.
 * The caller may edit it; it lasts until the next call. A NUL byte or a line above 1 GiB refuses
 * the run. */
char *spw_read_line(spw_file *file);
uint64_t spw_line_number(const spw_file *file);

/* Reads up to `size` bytes and returns how many; fewer only at the end of the file. */
size_t spw_read_bytes(spw_file *file, void *bytes, size_t size);

/* For parsing many lines at once. spw_peek_bytes shows the next `*size` bytes without taking them,
 * and lowers `*size` at the end of the file. They last until the next call. spw_skip_lines then
 * takes the first `size` of them, which are `count` whole lines. */
const char *spw_peek_bytes(spw_file *file, size_t *size);
void spw_skip_lines(spw_file *file, size_t size, uint64_t count);

/* spw_refuse, with "path:line: " in front, or "path: " before any line was read. */
_Noreturn void spw_refuse_at(const spw_file *file, const char *format, ...) SPW_PRINTF(2);

/* ---- Preparing a large instance on several cores ---- */

#define SPW_MOST_THREADS 16U

typedef struct {
    void *subject;
    uint32_t index, count;
    uint32_t thread; /* below `threads`; no two parts have the same one at the same time */
} spw_part;

/* The cores that this rank may use, up to SPW_MOST_THREADS. */
uint32_t spw_threads(spw_host *host);

/* Calls `pass` for each index below `count`, on up to `threads` threads, and waits for them all.
 * Parts start in the order of their indices. Of the functions above, a pass may call only
 * spw_refuse; if several parts do, the first in order is heard. */
void spw_parallel(spw_host *host, void (*pass)(spw_part part), void *subject, uint32_t count,
                  uint32_t threads);

#endif
