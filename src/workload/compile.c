#include "workload/compile.h"

#include <string.h>

#include "base/text.h"
#include "workload/compilers.h"
#include "workload/sources.h"

#ifdef __powerpc__
#define THIS_CPU "-mcpu=native"
#else
#define THIS_CPU "-march=native"
#endif

static bool describes_model(const char *line)
{
    static const char *const starts[] = {"model name", "flags", "Features", "CPU part", "cpu\t"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (text_starts_with(line, starts[i]))
            return true;
    }
    return false;
}

uint32_t compile_cpu_architecture(void)
{
    cache_key key = cache_key_start("cpu");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (file == NULL)
        return 0;
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 1) { /* a blank line ends the first processor */
        if (describes_model(line))
            cache_key_add_text(&key, line);
    }
    free(line);
    fclose(file);
    return (uint32_t)(key.low ^ key.high);
}

static bool wants_contraction(const problem *source)
{
    const problem_entry *asked = problem_find(source, ENTRY_CONSTANT, "SPW_CONTRACT");
    return asked != NULL && strcmp(asked->bytes, "0") != 0;
}

static void add_gpu_flags(const problem *source, const step_target *target, bool verbose,
                          text_buffer *flags)
{
    text_add(flags, "--gpu-architecture=sm_%u", target->architecture);
    text_add(flags, " --fmad=%s", wants_contraction(source) ? "true" : "false");
    if (verbose)
        text_add(flags, " --ptxas-options=-v");
}

static void add_cpu_flags(const problem *source, const step_target *target, bool verbose,
                          text_buffer *flags)
{
    text_add(flags, THIS_CPU " %s", target->backend == BACKEND_LANES ? "-O2" : "-O3");
    /* Items are then copied field by field. A load that spans several new stores would stall. */
    text_add(flags, " --param=sra-max-scalarization-size-Ospeed=256");
    text_add(flags, " -ffp-contract=%s", wants_contraction(source) ? "fast" : "off");
    /* This brings what THIS_CPU means into the key: nodes of several kinds can share a cache. */
    text_add(flags, " -DSPW_CPU_MODEL=%u", compile_cpu_architecture());
    if (verbose)
        text_add(flags, " " HOST_COMPILER_WARNINGS);
}

bool compile_step_verbosely(const problem *source, const step_target *target, step_code *code,
                            char **messages, failure *error)
{
    char *prelude = NULL;
    TRY(compile_prelude(source, target, &prelude, error));
    char *text = alloc_format("%s" SOURCES_INCLUDE "#include <scheduler/scheduler.h>\n", prelude);
    bool gpu = target->backend == BACKEND_GPU;
    text_buffer flags = {0};
    (gpu ? add_gpu_flags : add_cpu_flags)(source, target, messages != NULL, &flags);
    unit step = {.source = source,
                 .text = text,
                 .headers = HEADERS_OF_STEP,
                 .compiler = gpu ? &gpu_compiler : &host_compiler,
                 .messages = messages};
    command_add_split(&step.flags, flags.at);
    blob made = {0};
    bool compiled = unit_compile(&step, &made, error);
    *code = (step_code){made.bytes, made.size};
    text_list_free(&step.flags);
    free(flags.at);
    free(text);
    free(prelude);
    return compiled;
}

bool compile_step(const problem *source, const step_target *target, step_code *code, failure *error)
{
    return compile_step_verbosely(source, target, code, NULL, error);
}
