#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/log.h"
#include "cli/command.h"
#include "config.h"

// clang-format off
const command *const all_commands[] = {
    &run_command,
    &resume_command,
    &batch_command,
    &estimate_command,
    &tune_command,
    &new_command,
    &check_command,
    &build_command,
    &list_command,
    &devices_command,
    &stop_command,
    &status_command,
    &verify_command,
    &export_command,
    &report_command,
    &help_command,
    NULL,
};
// clang-format on

bool command_find(const char *name, const command **found, failure *error)
{
    for (const command *const *known = all_commands; *known != NULL; known++)
        if (strcmp((*known)->name, name) == 0) {
            *found = *known;
            return true;
        }
    return REFUSE(error, "unknown command \"%s\"; `spillway help` lists them", name);
}

/* `words` are those after the program's name. */
static bool choose(const char *const *words, size_t count, const command **chosen, failure *error)
{
    if (count == 0)
        return REFUSE(error, "a command is missing; `spillway help` lists them");
    if (strcmp(words[0], batch_worker_command.name) == 0) {
        *chosen = &batch_worker_command;
        return true;
    }
    bool asks_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0;
    return command_find(asks_help ? "help" : words[0], chosen, error);
}

static bool is_spokesman(const invocation *call)
{
    return call->ranks == NULL || cluster_rank(call->ranks) == 0;
}

static bool dispatch(const char *const *words, size_t count, invocation *call, failure *error)
{
    if (count == 1 && strcmp(words[0], "--version") == 0) {
        puts("spillway " PACKAGE_VERSION);
        return true;
    }
    const command *chosen = NULL;
    bool known = choose(words, count, &chosen, error);
    bool understood =
        known && arguments_parse(&chosen->syntax, words + 1, count - 1, &call->given, error);
    log_set_quiet(call->given.quiet);
    /* Ranks meet even over a wrong command line, so that only one of them complains. */
    if (!known || chosen->collective) {
        run_catch_signals();
        TRY(cluster_open(&call->ranks, error));
    }
    TRY(understood);
    call->words = words + 1;
    call->word_count = count - 1;
    if (call->given.help)
        return !is_spokesman(call) || help_print(chosen, &call->given, error);
    return chosen->execute(call, error);
}

static bool flush_output(failure *error)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(error, "cannot write to stdout: %s", strerror(errno));
    return true;
}

int main(int argc, char **argv)
{
    /* A write past `ulimit -f` then fails with a message, as one to a full disk does. */
    signal(SIGXFSZ, SIG_IGN);

    const char *const *words = (const char *const *)argv;
    char *line = arguments_quote(words, (size_t)argc);
    invocation call = {.given.run.command = line};
    failure error = {0};
    bool succeeded = dispatch(words + 1, (size_t)argc - 1, &call, &error) && flush_output(&error);

    /* mpirun kills all ranks once one has left with a status, so all is said before MPI ends. */
    if (!succeeded && is_spokesman(&call)) {
        fflush(stdout);
        log_warning("%s", error.message);
    }
    cluster_close(call.ranks);
    arguments_free(&call.given);
    free(line);
    if (!succeeded)
        return (int)error.status;
    return call.stopped ? STATUS_STOPPED : STATUS_OK;
}
