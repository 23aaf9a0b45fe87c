#include "cli/trial.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "workload/compilers.h"
#include "workload/disk.h"

/* Beyond its time limit, a run may need this long to read its instance, compile and commit. */
#define GRACE_SECONDS 300.0

/* A step of a bounded search that takes longer than this is taken for one that never returns. */
#define LEAST_STALL_SECONDS 20.0

/* spw_reduce_real rounds differently for different numbers of lanes. */
#define REAL_TOLERANCE 1e-9

enum {
    SHOWN_BYTES = 3000 /* of a failed run's messages; the rest of a sanitizer's report is a map */
};

/* A preloaded AddressSanitizer starts within the first malloc, and so within some library's
 * constructor. If that is p11-kit's, which HDF5 brings along, the lock of the locale is left broken
 * and the process hangs at its exit. So it is started first, as in a program that links it. */
extern void asan_init(void) __asm__("__asan_init") __attribute__((weak));

static void start_asan(void)
{
    if (asan_init != NULL)
        asan_init();
}

__attribute__((section(".preinit_array"), used)) static void (*const at_start)(void) = start_asan;

/* The path of AddressSanitizer's runtime, or NULL. */
static char *find_asan(void)
{
    command_line command = host_compiler_command();
    command_add(&command, "-print-file-name=libasan.so");
    process_result result = {0};
    char *path = NULL;
    if (process_run(&command, NULL, 0, &result) && result.output.bytes[0] == '/')
        path = alloc_copy(result.output.bytes, strcspn(result.output.bytes, "\n"));
    process_result_free(&result);
    text_list_free(&command);
    return path;
}

bool trial_has_asan(void)
{
    char *path = find_asan();
    bool found = path != NULL;
    free(path);
    return found;
}

static void add_each(command_line *command, const char *option, const word_list *values)
{
    for (size_t i = 0; i < values->count; i++) {
        if (option != NULL)
            command_add(command, option);
        command_add(command, values->at[i]);
    }
}

static command_line run_command_line(const trial *self, const run_options *options,
                                     const char *output)
{
    command_line command = {0};
    const char *start[] = {"/proc/self/exe", "run", options->workload.name, "-o", output};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        command_add(&command, start[i]);
    double seconds = options->time_limit_seconds;
    char *limits = alloc_format("--quiet --keep-parts --device-memory 256M --host-memory 256M "
                                "--time-limit %fs --stall-limit %fs %s",
                                seconds, GREATER(seconds, LEAST_STALL_SECONDS), self->options);
    command_add_split(&command, limits);
    free(limits);
    add_each(&command, "-D", &options->workload.defines);
    add_each(&command, "-I", &options->workload.includes);
    if (options->input != NULL) {
        command_add(&command, "--input");
        command_add(&command, options->input);
    }
    command_add(&command, "--");
    add_each(&command, NULL, &options->words);
    return command;
}

/* Sets `name` to `value` followed by what it is now. */
static void put_before(command_line *settings, const char *name, const char *value,
                       const char *separator)
{
    const char *now = getenv(name);
    char *setting = alloc_format("%s=%s%s%s", name, value, now == NULL ? "" : separator,
                                 now == NULL ? "" : now);
    command_add(settings, setting);
    free(setting);
}

static command_line run_settings(const trial *self)
{
    command_line settings = {0};
    put_before(&settings, "SPILLWAY_CFLAGS", self->flags, " ");
    char *asan = self->needs_asan ? find_asan() : NULL;
    if (asan != NULL) {
        put_before(&settings, "LD_PRELOAD", asan, ":");
        /* MPI leaks, and a workload's host part may. */
        command_add(&settings, "ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:"
                               "protect_shadow_gap=0:print_legend=0");
        command_add(&settings, "UBSAN_OPTIONS=print_stacktrace=1");
    }
    free(asan);
    return settings;
}

static bool judge(const trial *self, const process_result *result, failure *error)
{
    if (result->late)
        return FAIL(error, "the search (%s) did not end; look for an endless loop", self->title);
    if (result->status == STATUS_OK || result->status == STATUS_STOPPED)
        return true;
    const char *messages = result->messages.bytes;
    const char *map = strstr(messages, "Shadow bytes around");
    size_t length = map == NULL ? strlen(messages) : (size_t)(map - messages);
    while (length > 0 && messages[length - 1] == '\n')
        length--;
    const char *own = "spillway: ";
    if (result->status == STATUS_USAGE && text_starts_with(messages, own))
        return REFUSE(error, "%.*s", (int)(length - strlen(own)), messages + strlen(own));
    return FAIL(error, "the search (%s) failed:\n%.*s", self->title,
                (int)LESSER(length, SHOWN_BYTES), messages);
}

static bool run_into(const trial *self, const run_options *options, const char *output,
                     manifest *outcome, failure *error)
{
    command_line command = run_command_line(self, options, output);
    command_line settings = run_settings(self);
    process_result result = {0};
    bool good = false;
    if (!process_run(&command, &settings, options->time_limit_seconds + GRACE_SECONDS, &result))
        error_set(error, STATUS_FAILED, "cannot start a search: %s", strerror(errno));
    else
        good = judge(self, &result, error) && store_load(output, LOAD_FIGURES, outcome, error);
    process_result_free(&result);
    text_list_free(&settings);
    text_list_free(&command);
    return good;
}

bool trial_run(const trial *self, const run_options *options, manifest *outcome, failure *error)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = alloc_format("%s/spillway-check-XXXXXX", temporary ? temporary : P_tmpdir);
    bool good = false;
    if (mkdtemp(folder) == NULL) {
        error_set(error, STATUS_FAILED, "cannot make %s: %s; set TMPDIR", folder, strerror(errno));
    } else {
        char *output = alloc_format("%s/run.h5", folder);
        good = run_into(self, options, output, outcome, error);
        disk_remove_folder(folder);
        free(output);
    }
    free(folder);
    return good;
}

/* Each of these describes the first difference, or leaves `found` empty. */

static void compare_integers(const char *what, int128 one, int128 other, text_buffer *found)
{
    if (one != other && found->count == 0)
        text_add(found, "%s is %s, and then %s", what, units_decimal(one).text,
                 units_decimal(other).text);
}

static void compare_total(const totals *one, const totals *other, const named_total *total,
                          text_buffer *found)
{
    if (total->kind == SPW_REAL_SUM) {
        double a = totals_real(one, total);
        double b = totals_real(other, total);
        if (fabs(a - b) > REAL_TOLERANCE * fmin(fabs(a), fabs(b)) && found->count == 0)
            text_add(found, "the total %s is %.17g, and then %.17g", total->name, a, b);
        return;
    }
    for (uint32_t bin = 0; bin < GREATER(total->bins, 1); bin++) {
        char *what = total->bins == 0 ? alloc_format("the total %s", total->name)
                                      : alloc_format("bin %u of %s", bin, total->name);
        compare_integers(what, totals_integer(one, total, bin), totals_integer(other, total, bin),
                         found);
        free(what);
    }
}

static void compare_outcomes(const manifest *one, const manifest *other, text_buffer *found)
{
    const run_figures *a = &one->outcome.figures;
    const run_figures *b = &other->outcome.figures;
    const problem_goal *goal = &one->problem.settings.goal;
    compare_integers("the number of results", a->results, b->results, found);
    /* How much an optimisation prunes, and which of equal results it keeps, is a matter of luck. */
    if (goal->sense != 0 && goal->keep != SPW_FIRST_HIT)
        compare_integers("the best", (int128)goal->sense * a->best, (int128)goal->sense * b->best,
                         found);
    const totals *counted = &one->outcome.totals;
    const totals *recounted = &other->outcome.totals;
    compare_integers("the size of the totals", counted->cell_count, recounted->cell_count, found);
    for (uint32_t i = 0; goal->sense == 0 && found->count == 0 && i < counted->count; i++)
        compare_total(counted, recounted, &counted->named[i], found);
    if (goal->keep == SPW_ALL_BEST && a->digest != b->digest && found->count == 0)
        text_add(found, "the %" PRIu64 " results hold other values", a->results);
}

bool trial_compare(const trial *first, const manifest *expected, const trial *other,
                   const manifest *found, failure *error)
{
    text_buffer difference = {0};
    compare_outcomes(expected, found, &difference);
    bool same = difference.count == 0;
    if (!same)
        error_set(error, STATUS_FAILED,
                  "the answer changes between two searches (%s; %s): %s\nhint: %s", first->title,
                  other->title, difference.at, other->suspects);
    free(difference.at);
    return same;
}
