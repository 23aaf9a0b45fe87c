#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>
#include <string.h>

#include "cluster/launcher.h"

#define SET(name, value) assert_int_equal(setenv(name, value, 1), 0)

static int clear_environment(void **state)
{
    (void)state;
    return clearenv();
}

static bool needs_mpi(void)
{
    failure error = {0};
    bool needs = false;
    assert_true(launcher_detect(&needs, &error));
    return needs;
}

static void a_command_in_a_batch_script_is_alone(void **state)
{
    (void)state;
    assert_false(needs_mpi());
    SET("SLURM_NTASKS", "8");
    SET("SLURM_PROCID", "0");
    assert_false(needs_mpi());
}

static void mpirun_outranks_the_step_of_its_daemons(void **state)
{
    (void)state;
    SET("SLURM_STEP_NUM_TASKS", "3");
    SET("OMPI_COMM_WORLD_SIZE", "1");
    assert_false(needs_mpi());
    SET("SLURM_STEP_NUM_TASKS", "1");
    SET("OMPI_COMM_WORLD_SIZE", "2");
    assert_true(needs_mpi());
}

static void srun_needs_a_way_to_connect_its_tasks(void **state)
{
    (void)state;
    failure error = {0};
    bool needs = false;
    SET("SLURM_STEP_NUM_TASKS", "1");
    assert_false(needs_mpi());
    SET("SLURM_STEP_NUM_TASKS", "4");
    assert_false(launcher_detect(&needs, &error));
    assert_int_equal(error.status, STATUS_USAGE);
    assert_non_null(strstr(error.message, "--mpi=pmix"));
    SET("PMIX_RANK", "0");
    assert_true(needs_mpi());
}

static void tasks_that_mpi_left_unconnected_are_refused(void **state)
{
    (void)state;
    failure error = {0};
    SET("PMI_SIZE", "4");
    SET("PMI_RANK", "1");
    assert_true(needs_mpi());
    assert_true(launcher_check_size(4, &error));
    assert_false(launcher_check_size(1, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_command_in_a_batch_script_is_alone, clear_environment),
        cmocka_unit_test_setup(mpirun_outranks_the_step_of_its_daemons, clear_environment),
        cmocka_unit_test_setup(srun_needs_a_way_to_connect_its_tasks, clear_environment),
        cmocka_unit_test_setup(tasks_that_mpi_left_unconnected_are_refused, clear_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
