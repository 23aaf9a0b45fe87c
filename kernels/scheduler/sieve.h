/* Thins a weighted sample of items where it lies, and carries its weights through a step. */
#ifndef SCHEDULER_SIEVE_H
#define SCHEDULER_SIEVE_H

#define SPW_DROPPED ((uint32_t)SPW_POWERS)
#define SPW_MOST_RAISE 63U

/* The index of the launch's first item with this number. A search has a power of 0. */
SPW_INLINE uint64_t spw_first_index(const spw_launch *launch, uint64_t number)
{
    uint32_t power = launch->sample.first_power;
    uint64_t within = power > 0 ? spw_draw(launch->sample.first_seed, number) >> (64 - power) : 0;
    return launch->first_begin + (number << power) + within;
}

/* ---- SPW_EXPAND. A worker's header has the power of the bunch that it took last. ---- */

/* Turns the number of a bunch into that of its first item, and returns how many it has. */
SPW_INLINE uint32_t spw_open_bunch(spw_context *context, uint64_t *at)
{
    const spw_bunch bunch = context->launch->sample.bunches[*at];
    if (context->lane == 0)
        context->launch->headers[context->worker].power = bunch.power;
    *at = bunch.first;
    return bunch.count;
}

SPW_INLINE void spw_weigh_children(spw_context *context, uint64_t at, uint32_t count)
{
    const spw_launch *launch = context->launch;
    SPW_NO_UNROLL
    for (uint32_t i = context->lane; i < count; i += SPW_LANES)
        launch->sample.powers[at + i] = (uint8_t)launch->headers[context->worker].power;
}

SPW_INLINE void spw_weigh_result(spw_context *context)
{
    const spw_launch *launch = context->launch;
    uint32_t power = launch->headers[spw_owning_worker(context)].power;
    if (spw_lane(context) == 0)
        spw_fetch_add64(&launch->sample.sieve->counts[power], 1);
}

/* ---- SPW_TALLY and SPW_SIFT ---- */

SPW_INLINE const spw_word *spw_candidate(const spw_launch *launch, uint32_t index)
{
    return (const spw_word *)launch->input[0].items + (size_t)index * SPW_WORDS;
}

SPW_INLINE uint32_t spw_stratum(const spw_trait *trait, const spw_word *item)
{
    const uint8_t *field = (const uint8_t *)item + trait->offset;
    uint32_t number = 0;
    if (trait->reading == SPW_BITS_SET) {
        SPW_NO_UNROLL
        for (uint32_t at = 0; at < trait->size; at += sizeof(uint32_t))
            number += spw_popcount(*(const uint32_t *)(const void *)(field + at));
    } else if (trait->reading == SPW_BIT_LENGTH) {
        SPW_NO_UNROLL
        for (uint32_t at = 0; at < trait->size; at++)
            number = field[at] != 0 ? 8 * at + spw_highest_bit(field[at]) + 1 : number;
    } else if (trait->size > 0) {
        number = field[0];
    }
    return number % SPW_STRATA;
}

SPW_INLINE void spw_tally(const spw_launch *launch, uint32_t worker, uint32_t lane)
{
    spw_sieve *sieve = launch->sample.sieve;
    uint32_t stride = sieve->stride;
    SPW_NO_UNROLL
    for (uint32_t row = worker * SPW_LANES + lane; row < launch->input_count / stride;
         row += launch->workers * SPW_LANES) {
        uint32_t index = row * stride + (uint32_t)spw_draw(sieve->seed, row) % stride;
        uint32_t power = launch->sample.powers[index];
        uint64_t weight = (uint64_t)1 << (power - spw_lesser(power, sieve->unit_power));
        SPW_NO_UNROLL
        for (spw_trait *trait = sieve->traits; trait < sieve->traits + sieve->trait_count; trait++)
            spw_fetch_add64(&trait->weights[spw_stratum(trait, spw_candidate(launch, index))],
                            weight);
    }
}

/* The item's new power, or SPW_DROPPED. To raise it by n, one place is drawn from each row of 2^n.
 * Neighbours are relatives, so this keeps more lines alive than independent draws would. */
SPW_INLINE uint32_t spw_judge(const spw_launch *launch, uint32_t index)
{
    const spw_sieve *sieve = launch->sample.sieve;
    uint32_t power = launch->sample.powers[index];
    uint32_t raised = spw_lesser(power + SPW_MOST_RAISE, SPW_POWERS - 1);
    SPW_NO_UNROLL
    for (uint32_t i = 0; i < sieve->trait_count; i++) {
        const spw_trait *trait = &sieve->traits[i];
        raised =
            spw_lesser(raised, trait->powers[spw_stratum(trait, spw_candidate(launch, index))]);
        if (raised <= power)
            break;
    }
    if (raised <= power)
        return power;
    uint32_t raise = raised - power;
    uint64_t drawn = spw_draw(sieve->seed, (uint64_t)index >> raise << 8U | raise);
    return (drawn ^ index) << (64 - raise) == 0 ? raised : SPW_DROPPED;
}

/* A lane's verdicts on its items are the bytes of one word. */
SPW_INLINE uint32_t spw_verdict(uint64_t verdicts, uint32_t row)
{
    return (uint8_t)(verdicts >> 8 * row);
}

/* The least power from `lowest` on that any lane has, or SPW_DROPPED. */
SPW_INLINE uint32_t spw_next_power(uint32_t lane, uint64_t verdicts, uint32_t lowest)
{
    uint32_t least = SPW_DROPPED;
    SPW_NO_UNROLL
    for (uint32_t row = 0; row < SPW_SIFT_ROWS; row++)
        if (spw_verdict(verdicts, row) >= lowest)
            least = spw_lesser(least, spw_verdict(verdicts, row));
    return spw_across_warp32(lane, least, SPW_LEAST);
}

/* Claims room for survivors of one power, from `*at`, and lists their bunches. False if full. */
SPW_INLINE bool spw_make_bunches(const spw_launch *launch, uint32_t lane, uint32_t count,
                                 uint32_t power, uint32_t *at)
{
    spw_sieve *sieve = launch->sample.sieve;
    uint32_t bunches = (count + SPW_BATCH - 1) / SPW_BATCH;
    uint32_t listed = 0;
    if (lane == 0) {
        *at = spw_fetch_add(&sieve->survivors, count);
        if (*at + count <= launch->output_room)
            listed = spw_fetch_add(&sieve->bunches, bunches);
        spw_fetch_add64(&sieve->counts[power], count);
    }
    *at = spw_shuffle(*at, 0);
    listed = spw_shuffle(listed, 0);
    if (*at + count > launch->output_room)
        return false;
    SPW_NO_UNROLL
    for (uint32_t i = lane; i < bunches; i += SPW_LANES) {
        spw_bunch bunch = {*at + i * SPW_BATCH,
                           (uint16_t)spw_lesser(count - i * SPW_BATCH, SPW_BATCH), (uint16_t)power};
        launch->sample.bunches[listed + i] = bunch;
    }
    return true;
}

SPW_INLINE void spw_gather(const spw_launch *launch, uint32_t lane, uint32_t first,
                           uint64_t verdicts, uint32_t power)
{
    uint32_t count = 0;
    SPW_NO_UNROLL
    for (uint32_t row = 0; row < SPW_SIFT_ROWS; row++)
        count += spw_verdict(verdicts, row) == power;
    uint32_t at = 0;
    if (!spw_make_bunches(launch, lane, spw_across_warp32(lane, count, SPW_ADD), power, &at))
        return;
    SPW_NO_UNROLL
    for (uint32_t row = 0; row < SPW_SIFT_ROWS; row++) {
        uint32_t votes = spw_ballot(spw_verdict(verdicts, row) == power);
        size_t place = at + spw_place(votes, lane);
        if (spw_verdict(verdicts, row) == power)
            spw_copy_slot((spw_word *)launch->output[0].items + place * SPW_WORDS, 1,
                          spw_candidate(launch, first + row * SPW_LANES + lane), 1);
        at += spw_popcount(votes);
    }
}

SPW_INLINE void spw_sift(const spw_launch *launch, uint32_t worker, uint32_t lane)
{
    const uint32_t at_once = SPW_SIFT_ROWS * SPW_LANES;
    SPW_NO_UNROLL
    for (uint32_t first = worker * at_once; first < launch->input_count;
         first += launch->workers * at_once) {
        uint64_t verdicts = 0;
        SPW_NO_UNROLL
        for (uint32_t row = 0; row < SPW_SIFT_ROWS; row++) {
            uint32_t index = first + row * SPW_LANES + lane;
            uint64_t verdict = index < launch->input_count ? spw_judge(launch, index) : SPW_DROPPED;
            verdicts |= verdict << 8 * row;
        }
        for (uint32_t power = spw_next_power(lane, verdicts, 0); power != SPW_DROPPED;
             power = spw_next_power(lane, verdicts, power + 1))
            spw_gather(launch, lane, first, verdicts, power);
    }
}

SPW_INLINE void spw_run_sieve(const spw_launch *launch, uint32_t block, uint32_t thread)
{
    uint32_t worker = block * SPW_BLOCK_WARPS + thread / SPW_LANES;
    if (worker >= launch->workers)
        return;
    if (launch->mode == SPW_TALLY)
        spw_tally(launch, worker, thread % SPW_LANES);
    else
        spw_sift(launch, worker, thread % SPW_LANES);
}

#endif
