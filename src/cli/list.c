#include "cli/command.h"
#include "cli/json.h"
#include "workload/builtins.h"

static bool print_builtin(const char *name, bool json, failure *error)
{
    workload *builtin = NULL;
    TRY(workload_open(&(workload_spec){.name = name}, &builtin, error));
    if (json) {
        json_text(name, stdout);
        fputs(": ", stdout);
        json_text(workload_about(builtin), stdout);
    } else {
        printf("%-10s %s\n", name, workload_about(builtin));
    }
    workload_close(builtin);
    return true;
}

static bool print_builtins(const text_list *names, bool json, failure *error)
{
    if (names->count == 0)
        return FAIL(error, "no built-in workloads are in " PKGLIBDIR "; run `make install` again");
    for (size_t i = 0; i < names->count; i++) {
        if (json)
            fputs(i == 0 ? "{" : ", ", stdout);
        TRY(print_builtin(names->at[i], json, error));
    }
    if (json)
        puts("}");
    return true;
}

static bool list(invocation *call, failure *error)
{
    text_list names = builtins_list();
    bool printed = print_builtins(&names, call->given.json, error);
    text_list_free(&names);
    return printed;
}

const command list_command = {
    .name = "list",
    .summary = "list the built-in workloads",
    .details = "`spillway run NAME --help` gives the options of each.",
    .syntax = {.tables = {json_options}},
    .execute = list,
};
