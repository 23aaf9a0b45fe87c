/* Who may write a run, and which of its files stay. */
#include "store_fixture.h"

#include <signal.h>
#include <sys/wait.h>

static void two_commits_are_retained(void **context)
{
    fixture *run = *context;
    OK(claim(run, CLAIM_NEW));
    store *other = store_join(run->path, run->ticket, 1);
    OK(store_prepare(other, &run->state.shape, NULL, &run->error));
    store_part unlisted = write_items(run, other, 5, false);
    store_part snapshots[5];
    for (size_t i = 0; i < COUNT_OF(snapshots); i++) {
        snapshots[i] = set_pending(run, 10);
        OK(store_seal_results(run->store, &run->state.parts, &run->error));
        store_drop_items(run->store, &snapshots[i]);
        OK(commit(run));
    }
    for (size_t i = 0; i < COUNT_OF(snapshots); i++)
        assert_int_equal(has_part(run, snapshots[i].name), i >= 3);
    assert_true(has_part(run, unlisted.name));
    store_close(other);
    close_store(run);
    assert_int_equal(count_files(run->parts, ""), 3);
}

static void damage_falls_back_once(void **context)
{
    fixture *run = *context;
    OK(claim(run, CLAIM_NEW));
    store_part older = set_pending(run, 10);
    OK(commit(run));
    store_part newer = set_pending(run, 20);
    OK(commit(run));
    assert_int_equal(unlink(path_in(run->parts, newer.name).text), 0);
    OK(claim(run, CLAIM_CONTINUE));
    assert_int_equal(run->state.parts.at[0].end, 10);

    set_pending(run, 30);
    OK(commit(run));
    assert_int_equal(truncate(run->path, 0), 0);
    OK(claim(run, CLAIM_CONTINUE));
    assert_int_equal(run->state.parts.at[0].end, 10);

    flip(path_in(run->parts, older.name).text, 0);
    FAILS(claim(run, CLAIM_CONTINUE), "run.h5: not a Spillway run, or damaged");
    assert_true(has_part(run, older.name));
}

static void replaced_run_stands_until_the_first_commit(void **context)
{
    fixture *run = *context;
    OK(claim(run, CLAIM_NEW));
    store_part old = set_pending(run, 10);
    OK(commit(run));
    OK(commit(run));
    FAILS(claim(run, CLAIM_NEW), "exists already");
    OK(claim(run, CLAIM_REPLACE));
    store_part abandoned = set_pending(run, 20);
    close_store(run);
    assert_false(has_part(run, abandoned.name));
    OK(verify(run, run->path));

    OK(claim(run, CLAIM_REPLACE));
    set_pending(run, 20);
    OK(commit(run));
    assert_false(has_part(run, old.name));
    assert_false(has_part(run, "previous.h5"));
    OK(verify(run, run->path));
}

static void run_without_a_commit_leaves_nothing(void **context)
{
    fixture *run = *context;
    FAILS(claim(run, CLAIM_CONTINUE), "No such file");
    OK(claim(run, CLAIM_NEW));
    add_results(run, run->store, 0, 10);
    set_pending(run, 10);
    close_store(run);
    assert_int_equal(count_files(run->root, ""), 0);
}

static void live_run_is_seen_and_not_claimed(void **context)
{
    fixture *run = *context;
    OK(claim(run, CLAIM_NEW));
    OK(commit(run));
    store_publish(run->store, &(run_figures){.results = 7});
    store *second = NULL;
    store_ticket ticket;
    FAILS(store_claim(run->path, CLAIM_REPLACE, &second, &ticket, NULL, &run->error), "live run");
    run_figures figures = {0};
    assert_true(store_is_live(run->path, &figures));
    assert_int_equal(figures.results, 7);
    assert_false(store_stop_requested(run->store));
    OK(store_request_stop(run->path, &run->error));
    assert_true(store_stop_requested(run->store));
    close_store(run);
    assert_false(store_is_live(run->path, &figures));
    FAILS(store_request_stop(run->path, &run->error), "no run");
    OK(claim(run, CLAIM_CONTINUE));
    assert_false(store_stop_requested(run->store));
    assert_int_equal(run->ticket.attempt, 2);
}

/* A child that commits, writes more, and then raises `signal_number`. If it is continued, it exits
 * with 0 once its next commit has been refused. */
static pid_t start_writer(fixture *run, int signal_number)
{
    pid_t child = fork();
    if (child == 0) {
        OK(claim(run, CLAIM_NEW));
        OK(store_prepare(run->store, &run->state.shape, path_in(run->root, "spill").text,
                         &run->error));
        set_pending(run, 10);
        OK(commit(run));
        set_pending(run, 20);
        write_items(run, run->store, 5, true);
        raise(signal_number);
        bool refused = store_stop_requested(run->store) && !commit(run);
        close_store(run);
        _exit(refused && strstr(run->error.message, "taken this run over") != NULL ? 0 : 1);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    assert_false(WIFEXITED(status));
    return child;
}

static void dead_attempt_is_cleared_away(void **context)
{
    fixture *run = *context;
    start_writer(run, SIGKILL);
    assert_int_equal(count_files(run->parts, "items-"), 2);
    OK(claim(run, CLAIM_CONTINUE));
    assert_int_equal(count_files(run->parts, "items-"), 1);
    long_text spill = path_in(run->root, "spill");
    OK(store_prepare(run->store, &run->state.shape, spill.text, &run->error));
    close_store(run);
    assert_int_equal(count_files(spill.text, ""), 0);
}

/* The frozen writer wakes to find another run's attempt under the name that its own had. */
static void frozen_attempt_does_no_harm(void **context)
{
    fixture *run = *context;
    pid_t frozen = start_writer(run, SIGSTOP);
    OK(claim(run, CLAIM_CONTINUE));
    finish(run, 1);
    OK(claim(run, CLAIM_REPLACE));
    run->state.merged = false;
    set_pending(run, 30);
    OK(commit(run));

    int status = 1;
    kill(frozen, SIGCONT);
    assert_int_equal(waitpid(frozen, &status, 0), frozen);
    assert_int_equal(status, 0);
    OK(commit(run));
    OK(claim(run, CLAIM_CONTINUE));
    assert_int_equal(run->state.parts.at[0].end, 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(two_commits_are_retained),
        STORE_TEST(damage_falls_back_once),
        STORE_TEST(replaced_run_stands_until_the_first_commit),
        STORE_TEST(run_without_a_commit_leaves_nothing),
        STORE_TEST(live_run_is_seen_and_not_claimed),
        STORE_TEST(dead_attempt_is_cleared_away),
        STORE_TEST(frozen_attempt_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
