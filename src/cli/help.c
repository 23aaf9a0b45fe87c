/* --help and the man page, both written from the command table. */
#include <string.h>

#include "cli/command.h"
#include "config.h"

enum {
    PAGE_WIDTH = 80,
    HELP_COLUMN = 28
};

#define TAGLINE "run irregular work on GPU clusters"

static const char introduction[] =
    "Spillway runs work of one shape: take an item, then keep a result, discard it, or push new "
    "items. A workload is that step, in one C file. Spillway supplies the queue on the GPU, "
    "balance across MPI ranks, overflow to host memory and disk, checkpoints, and results in HDF5.";

static const char exit_statuses[] = "0 finished; 75 stopped and resumable; 2 wrong usage or input; "
                                    "1 any other failure.";

/* Prints a paragraph whose first line has already reached `indent`. */
static void print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text != 0;) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_option(const option *known)
{
    int column = printf("  %s %s", known->name, known->reader != NULL ? known->placeholder : "");
    if (column + 2 > HELP_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(known->help, HELP_COLUMN);
}

static void each_option(const command *about, void (*visit)(const option *))
{
    for (const option *const *table = about->syntax.tables; *table != NULL; table++)
        for (const option *known = *table; known->name != NULL; known++)
            visit(known);
}

static char *usage_of(const command *about)
{
    const char *operand = about->syntax.operand;
    return alloc_format("spillway %s%s%s%s%s", about->name, operand != NULL ? " " : "",
                        operand != NULL ? operand : "",
                        about->syntax.has_workload ? " [its options]" : "",
                        about->syntax.tables[0] != NULL ? " [options]" : "");
}

bool help_print(const command *about, const arguments *given, failure *error)
{
    workload *named = NULL;
    if (about->syntax.has_workload && given->operand != NULL)
        TRY(workload_open(&given->run.workload, &named, error));

    char *usage = usage_of(about);
    printf("Usage: %s\n\n", usage);
    free(usage);
    if (named == NULL) {
        print_wrapped(about->details != NULL ? about->details : about->summary, 0);
    } else {
        print_wrapped(workload_about(named), 0);
        if (workload_options(named)->type != SPW_OPTION_END)
            printf("\nOptions of %s:\n", workload_name(named));
        workload_print_options(named, stdout);
        workload_close(named);
    }
    if (about->syntax.tables[0] != NULL)
        puts("\nOptions:");
    each_option(about, print_option);
    return true;
}

static void print_overview(void)
{
    puts("Usage: spillway COMMAND [options]\n");
    print_wrapped(introduction, 0);
    puts("\nCommands:");
    for (const command *const *each = all_commands; *each != NULL; each++)
        printf("  %-10s%s\n", (*each)->name, (*each)->summary);
    puts("\n`spillway COMMAND --help` lists a command's options, and `spillway run WORKLOAD\n"
         "--help` a workload's. `spillway --version` prints the version.\n\nExit status:");
    print_wrapped(exit_statuses, 0);
}

/* One line of text in which roff takes nothing for a request, a hyphen or a curly quote. */
static void print_roff(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text != 0; text++) {
        if (strchr("-\\'`", *text) != NULL)
            printf("\\N'%d'", *text);
        else
            putchar(*text);
    }
    printf("%s\n", after);
}

static void print_roff_option(const option *known)
{
    print_roff(".TP\n\\fB", known->name, known->reader != NULL ? "\\fR \\c" : "\\fR");
    if (known->reader != NULL)
        print_roff("\\fI", known->placeholder, "\\fR");
    print_roff("", known->help, "");
}

static void print_man_page(void)
{
    puts(".TH SPILLWAY 1 \"\" \"Spillway " PACKAGE_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nspillway \\- " TAGLINE "\n"
         ".SH SYNOPSIS\n.B spillway\n.I COMMAND\n[options]");
    print_roff(".SH DESCRIPTION\n", introduction, "\n.SH COMMANDS");
    for (const command *const *each = all_commands; *each != NULL; each++) {
        char *usage = usage_of(*each);
        print_roff(".SS ", usage, "");
        free(usage);
        print_roff("", (*each)->details != NULL ? (*each)->details : (*each)->summary, "");
        each_option(*each, print_roff_option);
    }
    print_roff(".SH EXIT STATUS\n", exit_statuses, "");
    puts(".SH SEE ALSO\n.BR mpirun (1),\n.BR sbatch (1),\n.BR h5dump (1),\n"
         "and the manual in Spillway's documentation folder.");
}

static bool execute_help(invocation *call, failure *error)
{
    if (call->given.man_page) {
        print_man_page();
        return true;
    }
    if (call->given.operand == NULL) {
        print_overview();
        return true;
    }
    const command *about = NULL;
    TRY(command_find(call->given.operand, &about, error));
    return help_print(about, &(arguments){0}, error);
}

static const option help_options[] = {FLAG_OPTION("--man", man_page, "print the man page, in roff"),
                                      {0}};

const command help_command = {
    .name = "help",
    .summary = "list the commands, or one command's options",
    .details = "Lists the commands, or one command's options.",
    .syntax = {.operand = "[COMMAND]", .tables = {help_options}},
    .execute = execute_help,
};
