#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/history.h"

static void every_member_of_a_load_is_added(void **state)
{
    (void)state;
    union {
        rank_load load;
        double members[sizeof(rank_load) / sizeof(double)];
    } sum = {0}, part = {0};
    for (size_t index = 0; index < COUNT_OF(part.members); index++)
        part.members[index] = (double)index + 1;
    history_add_load(&sum.load, &part.load);
    history_add_load(&sum.load, &part.load);
    for (size_t index = 0; index < COUNT_OF(part.members); index++)
        assert_int_equal((size_t)sum.members[index], 2 * (index + 1));
}

static void samples_stay_even_and_keep_the_ends_of_attempts(void **state)
{
    (void)state;
    const int total = 5 * MOST_SAMPLES;
    const int restart = 1001;
    run_history history = {0};
    for (int second = 0; second < total; second++)
        history_add_sample(&history,
                           (history_sample){.seconds = second, .attempt = 1 + (second >= restart)});
    assert_int_equal(history.samples.count, MOST_SAMPLES);
    const history_sample *samples = history.samples.at;
    assert_true(samples[0].seconds == 0 && samples[MOST_SAMPLES - 1].seconds == total - 1);
    for (size_t index = 1; index < MOST_SAMPLES; index++) {
        assert_true(samples[index].seconds - samples[index - 1].seconds <= 10);
        if (samples[index].attempt != samples[index - 1].attempt)
            assert_true(samples[index].seconds == restart &&
                        samples[index - 1].seconds == restart - 1);
    }
    history_free(&history);
}

static void checkpoints_go_before_starts(void **state)
{
    (void)state;
    run_history history = {0};
    for (int second = 0; second < 2 * MOST_EVENTS; second++)
        history_add_event(&history,
                          (history_event){.seconds = second,
                                          .kind = second % 4 ? EVENT_CHECKPOINT : EVENT_START});
    size_t starts = 0;
    for (size_t index = 0; index < history.events.count; index++)
        starts += history.events.at[index].kind == EVENT_START;
    assert_int_equal(history.events.count, MOST_EVENTS);
    assert_int_equal(starts, MOST_EVENTS / 2);
    history_free(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_of_a_load_is_added),
        cmocka_unit_test(samples_stay_even_and_keep_the_ends_of_attempts),
        cmocka_unit_test(checkpoints_go_before_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
