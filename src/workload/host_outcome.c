/* The calls with which a workload reads back its problem and the outcome. */
#include <string.h>

#include "base/record.h"
#include "workload/host.h"

int64_t spw_get_constant(spw_host *host, const char *name)
{
    const problem_entry *entry = problem_find(host->problem, ENTRY_CONSTANT, name);
    if (entry == NULL || strpbrk(entry->bytes, ".e") != NULL)
        host_misuse(host, __func__, "spw_constant has set no \"%s\"", name);
    return strtoll(entry->bytes, NULL, 10);
}

const void *spw_get_data(spw_host *host, const char *name, size_t *size)
{
    const problem_entry *entry = problem_find(host->problem, ENTRY_DATA, name);
    if (entry == NULL)
        entry = problem_find(host->problem, ENTRY_TABLE, name);
    if (entry == NULL)
        host_misuse(host, __func__, "there is no data or table \"%s\"", name);
    if (size != NULL)
        *size = entry->size;
    return entry->bytes;
}

static const run_outcome *outcome_of(spw_host *host, const char *call)
{
    if (host->outcome == NULL)
        host_misuse(host, call, "there is no outcome yet in spw_setup");
    return host->outcome;
}

static const named_total *find_total(spw_host *host, const char *name, const char *call)
{
    const named_total *total = totals_find(&outcome_of(host, call)->totals, name);
    if (total == NULL)
        host_misuse(host, call, "there is no total \"%s\"", name);
    const char *reader = total->kind == SPW_REAL_SUM    ? "spw_get_real_total"
                         : total->kind == SPW_HISTOGRAM ? "spw_get_bin"
                                                        : "spw_get_total";
    if (strcmp(reader, call) != 0)
        host_misuse(host, call, "%s is another kind of total; read it with %s", name, reader);
    return total;
}

static int64_t clamped(int128 value)
{
    return (int64_t)GREATER(LESSER(value, INT64_MAX), INT64_MIN);
}

int64_t spw_get_total(spw_host *host, const char *name)
{
    const named_total *total = find_total(host, name, __func__);
    return clamped(totals_integer(&host->outcome->totals, total, 0));
}

double spw_get_real_total(spw_host *host, const char *name)
{
    const named_total *total = find_total(host, name, __func__);
    return totals_real(&host->outcome->totals, total);
}

int64_t spw_get_bin(spw_host *host, const char *name, uint32_t bin)
{
    const named_total *total = find_total(host, name, __func__);
    if (bin >= total->bins)
        host_misuse(host, __func__, "%s has %u bins, and no bin %u", name, total->bins, bin);
    return clamped(totals_integer(&host->outcome->totals, total, bin));
}

uint32_t spw_get_round(spw_host *host)
{
    return (uint32_t)host->problem->settings.round;
}

bool spw_is_complete(spw_host *host)
{
    /* spw_next_round is called only when its round is complete. */
    return outcome_of(host, __func__)->figures.state == RUN_COMPLETE || host->changes != NULL;
}

bool spw_get_best(spw_host *host, int64_t *score)
{
    int64_t best = outcome_of(host, __func__)->figures.best;
    int64_t sense = host->problem->settings.goal.sense;
    if (sense == 0 || best == INT64_MAX)
        return false;
    if (score != NULL)
        *score = clamped((int128)sense * best);
    return true;
}

/* Finds a field of the witness, and the record that it is read from. */
static const spw_field *find_witness(spw_host *host, const char *name, size_t index,
                                     const void **record, const char *call)
{
    const void *witness = outcome_of(host, call)->witness;
    if (witness == NULL)
        host_misuse(host, call, "there is no best result; ask spw_get_best first");
    const spw_shape *shape = host->shape;
    result_view result = record_result_at(shape, witness);
    bool is_list = shape->list.size != 0 && strcmp(shape->list.name, name) == 0;
    const spw_field *field = is_list ? &shape->list : record_find(&shape->result, name);
    if (field == NULL)
        host_misuse(host, call, "results have no field \"%s\"", name);
    size_t length = is_list ? result.length : record_elements(field);
    if (index >= length)
        host_misuse(host, call, "%s has %zu elements, and no element %zu", name, length, index);
    *record = is_list ? result.list : result.row;
    return field;
}

int64_t spw_get_witness(spw_host *host, const char *field, size_t index)
{
    const void *record = NULL;
    const spw_field *found = find_witness(host, field, index, &record, __func__);
    if (found->type == SPW_FLOATING)
        host_misuse(host, __func__, "%s is not an integer; use spw_get_real_witness", field);
    return record_integer(found, record, index);
}

double spw_get_real_witness(spw_host *host, const char *field, size_t index)
{
    const void *record = NULL;
    const spw_field *found = find_witness(host, field, index, &record, __func__);
    return record_real(found, record, index);
}
