#include "base/log.h"
#include "base/path.h"
#include "cli/command.h"
#include "workload/module.h"

static bool save(const workload *built, const char *path, failure *error)
{
    if (!path_ends_with(path, MODULE_ENDING))
        return REFUSE(error, "-o %s: a module's name ends in " MODULE_ENDING, path);
    TRY(workload_save(built, path, error));
    log_note("wrote %s; `spillway run %s` needs no compiler on a GPU", path, path);
    return true;
}

static bool build(invocation *call, failure *error)
{
    run_options *options = &call->given.run;
    options->workload.name = call->given.operand;
    workload *built = NULL;
    TRY(workload_open(&options->workload, &built, error));
    char *usual_path = alloc_format("%s" MODULE_ENDING, workload_name(built));
    bool saved = save(built, options->output == NULL ? usual_path : options->output, error);
    free(usual_path);
    workload_close(built);
    return saved;
}

static const option build_options[] = {
    VALUE_OPTION("-o", "FILE.so", text_value, run.output,
                 "the module; default: the workload's name, in the working folder"),
    {0},
};

const command build_command = {
    .name = "build",
    .summary = "make a module of a workload, for nodes with no compiler",
    .details = "The module holds the compiled host part, and the source with its local includes "
               "and -D. Run it as you would FILE.c. The step is compiled when the run starts: for "
               "a GPU by NVRTC, and for the CPU by the C compiler.",
    .syntax = {.operand = "FILE.c", .tables = {build_options, source_options, quiet_options}},
    .execute = build,
};
