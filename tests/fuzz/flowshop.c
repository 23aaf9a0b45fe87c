#include "fuzz.h"

const fuzz_case fuzz_cases[] = {{.files = {"shop"}, .words = {"shop"}},
                                {.files = {"shop"}, .words = {"shop", "--instance", "2", "--all"}},
                                {.files = {0}}};
