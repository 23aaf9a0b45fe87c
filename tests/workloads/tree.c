/* A tree of any item size, fan-out and width of step, whose totals have closed forms. Node n has
 * the children n * FAN + 1 to n * FAN + FAN, as far as they are below NODES. */
#include <spillway.h>

#if SPW_HOST
SPW_WORKLOAD("Visit the nodes of a heap.", SPW_INTEGER("--nodes", 1000, 1, 1 << 30, "nodes"),
             SPW_INTEGER("--fan", 2, 1, 100, "children of a node"),
             SPW_INTEGER("--bytes", 4, 4, 16384, "size of an item"),
             SPW_INTEGER("--width", 1, 1, 3, "1 thread, 2 warp, 3 block"),
             SPW_INTEGER("--lane-depth", 0, 0, 32, "items in a lane's stack"),
             SPW_INTEGER("--every", 0, 0, 1 << 30, "keep every so many nodes"));

void spw_setup(spw_host *host)
{
    const uint32_t limits[] = {(uint32_t)spw_integer(host, "--nodes"),
                               (uint32_t)spw_integer(host, "--every")};
    spw_table(host, "limits", limits, sizeof limits);
    spw_constant(host, "FAN", spw_integer(host, "--fan"));
    spw_constant(host, "BYTES", spw_integer(host, "--bytes"));
    spw_constant(host, "SPW_WIDTH", spw_integer(host, "--width"));
    spw_constant(host, "SPW_LANE_DEPTH", spw_integer(host, "--lane-depth"));
    spw_total(host, "nodes", SPW_SUM);
    spw_total(host, "squares", SPW_SUM);
}
#else
/* The node's number, again and again, so that a torn item shows. */
SPW_ITEM(node, (uint8_t, bytes, BYTES));
SPW_RESULT(visit, (uint8_t, parity), (uint32_t, number));
#define SPW_PUSHES FAN
#define SPW_KEEPS 1

SPW_INLINE void spw_first(spw_context *context, uint64_t index, node *item)
{
    (void)context;
    (void)index;
    (void)item;
}

SPW_INLINE void spw_step(spw_context *context, const node *item)
{
    const uint32_t *limits = spw_table_of(context, uint32_t, limits);
    uint32_t number = 0;
    for (uint32_t i = 0; i < 4; i++)
        number |= (uint32_t)item->bytes[i] << 8 * i;
    for (uint32_t i = 4; i < BYTES; i++)
        if (item->bytes[i] != item->bytes[i - 4])
            spw_fail(context, "an item is torn at byte", i);
    if (spw_lane(context) == 0) {
        spw_add(context, nodes, 1);
        spw_add(context, squares, (int64_t)number * number);
    }
    if (limits[1] > 0 && number % limits[1] == 0) {
        visit seen = {(uint8_t)(number % 2), number};
        spw_keep(context, &seen);
    }
    for (uint64_t next = (uint64_t)number * FAN + 1; next <= ((uint64_t)number + 1) * FAN; next++) {
        if (next >= limits[0])
            break;
        node child;
        for (uint32_t i = 0; i < BYTES; i++)
            child.bytes[i] = (uint8_t)(next >> 8 * (i % 4));
        spw_push(context, &child);
    }
}
#endif
