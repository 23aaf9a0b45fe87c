#include "fuzz.h"

const fuzz_case fuzz_cases[] = {
    {.files = {"graph.txt"}, .words = {"graph.txt", "--keep"}},
    {.files = {"graph.txt"},
     .words = {"graph.txt", "--format", "names", "--header", "1", "--maximum"}},
    {.files = {"graph.clq"}, .words = {"graph.clq"}},
    {.files = {"graph.mtx"}, .words = {"graph.mtx"}},
    {.files = {"graph.graph"}, .words = {"graph.graph"}},
    {.files = {0}}};
