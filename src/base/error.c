#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(failure *error, exit_status status, const char *format, ...)
{
    if (error->status != STATUS_OK)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
