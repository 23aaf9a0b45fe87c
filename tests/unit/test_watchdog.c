#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cluster/watchdog.h"

static void it_warns_once_and_then_aborts(void **state)
{
    (void)state;
    watchdog wait = watchdog_start(0);
    for (int quarter = 1; quarter < 40; quarter++)
        assert_int_equal(watchdog_check(&wait, quarter / 4.0, 10),
                         quarter == 4 ? WATCHDOG_WARN : WATCHDOG_QUIET);
    assert_int_equal(watchdog_check(&wait, 10, 0), WATCHDOG_QUIET);
    assert_int_equal(watchdog_check(&wait, 10, 10), WATCHDOG_ABORT);
}

static void time_away_is_not_waiting(void **state)
{
    (void)state;
    watchdog wait = watchdog_start(0);
    assert_int_equal(watchdog_check(&wait, 3600, 10), WATCHDOG_QUIET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_warns_once_and_then_aborts),
        cmocka_unit_test(time_away_is_not_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
