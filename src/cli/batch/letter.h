/* What rank 0 of a batch, the other ranks and their worker processes tell each other. */
#ifndef CLI_BATCH_LETTER_H
#define CLI_BATCH_LETTER_H

#include "base/alloc.h"

typedef enum {
    /* From rank 0. */
    ORDER_BEGIN,    /* the text is the run's file, a zero byte, and its line */
    ORDER_CONTINUE, /* the same for a run that was set aside, which --force must leave alone */
    ORDER_STOP,     /* to all ranks */
    ORDER_END_PASS, /* to all ranks */

    /* About a run; the text is its summary, or the failure. */
    NEWS_COMPLETE,
    NEWS_COMPLETE_BEFORE,
    NEWS_STOPPED,
    NEWS_SET_ASIDE,
    NEWS_FAILED,

    /* About a rank; the text is the cause. */
    NEWS_WORKER_LOST,
    NEWS_MUST_STOP
} letter_kind;

/* `size` bytes of text follow in memory, the last of them zero. */
typedef struct {
    letter_kind kind;
    int rank;
    size_t run;         /* its index in the list */
    double seconds;     /* that the batch has spent on the run */
    exit_status status; /* of a failure */
    bool needed_device;
    size_t size;
} letter;

/* Letters one after the other, to be sent as one block. Starts as {0}; free `at`. */
typedef LIST(char) mailbag;

/* `header.size` is ignored. */
void mailbag_add(mailbag *self, letter header, const char *text, size_t length);

/* The letter after `previous`, or the first if that is NULL; NULL at the end. */
const letter *mailbag_next(const mailbag *self, const letter *previous);

static inline const char *letter_text(const letter *self)
{
    return (const char *)(self + 1);
}

/* Both wait, and are false once the other end has gone. Receiving adds the letter to the bag, and
 * points `received` at it. */
CHECKED bool letter_send(int socket, const letter *self);
CHECKED bool letter_receive(int socket, mailbag *bag, const letter **received);

/* The same for plain bytes. */
CHECKED bool socket_send(int socket, const void *bytes, size_t size);
CHECKED bool socket_receive(int socket, void *bytes, size_t size);

#endif
