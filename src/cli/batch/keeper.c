#include "cli/batch/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload/process.h"

/* Returns an errno, or 0. What a step prints must not get among the batch's lines on stdout. */
static int spawn_worker(const invocation *call, int socket, pid_t *process)
{
    command_line words = {0};
    command_add(&words, program_invocation_name);
    command_add(&words, batch_worker_command.name);
    for (size_t i = 0; i < call->word_count; i++)
        command_add(&words, call->words[i]);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, WORKER_SOCKET);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int cause = posix_spawn(process, "/proc/self/exe", &actions, &attributes, words.at, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    text_list_free(&words);
    return cause;
}

static bool start_worker(keeper *self, failure *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, "cannot start a process for the run: %s", strerror(errno));
    int cause = spawn_worker(self->call, ends[1], &self->process);
    close(ends[1]);
    if (cause != 0) {
        close(ends[0]);
        return FAIL(error, "cannot start a process for the run: %s", strerror(cause));
    }
    self->socket = ends[0];
    bool told = socket_send(self->socket, &self->terms, sizeof self->terms);
    self->terms.quiet = true; /* the first worker has printed the map */
    return told;
}

void keeper_order(keeper *self, const letter *order)
{
    bool sent = self->trouble.status == STATUS_OK &&
                (self->process != 0 || start_worker(self, &self->trouble)) &&
                letter_send(self->socket, order);
    (void)sent; /* keeper_collect finds the cause */
}

void keeper_stop(keeper *self)
{
    if (self->process != 0)
        kill(self->process, SIGUSR1);
}

/* Returns the status, as waitpid gives it. */
static int reap(keeper *self)
{
    close(self->socket);
    int status = 0;
    while (waitpid(self->process, &status, 0) < 0 && errno == EINTR)
        continue;
    self->process = 0;
    return status;
}

static void lose_worker(keeper *self)
{
    kill(self->process, SIGKILL);
    int status = reap(self);
    if (WIFEXITED(status))
        error_set(&self->trouble, STATUS_FAILED,
                  "the run ended its process, with status %d; try it with `spillway run`",
                  WEXITSTATUS(status));
    else
        error_set(&self->trouble, STATUS_FAILED,
                  "the run's process died: %s; `spillway check` can find a fault in the workload",
                  strsignal(WTERMSIG(status)));
}

void keeper_collect(keeper *self, double seconds, mailbag *news)
{
    struct pollfd worker = {.fd = self->process != 0 ? self->socket : -1, .events = POLLIN};
    for (int wait = (int)(seconds * 1000); poll(&worker, 1, wait) > 0; wait = 0) {
        /* Only after a refusal can the worker's memory and its device still be trusted. */
        const letter *heard = NULL;
        if (!letter_receive(self->socket, news, &heard) || heard->status == STATUS_FAILED) {
            lose_worker(self);
            break;
        }
    }
    if (self->trouble.status == STATUS_OK)
        return;
    letter lost = {.kind = NEWS_WORKER_LOST,
                   .rank = cluster_rank(self->call->ranks),
                   .status = self->trouble.status};
    mailbag_add(news, lost, self->trouble.message, strlen(self->trouble.message));
    self->trouble.status = STATUS_OK;
}

void keeper_end(keeper *self)
{
    if (self->process != 0)
        reap(self);
}
