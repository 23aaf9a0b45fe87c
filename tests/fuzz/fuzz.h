/* A fuzz target runs a built-in workload's spw_setup on files that libFuzzer makes up.
 *
 * tests/fuzz/NAME.c lists the cases for the workload NAME, and tests/fuzz/seeds/NAME holds a few
 * small inputs to start from. This runs it, with clang, in the build folder:
 *
 *     make fuzz WORKLOAD=NAME FUZZ_SECONDS=60
 *
 * Refusing an input is correct. A crash, a leak, a hang or a huge allocation is a finding, and the
 * input is saved in fuzz/NAME. */
#ifndef FUZZ_H
#define FUZZ_H

/* Divides an input among the files of a case. The last file takes all that is left. */
#define FUZZ_DIVIDER "====\n"

typedef struct {
    const char *files[4]; /* their names */
    const char *words[8]; /* the workload's arguments */
} fuzz_case;

/* Each input goes through every case. The list ends with one that has no files. */
extern const fuzz_case fuzz_cases[];

#endif
