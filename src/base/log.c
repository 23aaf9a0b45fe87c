#include "base/log.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool is_quiet;
static atomic_bool progress_shown;

void log_set_quiet(bool quiet)
{
    is_quiet = quiet;
}

bool log_is_terminal(void)
{
    return isatty(STDERR_FILENO);
}

void log_clear_progress(void)
{
    if (atomic_exchange(&progress_shown, false))
        fputs("\r\033[K", stderr);
}

/* One write a line, so that the lines of different ranks do not mix. */
__attribute__((format(printf, 1, 0))) static void write_line(const char *format, va_list arguments)
{
    char line[2 * sizeof(failure)];
    vsnprintf(line, sizeof line, format, arguments);
    log_clear_progress();
    fprintf(stderr, "spillway: %s\n", line);
}

void log_note(const char *format, ...)
{
    if (is_quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

void log_progress(const char *line)
{
    if (is_quiet || !log_is_terminal()) {
        log_note("%s", line);
        return;
    }
    /* A line that wraps could not be replaced. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r\033[K%.*s", window.ws_col > 0 ? window.ws_col - 1 : 79, line);
    progress_shown = true;
}
