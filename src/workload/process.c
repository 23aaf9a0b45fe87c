#include "workload/process.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define LOOK_SECONDS 0.01

enum {
    SIGNALLED = 128, /* as in the shell */
    /* Of each stream, the end is kept: a step that prints can write without limit. */
    MOST_KEPT_BYTES = 1 << 24
};

void command_add(command_line *self, const char *word)
{
    LIST_ADD(*self, alloc_format("%s", word));
    LIST_ADD(*self, NULL);
    self->count--;
}

void command_add_split(command_line *self, const char *text)
{
    char *word = alloc_zeroed(strlen(text) + 1, 1);
    while (*(text += strspn(text, " \t\n\r\f\v")) != 0) {
        size_t length = 0;
        for (char quote = 0; *text != 0 && (quote != 0 || !isspace((unsigned char)*text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (quote == 0 && (*text == '"' || *text == '\''))
                quote = *text;
            else
                word[length++] = *text;
        }
        word[length] = 0;
        command_add(self, word);
    }
    free(word);
}

void command_add_to_key(const command_line *self, cache_key *key)
{
    for (size_t i = 0; i < self->count; i++)
        cache_key_add_text(key, self->at[i]);
}

static bool is_set_in(const command_line *settings, const char *variable)
{
    size_t length = strcspn(variable, "=") + 1;
    for (size_t i = 0; i < settings->count; i++) {
        if (strncmp(settings->at[i], variable, length) == 0)
            return true;
    }
    return false;
}

static command_line environment_with(const command_line *settings)
{
    command_line environment = {0};
    for (size_t i = 0; settings != NULL && i < settings->count; i++)
        command_add(&environment, settings->at[i]);
    for (char **variable = environ; *variable != NULL; variable++) {
        if (settings == NULL || !is_set_in(settings, *variable))
            command_add(&environment, *variable);
    }
    return environment;
}

/* A terminal and Slurm signal the children too. A run that catches the signal needs its compiler
 * to finish, so that it has something to commit. */
static sigset_t caught_requests_to_stop(void)
{
    const int requests[] = {SIGINT, SIGTERM, SIGUSR1};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct sigaction action;
        if (sigaction(requests[i], NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            sigaddset(&caught, requests[i]);
    }
    return caught;
}

static bool start(const command_line *command, const command_line *settings, int output,
                  int messages, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    command_line environment = environment_with(settings);
    sigset_t blocked = caught_requests_to_stop();
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int cause =
        posix_spawnp(child, command->at[0], &actions, &attributes, command->at, environment.at);
    posix_spawnattr_destroy(&attributes);
    text_list_free(&environment);
    posix_spawn_file_actions_destroy(&actions);
    errno = cause;
    return cause == 0;
}

static bool finish(pid_t child, double seconds, process_result *result)
{
    double deadline = clock_now() + seconds;
    int status = 0;
    for (;;) {
        pid_t ended = waitpid(child, &status, seconds > 0 && !result->late ? WNOHANG : 0);
        if (ended == child)
            break;
        TRY(ended == 0 || errno == EINTR);
        if (seconds > 0 && clock_now() > deadline)
            result->late = kill(child, SIGKILL) == 0;
        clock_sleep(LOOK_SECONDS);
    }
    result->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    return true;
}

static blob collect(int descriptor)
{
    if (descriptor < 0)
        return (blob){alloc_zeroed(1, 1), 0};
    off_t end = lseek(descriptor, 0, SEEK_END);
    off_t size = LESSER(GREATER(end, 0), MOST_KEPT_BYTES);
    char *bytes = alloc_zeroed((size_t)size + 1, 1);
    ssize_t got = pread(descriptor, bytes, (size_t)size, end - size);
    close(descriptor);
    return (blob){bytes, (size_t)GREATER(got, 0)};
}

bool process_run(const command_line *command, const command_line *settings, double seconds,
                 process_result *result)
{
    *result = (process_result){0};
    int output = memfd_create("output", MFD_CLOEXEC);
    int messages = memfd_create("messages", MFD_CLOEXEC);
    pid_t child = 0;
    bool ran = output >= 0 && messages >= 0 && start(command, settings, output, messages, &child) &&
               finish(child, seconds, result);
    int cause = errno;
    result->output = collect(output);
    result->messages = collect(messages);
    if (!ran)
        process_result_free(result);
    errno = cause;
    return ran;
}

void process_result_free(process_result *self)
{
    free(self->output.bytes);
    free(self->messages.bytes);
    *self = (process_result){0};
}

char *process_find(const char *program)
{
    if (strchr(program, '/') != NULL)
        return alloc_format("%s", program);
    for (const char *folder = getenv("PATH"); folder != NULL && *folder != 0;) {
        int length = (int)strcspn(folder, ":");
        char *path = alloc_format("%.*s/%s", length, folder, program);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
        folder += length + (folder[length] == ':');
    }
    return NULL;
}
