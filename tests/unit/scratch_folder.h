/* A fixture that runs a test in a new, empty working folder, and removes it afterwards. */
#ifndef UNIT_SCRATCH_FOLDER_H
#define UNIT_SCRATCH_FOLDER_H

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "workload/disk.h"

#define IN_SCRATCH_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

static int enter_folder(void **state)
{
    char *folder = alloc_format("%s/spillway-test-XXXXXX", P_tmpdir);
    *state = folder;
    return mkdtemp(folder) == NULL || chdir(folder) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    int failed = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

static inline void write_text(const char *path, const char *text)
{
    assert_true(disk_make_parents(path) && disk_replace(path, text, strlen(text)));
}

static inline void assert_says(const failure *error, const char *words)
{
    if (strstr(error->message, words) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", error->message, words);
}

#endif
