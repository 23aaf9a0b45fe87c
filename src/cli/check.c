#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/summary.h"
#include "cli/trial.h"
#include "config.h"
#include "workload/compile.h"

/* Long enough for some millions of steps under sanitizers. */
#define USUAL_SECONDS 5.0

enum {
    USUAL_ARCHITECTURE = 90,
    /* The assembler spills a few words by choice, when that lets more warps run. */
    HARMLESS_SPILL_BYTES = 64
};

#define UBSAN "-fsanitize=undefined -fno-sanitize-recover=all"

/* The first sets the answer that the others must give. Pointers are looked for without
 * AddressSanitizer, under which nearly any number is a mapped address. */
static const trial trials[] = {
    {.title = "depth first, under sanitizers",
     .options = "--backend cpu --threads 1 --order depth",
     .flags = "-O1 -fno-omit-frame-pointer -fsanitize=address " UBSAN,
     .needs_asan = true},
    {.title = "breadth first, on 2 threads",
     .options = "--backend cpu --threads 2 --order breadth",
     .flags = "-O1 -DSPW_CHECKING",
     .suspects = "the answer depends on the order of the steps. A step must use nothing but its "
                 "item and the data: look for static variables, and for variables or scratch that "
                 "are read before they are set"},
    {.title = "depth first, on 32 emulated lanes",
     .options = "--backend lanes --threads 1 --order depth",
     .flags = "-O1",
     .suspects = "the answer depends on the width. In a wide step, look for a missing spw_barrier, "
                 "a loop that does not stride by spw_lanes, or a total that every lane adds to"},
};

static void report(const char *stage, const char *verdict, const char *messages)
{
    printf("%-36s %s\n", stage, verdict);
    if (messages != NULL && messages[0] != 0)
        puts(messages);
    fflush(stdout);
}

static bool is_complete(const manifest *run)
{
    return run->outcome.figures.state == RUN_COMPLETE;
}

static bool search(const trial *kind, const run_options *options, manifest *outcome, failure *error)
{
    trial chosen = *kind;
    if (kind->needs_asan && !trial_has_asan()) {
        report("sanitizers", "skipped: the C compiler has no libasan.so; install it, or use GCC",
               NULL);
        chosen = (trial){.title = "depth first", .options = kind->options, .flags = "-O1"};
    }
    TRY(trial_run(&chosen, options, outcome, error));
    const run_figures *figures = &outcome->outcome.figures;
    if (!is_complete(outcome) && figures->search_seconds < options->time_limit_seconds / 2) {
        /* Compiling used up the time. Now the code is in the cache. */
        manifest_free(outcome);
        TRY(trial_run(&chosen, options, outcome, error));
    }
    char *verdict = alloc_format("%s after %s steps", is_complete(outcome) ? "finished" : "stopped",
                                 units_decimal(figures->counts.stepped).text);
    report(chosen.title, verdict, NULL);
    free(verdict);
    return true;
}

#ifdef HAVE_CUDA

/* The number before `words` in ptxas's lines on the search kernel. */
static unsigned long figure_before(const char *messages, const char *words)
{
    const char *kernel = strstr(messages, "Function properties for spw_work");
    const char *found = kernel == NULL ? NULL : strstr(kernel, words);
    if (found == NULL)
        return 0;
    while (found[-1] != ' ')
        found--;
    return strtoul(found, NULL, 10);
}

static void drop_statistics(char *messages)
{
    char *kept = messages;
    for (const char *line = messages; *line != 0;) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        if (!text_starts_with(line, "ptxas") &&
            memmem(line, length, " bytes spill ", strlen(" bytes spill ")) == NULL)
            kept = (char *)memmove(kept, line, length) + length;
        line += length;
    }
    kept[kept > messages && kept[-1] == '\n' ? -1 : 0] = 0;
}

static void report_gpu(const char *stage, char *messages)
{
    unsigned long spilled = figure_before(messages, " bytes spill stores");
    unsigned long local = figure_before(messages, " bytes stack frame");
    char *verdict = alloc_format("compiles: %lu registers, %lu bytes spilled, %lu of local memory",
                                 figure_before(messages, " registers"), spilled, local);
    drop_statistics(messages);
    report(stage, verdict, messages);
    if (spilled > HARMLESS_SPILL_BYTES)
        puts("hint: spills cost speed; try a smaller item, or run with --tuning registers=N");
    free(verdict);
}

static bool compile_for_gpu(const problem *instance, const arguments *given, failure *error)
{
    step_target target = {.backend = BACKEND_GPU,
                          .architecture = given->sm == 0 ? USUAL_ARCHITECTURE : given->sm};
    step_code code = {0};
    char *messages = NULL;
    bool compiled = compile_step_verbosely(instance, &target, &code, &messages, error);
    char *stage = alloc_format("step, for the GPU (sm_%u)", target.architecture);
    if (compiled)
        report_gpu(stage, messages);
    free(stage);
    free(messages);
    free(code.bytes);
    return compiled;
}

#else

static bool compile_for_gpu(const problem *instance, const arguments *given, failure *error)
{
    (void)instance;
    (void)given;
    (void)error;
    report("step, for the GPU", "skipped: this Spillway was built without CUDA", NULL);
    return true;
}

#endif

static bool compile_for_cpu(const problem *instance, failure *error)
{
    step_target target = {.backend = BACKEND_CPU, .architecture = compile_cpu_architecture()};
    step_code code = {0};
    char *messages = NULL;
    bool compiled = compile_step_verbosely(instance, &target, &code, &messages, error);
    if (compiled)
        report("step, for the CPU", "compiles", messages);
    free(messages);
    free(code.bytes);
    return compiled;
}

static bool compare_searches(const run_options *options, const manifest *first, failure *error)
{
    bool compared = is_complete(first);
    for (size_t i = 1; i < COUNT_OF(trials); i++) {
        manifest other = {0};
        bool good = search(&trials[i], options, &other, error);
        if (good && is_complete(first) && is_complete(&other))
            good = trial_compare(&trials[0], first, &trials[i], &other, error);
        else
            compared = false;
        manifest_free(&other);
        TRY(good);
    }
    report("answers",
           compared ? "agree"
                    : "not all compared; give the workload a smaller instance, or a longer "
                      "--time-limit",
           NULL);
    return true;
}

static void warn_of_taken_options(const workload *subject)
{
    for (const spw_option *own = workload_options(subject); own->type != SPW_OPTION_END; own++) {
        const char *words[] = {workload_name(subject), own->name};
        arguments parsed = {0};
        failure ignored;
        if (!arguments_parse(&run_command.syntax, words, COUNT_OF(words), &parsed, &ignored) ||
            parsed.run.words.count == 0)
            printf("hint: `spillway run` takes %s for an option of its own; rename yours\n",
                   own->name);
        arguments_free(&parsed);
    }
}

static void warn_of_lost_bound(const manifest *run)
{
    int64_t best = 0;
    if (run->problem.settings.goal.sense != 0 && is_complete(run) && !summary_best(run, &best))
        puts("hint: no result beat the bound. If one should, see that spw_bound is compared as an "
             "int64_t:\nit starts far outside an int, and negative for a maximum");
}

/* The host part runs in a child, under sanitizers, before it is trusted in this process. */
static bool check_opened(const workload *subject, const arguments *given, failure *error)
{
    problem instance = {0};
    manifest first = {0};
    bool good = workload_parse(subject, &given->run.words, &instance, error) &&
                search(&trials[0], &given->run, &first, error) &&
                workload_setup(subject, &instance, &(double){0}, error) &&
                compile_for_cpu(&instance, error) && compile_for_gpu(&instance, given, error) &&
                compare_searches(&given->run, &first, error);
    if (good)
        warn_of_lost_bound(&first);
    manifest_free(&first);
    problem_free(&instance);
    return good;
}

static bool check(invocation *call, failure *error)
{
    run_options *options = &call->given.run;
    if (options->time_limit_seconds == 0)
        options->time_limit_seconds = USUAL_SECONDS;
    workload *subject = NULL;
    char *messages = NULL;
    bool good = workload_open_verbosely(&options->workload, &subject, &messages, error);
    if (good) {
        report("host part", "compiles", messages);
        warn_of_taken_options(subject);
        good = check_opened(subject, &call->given, error);
    }
    free(messages);
    workload_close(subject);
    return good;
}

static const option check_options[] = {
    VALUE_OPTION("--time-limit", "TIME", time_value, run.time_limit_seconds,
                 "for each of the three searches (default 5s)"),
    VALUE_OPTION("--sm", "N", count_value, sm,
                 "the GPU architecture to compile for (default 90, an H100)"),
    {0},
};

const command check_command = {
    .name = "check",
    .summary = "look for mistakes in a workload; needs no GPU",
    .details = "Compiles the workload for the CPU and the GPU, and gives its registers and spills. "
               "Then searches for a few seconds in three ways, to catch memory errors, pointers in "
               "items, undeclared pushes, and answers that depend on order or width. Give it the "
               "options of an instance small enough to finish.",
    .syntax = {.operand = "FILE.c",
               .has_workload = true,
               .tables = {check_options, problem_options, source_options}},
    .execute = check,
};
