#include "store/input_columns.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/record.h"

/* A worse fit counts only where there is no better one. */
typedef enum {
    FIT_NONE,
    FIT_LOOSE_ELEMENT,
    FIT_LOOSE,
    FIT_EXACT_ELEMENT,
    FIT_EXACT
} name_fit;

typedef struct {
    name_fit fit;
    const spw_field *field;
    uint64_t index;
} candidate;

/* For each byte of the item, the column of the number that starts there. */
typedef struct {
    input_column *column;
    name_fit fit;
} claim;

void columns_add(column_list *self, const char *name, size_t name_size, uint64_t length)
{
    LIST_ADD(*self, (input_column){.name = alloc_copy(name, name_size), .length = length});
}

void columns_free(column_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->at[i].name);
    free(self->at);
    *self = (column_list){0};
}

static int fold(char letter)
{
    return letter == ' ' || letter == '-' ? '_' : tolower((unsigned char)letter);
}

/* "[3]" or "_3", after any spaces. */
static bool parse_index(const char *text, uint64_t *index)
{
    const char *digits = text + strspn(text, " _");
    bool bracket = *digits == '[';
    digits += bracket;
    TRY(digits > text && isdigit((unsigned char)*digits));
    char *end = NULL;
    *index = strtoull(digits, &end, 10);
    return strcmp(end, bracket ? "]" : "") == 0;
}

static candidate compare(const char *name, const spw_field *field)
{
    candidate found = {.field = field};
    size_t length = strlen(field->name);
    for (size_t i = 0; i < length; i++)
        if (fold(name[i]) != fold(field->name[i]))
            return found;
    bool exact = strncmp(name, field->name, length) == 0;
    if (name[length] == 0)
        found.fit = exact ? FIT_EXACT : FIT_LOOSE;
    else if (field->length > 0 && parse_index(name + length, &found.index))
        found.fit = exact ? FIT_EXACT_ELEMENT : FIT_LOOSE_ELEMENT;
    return found;
}

static candidate best_field(const char *name, const spw_record *item)
{
    candidate best = {FIT_NONE, NULL, 0};
    for (uint32_t i = 0; i < item->field_count; i++) {
        candidate found = compare(name, &item->fields[i]);
        if (found.fit > best.fit)
            best = found;
    }
    return best;
}

static bool stake_claim(input_column *column, const spw_record *item, claim *claims,
                        const char *where, failure *error)
{
    candidate found = best_field(column->name, item);
    if (found.fit == FIT_NONE)
        return true;
    const spw_field *field = found.field;
    uint32_t elements = record_elements(field);
    if (column->length > 1 && (column->length != elements || found.index != 0))
        return REFUSE(error, "%s: %s has %" PRIu64 " numbers, and the item's field %s has %" PRIu32,
                      where, column->name, column->length, field->name, elements);
    if (found.index >= elements)
        return REFUSE(error, "%s: column %s does not fit; the item has %s[0] to %s[%" PRIu32 "]",
                      where, column->name, field->name, field->name, elements - 1);
    column->field = field;
    column->offset = field->offset + (uint32_t)found.index * field->size;
    for (uint64_t i = 0; i < column->length; i++) {
        claim *held = &claims[column->offset + i * field->size];
        if (held->column != NULL &&
            (held->fit == found.fit || held->column->length > 1 || column->length > 1))
            return REFUSE(error, "%s: columns %s and %s are both for the field %s; remove one",
                          where, held->column->name, column->name, field->name);
        if (held->fit > found.fit) {
            column->field = NULL;
            continue;
        }
        if (held->column != NULL)
            held->column->field = NULL;
        *held = (claim){column, found.fit};
    }
    return true;
}

static bool refuse_missing(const spw_record *item, const spw_field *field, uint32_t index,
                           const char *where, failure *error)
{
    char wanted[SPW_MOST_FIELDS * (SPW_NAME_SIZE + sizeof ", [0..4294967295]")] = "";
    char *next = wanted;
    for (const spw_field *each = item->fields; each < item->fields + item->field_count; each++) {
        next += sprintf(next, "%s%s", each > item->fields ? ", " : "", each->name);
        if (each->length > 0)
            next += sprintf(next, "[0..%" PRIu32 "]", each->length - 1);
    }
    char subscript[sizeof "[4294967295]"] = "";
    if (field->length > 0)
        snprintf(subscript, sizeof subscript, "[%" PRIu32 "]", index);
    return REFUSE(error, "%s: no column is named %s%s; the workload's items need %s", where,
                  field->name, subscript, wanted);
}

static bool check_claims(const spw_record *item, const claim *claims, const char *where,
                         failure *error)
{
    for (const spw_field *field = item->fields; field < item->fields + item->field_count; field++)
        for (uint32_t i = 0; i < record_elements(field); i++)
            if (claims[field->offset + i * field->size].column == NULL)
                return refuse_missing(item, field, i, where, error);
    return true;
}

bool columns_match(column_list *self, const spw_record *item, const char *where, size_t *used,
                   failure *error)
{
    claim *claims = alloc_zeroed(item->size, sizeof *claims);
    bool matched = true;
    for (size_t i = 0; i < self->count; i++)
        matched &= stake_claim(&self->at[i], item, claims, where, error);
    matched = matched && check_claims(item, claims, where, error);
    free(claims);
    *used = 0;
    for (size_t i = 0; i < self->count; i++)
        *used += self->at[i].field != NULL;
    return matched;
}
