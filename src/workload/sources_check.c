/* Comparing the source of a stored run with the one that is to continue it. */
#include "workload/sources.h"

#include <string.h>

#include "base/path.h"

#define USE_STORED                                                                                 \
    "use `spillway resume --stored-source` to continue with the source that the run has kept"

/* Where two texts first differ, or 0 if they do not. */
static size_t first_changed_line(const char *before, const char *now)
{
    size_t line = 1;
    for (; *before == *now; before++, now++) {
        if (*now == 0)
            return 0;
        line += *now == '\n';
    }
    return line;
}

/* Files are matched by their order, which their text decides, so they may have been renamed. */
bool sources_check_files(const problem *stored, const problem *current, failure *error)
{
    bool is_builtin = current->settings.workload_path[0] == 0;
    const char *remedy = is_builtin ? "use the Spillway that began the run, or " USE_STORED
                                    : "restore it, or " USE_STORED;
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < stored->entries.count && !sources_is_file(&stored->entries.at[i]))
            i++;
        while (j < current->entries.count && !sources_is_file(&current->entries.at[j]))
            j++;
        if (i == stored->entries.count && j == current->entries.count)
            return true;
        if (i == stored->entries.count)
            return REFUSE(error, "the workload has changed: the run was started without %s; %s",
                          current->entries.at[j].name, remedy);
        const problem_entry *before = &stored->entries.at[i];
        const problem_entry *now = j < current->entries.count ? &current->entries.at[j] : NULL;
        size_t line = now == NULL ? 0 : first_changed_line(before->bytes, now->bytes);
        if (now == NULL || (line != 0 && before != sources_main(stored) &&
                            strcmp(path_last_part(before->name), path_last_part(now->name)) != 0))
            return REFUSE(error, "the workload has changed: %s is missing; %s", before->name,
                          remedy);
        if (line != 0)
            return REFUSE(error,
                          "the workload has changed: %s:%zu differs from when the run started; %s",
                          now->name, line, remedy);
    }
}

bool sources_check_defines(const problem *stored, const problem *current, failure *error)
{
    for (size_t i = 0; i < stored->entries.count; i++) {
        const problem_entry *before = &stored->entries.at[i];
        const problem_entry *now = problem_find(current, ENTRY_DEFINE, before->name);
        if (before->kind == ENTRY_DEFINE && (now == NULL || strcmp(before->bytes, now->bytes) != 0))
            return REFUSE(
                error, "the run was started with -D%s=%s, and now has %s%s; give the same",
                before->name, (char *)before->bytes, now == NULL ? "no such -D" : "the value ",
                now == NULL ? "" : (char *)now->bytes);
    }
    for (size_t i = 0; i < current->entries.count; i++) {
        const problem_entry *now = &current->entries.at[i];
        if (now->kind == ENTRY_DEFINE && problem_find(stored, ENTRY_DEFINE, now->name) == NULL)
            return REFUSE(error, "the run was started without -D%s; leave it out", now->name);
    }
    return true;
}
