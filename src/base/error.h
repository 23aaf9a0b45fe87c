/* Errors. A function that can fail returns false and describes the failure in its `error`. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define CHECKED __attribute__((warn_unused_result))

typedef enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2, /* wrong usage or input */
    STATUS_STOPPED = 75
} exit_status;

typedef struct {
    exit_status status; /* STATUS_OK until something fails */
    char message[4096]; /* the thing, the cause and the remedy; no newline at the end */
} failure;

/* Records a failure, unless one is recorded already: the first is the cause. */
void error_set(failure *error, exit_status status, const char *format, ...) PRINTF_LIKE(3);

/* Each records a failure and is false, for `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), false)
#define REFUSE(error, ...) (error_set(error, STATUS_USAGE, __VA_ARGS__), false)

/* Passes a failure on to the caller. */
#define TRY(succeeded)                                                                             \
    do {                                                                                           \
        if (!(succeeded))                                                                          \
            return false;                                                                          \
    } while (0)

#endif
