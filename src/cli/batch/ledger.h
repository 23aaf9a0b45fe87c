/* Rank 0's account of a batch: which run goes where next, and what has become of each. It prints
 * the batch's lines on stdout, and neither communicates nor waits. */
#ifndef CLI_BATCH_LEDGER_H
#define CLI_BATCH_LEDGER_H

#include "cli/batch/letter.h"
#include "cli/batch/list.h"

/* The pass that a run waits for. */
typedef enum {
    STAGE_FRESH,
    STAGE_SUSPECT, /* it failed, or its worker did, among other runs */
    STAGE_LARGE,
    STAGE_ENDED
} run_stage;

typedef struct {
    run_stage stage;
    uint32_t ranks;       /* that take runs */
    uint32_t runs_a_rank; /* at once */
    size_t fewest_runs;   /* with fewer left, they are stopped and kept for the next pass */
} pass_plan;

typedef struct ledger ledger;

/* Takes over the list, and announces its faulty lines. */
ledger *ledger_open(run_list *list, const char *list_path, bool json);
void ledger_close(ledger *self); /* takes NULL */

/* How many runs wait for a pass of this stage; none once the batch must stop. */
size_t ledger_count(const ledger *self, run_stage stage);

/* A pass is: begin, and then deal and hear in turn until ORDER_END_PASS has been dealt. */
void ledger_begin_pass(ledger *self, const pass_plan *plan);
void ledger_deal(ledger *self, mailbag *orders);
void ledger_hear(ledger *self, const mailbag *news);

/* Announces the runs that are left unfinished, and the tally. Returns the batch's exit status.
 * `forced` is the batch's --force. */
exit_status ledger_settle(ledger *self, bool forced);

#endif
