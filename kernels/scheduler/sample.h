/* What the host and the scheduler share about a weighted sample of items.
 *
 * Each item of a sample has a power: it stands for 2^power items, and so do its children. A trait
 * is a way to read a field of an item, and puts the item in one of its strata. */
#ifndef SCHEDULER_SAMPLE_H
#define SCHEDULER_SAMPLE_H

#include <stdint.h>

enum {
    SPW_POWERS = 255, /* a power is below this */
    SPW_STRATA = 64,
    SPW_MOST_TRAITS = 32,
    SPW_SIFT_ROWS = 8 /* items that a lane sifts at once */
};

/* Each gives a number, whose lowest bits are the stratum. */
typedef enum {
    SPW_VALUE,
    SPW_BIT_LENGTH,
    SPW_BITS_SET /* in whole words of 32 bits */
} spw_reading;

typedef struct {
    uint32_t reading;      /* an spw_reading */
    uint32_t offset, size; /* in bytes */
    uint32_t unused;
    uint64_t weights[SPW_STRATA]; /* from SPW_TALLY, in units of 2^unit_power */
    uint8_t powers[SPW_STRATA];   /* for SPW_SIFT: no item of the stratum is raised beyond this */
} spw_trait;

/* Neighbours of one power, which a worker steps as one batch. */
typedef struct {
    uint32_t first;
    uint16_t count, power;
} spw_bunch;

/* The host writes it before a launch and reads it afterwards, up to the last trait in use. */
typedef struct {
    uint64_t seed;
    uint32_t stride, unit_power; /* SPW_TALLY looks at one item in `stride` */
    uint32_t survivors, bunches; /* SPW_SIFT counts on, past the output's room too */
    uint32_t trait_count, unused;
    uint64_t counts[SPW_POWERS]; /* the survivors of SPW_SIFT, or the results of SPW_EXPAND */
    spw_trait traits[SPW_MOST_TRAITS];
} spw_sieve;

typedef struct {
    spw_sieve *sieve;
    uint8_t *powers;    /* of the output of SPW_EXPAND, and otherwise of the input */
    spw_bunch *bunches; /* in the input of SPW_EXPAND, and in the output of SPW_SIFT */

    /* Of each 2^first_power first items, one is made. Which, depends on the seed. */
    uint64_t first_seed;
    uint32_t first_power, unused;
} spw_sample;

#endif
