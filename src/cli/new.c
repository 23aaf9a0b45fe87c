#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/path.h"
#include "cli/command.h"

static const char example[] =
    "/* A Spillway workload: the partitions of n, the ways to write it as a sum of whole numbers.\n"
    " * Replace the item and the step with your own, then try `spillway check` on this file. */\n"
    "#include <spillway.h>\n"
    "\n"
    "#if SPW_HOST /* The host part is any C. It runs once, and describes the run. */\n"
    "\n"
    "SPW_WORKLOAD(\"Counts the partitions of n, and keeps those into two terms.\",\n"
    "             SPW_INTEGER(\"-n\", 50, 1, 1000, \"the number to split\"));\n"
    "\n"
    "void spw_setup(spw_host *host)\n"
    "{\n"
    "    spw_constant(host, \"N\", spw_integer(host, \"-n\")); /* a macro for the step part */\n"
    "    spw_total(host, \"partitions\", SPW_SUM);\n"
    "}\n"
    "\n"
    "#else /* The step part runs on the GPU or the CPU, on many items at once. */\n"
    "\n"
    "/* An item is a piece of work, made of numbers and arrays: here, to split `rest` into terms\n"
    " * of at most `largest`. A result is a row of the output file. */\n"
    "SPW_ITEM(task, (int32_t, rest), (int32_t, largest), (int32_t, terms));\n"
    "SPW_RESULT(pair, (int32_t, larger), (int32_t, smaller));\n"
    "\n"
    "#define SPW_PUSHES 2 /* the most that one step pushes */\n"
    "#define SPW_KEEPS 1  /* and keeps */\n"
    "\n"
    "void spw_first(spw_context *context, uint64_t index, task *item)\n"
    "{\n"
    "    item->rest = N;\n"
    "    item->largest = N;\n"
    "}\n"
    "\n"
    "/* Where a recursive function would call itself, a step pushes an item. */\n"
    "void spw_step(spw_context *context, const task *item)\n"
    "{\n"
    "    int32_t term = item->largest < item->rest ? item->largest : item->rest;\n"
    "    if (term > 1) {\n"
    "        task without = {item->rest, term - 1, item->terms};\n"
    "        spw_push(context, &without);\n"
    "    }\n"
    "    if (term < item->rest) {\n"
    "        task with = {item->rest - term, term, item->terms + 1};\n"
    "        spw_push(context, &with);\n"
    "        return;\n"
    "    }\n"
    "    spw_add(context, partitions, 1);\n"
    "    if (item->terms == 1) {\n"
    "        pair found = {N - term, term};\n"
    "        spw_keep(context, &found);\n"
    "    }\n"
    "}\n"
    "\n"
    "#endif\n";

static bool write_example(invocation *call, failure *error)
{
    const char *path = call->given.operand;
    if (!path_ends_with(path, ".c"))
        return REFUSE(error, "%s: a workload's name ends in .c", path);
    FILE *file = fopen(path, "wxe");
    if (file == NULL)
        return REFUSE(error, "cannot create %s: %s; choose another name", path, strerror(errno));
    bool written = fputs(example, file) >= 0;
    if (fclose(file) != 0 || !written) {
        error_set(error, STATUS_FAILED, "cannot write %s: %s", path, strerror(errno));
        remove(path);
        return false;
    }
    log_note("wrote %s; try `spillway run %s`", path, path);
    return true;
}

const command new_command = {
    .name = "new",
    .summary = "write a small workload to start from",
    .details = "The file runs as it is. An existing file is never replaced.",
    .syntax = {.operand = "FILE.c", .tables = {quiet_options}},
    .execute = write_example,
};
