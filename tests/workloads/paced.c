/* formats/tree.c, with the same answers. In an attempt that is given `--tuning quantum=N`, each
 * link in the second half of the chain waits until the launch is paused. However fast the processor
 * and however slow the disk, that attempt then has work left, and new results, at every checkpoint.
 */
#define spw_step unpaced_step
#include "../formats/tree.c" // NOLINT(bugprone-suspicious-include)
#undef spw_step

#if !SPW_HOST
SPW_INLINE void spw_step(spw_context *context, const node *item)
{
    const uint32_t *sizes = spw_data_of(context, uint32_t, sizes);
    bool waits = SPW_TUNED_QUANTUM > 0 && item->is_link && item->number > sizes[LINKS] / 2;
    while (waits && !spw_should_yield(context))
        continue;
    unpaced_step(context, item);
}
#endif
