#include "base/record.h"

#include <string.h>

const spw_field *record_find(const spw_record *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->field_count; i++)
        if (strcmp(layout->fields[i].name, name) == 0)
            return &layout->fields[i];
    return NULL;
}

/* CUDA hosts are little-endian, so the low bytes of the word are the element. */
static uint64_t element_bits(const spw_field *field, const void *record, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)record + field->offset + index * field->size, field->size);
    return bits;
}

int64_t record_integer(const spw_field *field, const void *record, size_t index)
{
    uint64_t bits = element_bits(field, record, index);
    uint64_t sign = field->type == SPW_SIGNED ? (uint64_t)1 << (8 * field->size - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

double record_real(const spw_field *field, const void *record, size_t index)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } element = {element_bits(field, record, index)};
    if (field->type == SPW_FLOATING)
        return field->size == sizeof(float) ? (double)element.narrow : element.wide;
    if (field->type == SPW_SIGNED)
        return (double)record_integer(field, record, index);
    return (double)element.bits;
}
