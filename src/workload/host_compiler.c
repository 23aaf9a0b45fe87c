#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "workload/compilers.h"

/* -Bsymbolic keeps a workload's own functions from being taken for the program's. */
#define FLAGS                                                                                      \
    "-std=gnu11 -g -fPIC -shared -Wl,-Bsymbolic -fno-semantic-interposition "                      \
    "-fno-strict-aliasing -fno-math-errno -Werror=implicit-function-declaration "                  \
    "-Werror=incompatible-pointer-types -Werror=int-conversion -Werror=return-type "               \
    "-Werror=format"

command_line host_compiler_command(void)
{
    command_line command = {0};
    const char *chosen = getenv("SPILLWAY_CC");
    command_add_split(&command, chosen == NULL ? "" : chosen);
    if (command.count == 0)
        command_add(&command, "cc");
    return command;
}

static const char *user_flags(void)
{
    const char *flags = getenv("SPILLWAY_CFLAGS");
    return flags == NULL ? "" : flags;
}

/* Asking the compiler for its version would cost more than all the rest of a warm start. Each word
 * is looked up, for commands such as "ccache gcc". */
static void add_to_key(cache_key *key)
{
    command_line command = host_compiler_command();
    command_add_to_key(&command, key);
    for (size_t i = 0; i < command.count; i++) {
        char *path = process_find(command.at[i]);
        if (path != NULL)
            cache_key_add_file(key, path);
        free(path);
    }
    text_list_free(&command);
    cache_key_add_text(key, FLAGS);
    cache_key_add_text(key, user_flags());
}

static command_line full_command(const unit_files *files, const char *output)
{
    command_line command = host_compiler_command();
    command_add_split(&command, FLAGS);
    for (size_t i = 0; i < files->flags->count; i++)
        command_add(&command, files->flags->at[i]);
    const char *words[] = {"-isystem", files->headers, "-o", output, files->path};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        command_add(&command, words[i]);
    command_add_split(&command, user_flags());
    command_add(&command, "-lm");
    return command;
}

static bool run_compiler(const command_line *command, const char *output, blob *code,
                         char **messages, failure *error)
{
    /* A sanitizer or profiler that is preloaded into a run would slow the compiler severalfold. */
    char no_preload[] = "LD_PRELOAD=";
    const command_line settings = {.at = (char *[]){no_preload}, .count = 1};
    process_result result;
    if (!process_run(command, &settings, 0, &result))
        return FAIL(error,
                    "cannot start the C compiler %s: %s; install one or name it in SPILLWAY_CC. "
                    "On a GPU, built-ins and modules from `spillway build` need none",
                    command->at[0], strerror(errno));
    bool ended = true;
    if (result.status > 1)
        ended = FAIL(error, "the C compiler %s ended with status %d\n%s", command->at[0],
                     result.status, result.messages.bytes);
    else if (result.status == 0 && !disk_read(output, code))
        ended = FAIL(error, "cannot read %s: %s", output, strerror(errno));
    else
        *messages = alloc_format("%s", result.messages.bytes);
    process_result_free(&result);
    return ended;
}

static bool compile(const unit_files *files, blob *code, char **messages, failure *error)
{
    char *output = alloc_format("%s.XXXXXX", files->path);
    int descriptor = mkstemp(output);
    bool ended = false;
    if (descriptor < 0) {
        error_set(error, STATUS_FAILED, "cannot write %s: %s", output, strerror(errno));
    } else {
        close(descriptor);
        command_line command = full_command(files, output);
        ended = run_compiler(&command, output, code, messages, error);
        text_list_free(&command);
        unlink(output);
    }
    free(output);
    return ended;
}

const unit_compiler host_compiler = {"", add_to_key, compile};
