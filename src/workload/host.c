#include "workload/host.h"

#include <search.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "workload/options.h"

bool host_call(spw_host *host, void (*function)(spw_host *host, void *argument), void *argument,
               failure *error)
{
    host->error = error;
    volatile bool accepted = false;
    if (setjmp(host->refused) == 0) {
        function(host, argument);
        accepted = true;
    }
    host_close_pool(host);
    while (host->files.count > 0)
        spw_close(host->files.at[host->files.count - 1]);
    free(host->files.at);
    memset(&host->files, 0, sizeof host->files);
    tdestroy(host->blocks, free);
    host->blocks = NULL;
    return accepted;
}

void spw_refuse(spw_host *host, const char *format, ...)
{
    char message[sizeof host->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    host_refuse_part(message);
    error_set(host->error, STATUS_USAGE, "%s", message);
    longjmp(host->refused, 1);
}

void host_misuse(spw_host *host, const char *call, const char *format, ...)
{
    char message[sizeof host->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    spw_refuse(host, "%s: %s: %s", host->problem == NULL ? "" : host->problem->settings.workload,
               call, message);
}

void spw_print(spw_host *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(host->stream == NULL ? stderr : host->stream, format, arguments);
    va_end(arguments);
}

/* ---- Memory ---- */

static int compare_addresses(const void *one, const void *other)
{
    return ((uintptr_t)one > (uintptr_t)other) - ((uintptr_t)one < (uintptr_t)other);
}

static _Noreturn void refuse_size(spw_host *host, size_t count, size_t size)
{
    spw_refuse(host,
               "there is not enough host memory for %zu elements of %zu bytes; the instance is too "
               "large for this node",
               count, size);
}

/* Linux grants more than there is, and kills the process when it is used. */
static size_t checked_size(spw_host *host, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        (bytes > GIB && bytes > (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE)))
        refuse_size(host, count, size);
    return GREATER(bytes, 1);
}

static void *own(spw_host *host, void *memory, size_t count, size_t size)
{
    if (memory == NULL || tsearch(memory, &host->blocks, compare_addresses) == NULL) {
        free(memory);
        refuse_size(host, count, size);
    }
    alloc_prefer_huge_pages(memory);
    return memory;
}

void host_disown(spw_host *host, void *memory, const char *call)
{
    if (memory != NULL && tdelete(memory, &host->blocks, compare_addresses) == NULL)
        host_misuse(host, call, "the memory is not from spw_alloc, or was freed already");
}

void *spw_alloc(spw_host *host, size_t count, size_t size)
{
    return own(host, calloc(checked_size(host, count, size), 1), count, size);
}

void *spw_resize(spw_host *host, void *memory, size_t count, size_t size)
{
    size_t bytes = checked_size(host, count, size);
    host_disown(host, memory, __func__);
    void *resized = realloc(memory, bytes);
    if (resized == NULL)
        free(memory);
    return own(host, resized, count, size);
}

void spw_free(spw_host *host, void *memory)
{
    host_disown(host, memory, __func__);
    free(memory);
}

/* ---- Options ---- */

static const spw_option *declared(spw_host *host, const char *name, const char *call)
{
    const spw_option *option = host->options == NULL ? NULL : options_find(host->options, name);
    if (option == NULL)
        host_misuse(host, call, "SPW_WORKLOAD declares no option \"%s\"", name);
    return option;
}

static const char *given_text(const spw_host *host, const spw_option *option)
{
    const problem_entry *entry = problem_find(host->problem, ENTRY_OPTION, option->name);
    return entry == NULL ? NULL : entry->bytes;
}

bool spw_given(spw_host *host, const char *name)
{
    return given_text(host, declared(host, name, __func__)) != NULL;
}

int64_t spw_integer(spw_host *host, const char *name)
{
    const spw_option *option = declared(host, name, __func__);
    if (option->type != SPW_OPTION_INTEGER)
        host_misuse(host, __func__, "%s is not an SPW_INTEGER", name);
    const char *text = given_text(host, option);
    return text == NULL ? option->integer : strtoll(text, NULL, 10);
}

double spw_real(spw_host *host, const char *name)
{
    const spw_option *option = declared(host, name, __func__);
    if (option->type != SPW_OPTION_REAL)
        host_misuse(host, __func__, "%s is not an SPW_REAL", name);
    const char *text = given_text(host, option);
    return text == NULL ? option->real : strtod(text, NULL);
}

const char *spw_text(spw_host *host, const char *name)
{
    const spw_option *option = declared(host, name, __func__);
    if (option->type != SPW_OPTION_TEXT && option->type != SPW_OPTION_ARGUMENT)
        host_misuse(host, __func__, "%s is not an SPW_TEXT or an SPW_ARGUMENT", name);
    const char *text = given_text(host, option);
    return text == NULL ? option->text : text;
}
