#include "device/faults.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include "base/alloc.h"

enum {
    HANDLER_STACK_BYTES = 64 * 1024
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction earlier_actions[COUNT_OF(fatal_signals)];
static _Thread_local sigjmp_buf *way_out;

static void on_fault(int number)
{
    if (way_out != NULL)
        siglongjmp(*way_out, number);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &earlier_actions[i], NULL);
    raise(number);
}

static void install_handlers(void)
{
    const struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &earlier_actions[i]);
}

int faults_run_guarded(void (*function)(void *), void *argument)
{
    static pthread_once_t installed = PTHREAD_ONCE_INIT;
    pthread_once(&installed, install_handlers);

    /* A step that overflows its stack leaves none for the handler. */
    char handler_stack[HANDLER_STACK_BYTES];
    const stack_t own = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    stack_t earlier;
    sigaltstack(&own, &earlier);

    sigjmp_buf here;
    int number = sigsetjmp(here, 0);
    if (number == 0) {
        way_out = &here;
        function(argument);
    }
    way_out = NULL;
    sigaltstack(&earlier, NULL);
    return number;
}
