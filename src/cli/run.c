/* `spillway run` and `spillway resume`, which differ only in where the problem comes from. */
#include <string.h>
#include <time.h>

#include "base/path.h"
#include "cli/command.h"
#include "cli/summary.h"

static bool present(const invocation *call, const run_result *result, failure *error)
{
    const manifest *state = &result->state;
    bool json = call->given.json;
    bool presented = result->workload == NULL ||
                     workload_present(result->workload, &state->problem, &state->shape,
                                      &state->outcome, json ? stderr : stdout, error);
    summary_show(state, call->given.run.output, json);
    return presented;
}

static bool execute_and_present(invocation *call, failure *error)
{
    run_result result = {0};
    bool succeeded = run_execute(call->ranks, &call->given.run, &result, error);
    if (succeeded) {
        call->stopped = !result.complete;
        succeeded = cluster_rank(call->ranks) != 0 || present(call, &result, error);
        fflush(stdout);
        succeeded = cluster_agree(call->ranks, succeeded, "the summary", error);
    }
    run_result_free(&result);
    return succeeded;
}

/* Such as queens-20270102-071500.h5, with a further number if a run of this second has that. */
static void name_output(const char *workload_path, char *name)
{
    const char *base = path_last_part(workload_path);
    int shown = (int)LESSER(path_ending(base) - base, SPW_NAME_SIZE);

    char date[sizeof "YYYYMMDD-HHMMSS"] = "";
    time_t now = time(NULL);
    struct tm local;
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &local));

    snprintf(name, PATH_SIZE, "%.*s-%s.h5", shown, base, date);
    for (int number = 2; !store_reserve(name); number++)
        snprintf(name, PATH_SIZE, "%.*s-%s-%d.h5", shown, base, date, number);
}

static bool execute_run(invocation *call, failure *error)
{
    run_options *options = &call->given.run;
    if (options->output != NULL)
        return execute_and_present(call, error);
    if (options->start == START_NEW_OR_CONTINUE)
        return REFUSE(error, "--resume needs -o FILE.h5, the run to continue");

    char name[PATH_SIZE] = "";
    if (cluster_rank(call->ranks) == 0)
        name_output(options->workload.name, name);
    cluster_broadcast(call->ranks, 0, name, sizeof name);
    options->output = name;
    bool succeeded = execute_and_present(call, error);
    options->output = NULL;
    if (cluster_rank(call->ranks) == 0)
        store_unreserve(name);
    return succeeded;
}

static bool execute_resume(invocation *call, failure *error)
{
    run_options *options = &call->given.run;
    if (options->stored_source && options->workload.name != NULL)
        return REFUSE(error, "--workload and --stored-source each name the source; choose one");
    options->start = START_CONTINUE;
    options->output = call->given.operand;
    return execute_and_present(call, error);
}

const command run_command = {
    .name = "run",
    .summary = "run a workload",
    .details = "Runs a workload: a built-in name, a FILE.c, or a module from `spillway build`. "
               "Works alone, under mpirun and under srun, with one GPU a rank. "
               "`spillway run WORKLOAD --help` lists the workload's own options.",
    .syntax = {.operand = "WORKLOAD",
               .has_workload = true,
               .tables = {output_options, problem_options, source_options, device_options,
                          checkpoint_options, json_options, quiet_options}},
    .collective = true,
    .execute = execute_run,
};

static const option resume_options[] = {
    VALUE_OPTION("--workload", "PATH", text_value, run.workload.name,
                 "where the workload's file is now, if it has moved"),
    FLAG_OPTION("--stored-source", run.stored_source,
                "compile and run the source that is kept in the run's file"),
    VALUE_OPTION("--input", "FILE", text_value, run.input,
                 "where the run's input is now, if it has moved"),
    {0}};

const command resume_command = {
    .name = "resume",
    .summary = "continue a run from its last checkpoint",
    .details = "Continues a run from its last checkpoint, on any number of ranks and either back "
               "end. The workload and its options come from the file.",
    .syntax = {.operand = "FILE.h5",
               .tables = {resume_options, device_options, checkpoint_options, json_options,
                          quiet_options}},
    .collective = true,
    .execute = execute_resume,
};
