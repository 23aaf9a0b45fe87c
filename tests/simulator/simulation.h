/* Runs the real protocol on modelled ranks, in simulated time, and checks what it promises. The
 * same scenario always takes the same course. */
#ifndef SIMULATOR_SIMULATION_H
#define SIMULATOR_SIMULATION_H

#include "device.h"

typedef struct {
    uint64_t seed;
    int ranks, ranks_a_node;
    uint64_t steps; /* in one tree, whose root starts on one rank */

    device_model device;
    double slow_fraction, slowdown; /* this fraction of the ranks is up to so many times slower */
    double memory_spread;           /* a rank has up to so many times the device's capacity */
    double shortest_poll, longest_poll; /* seconds; each rank has its own interval between these */

    double node_latency, network_latency; /* seconds; a message takes up to twice as long */
    double item_seconds;                  /* on the wire */
    uint64_t parcel_items;

    double longest_delay;     /* seconds, for each of the next two and for a cut */
    double delay_chance;      /* that a message is held up */
    double absences_a_second; /* of each rank, in which it neither polls nor steps */
    double wishes_a_second;   /* for a cut, among all ranks */
    double failures_a_second; /* among all ranks */
    double stall_limit;       /* so many seconds with no step anywhere are a hang */
} scenario;

typedef struct {
    const char *violation; /* the first broken promise; NULL if there is none */
    protocol_verdict verdict;
    double seconds;
    double efficiency; /* steps, over what all ranks could have made in that time */
    uint64_t cuts, stolen, overflow;
    uint64_t sweep_messages, trade_messages;
    uint64_t most_trade_messages; /* that any one rank sent */
} simulation_result;

simulation_result simulate(const scenario *plan);

#endif
