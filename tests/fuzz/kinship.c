#include "fuzz.h"

const fuzz_case fuzz_cases[] = {{.files = {"set.fam", "set.bim", "set.bed"}, .words = {"set"}},
                                {.files = {0}}};
