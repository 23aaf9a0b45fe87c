/* Lines on stderr. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/error.h"

void log_set_quiet(bool quiet);

/* "spillway: ..." on a line of its own. --quiet hides notes, and never warnings. */
void log_note(const char *format, ...) PRINTF_LIKE(1);
void log_warning(const char *format, ...) PRINTF_LIKE(1);

/* On a terminal, a line that the next output replaces; elsewhere, a note. */
void log_progress(const char *line);
bool log_is_terminal(void);
void log_clear_progress(void);

#endif
