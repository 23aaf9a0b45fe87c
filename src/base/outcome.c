#include "base/outcome.h"

void outcome_free(run_outcome *self)
{
    totals_free(&self->totals);
    free(self->witness);
    self->witness = NULL;
}
