/* When each rank has its next turn. */
#ifndef SIMULATOR_AGENDA_H
#define SIMULATOR_AGENDA_H

typedef struct {
    double time;
    int rank;
} agenda_turn;

typedef struct {
    int size;
    agenda_turn *heap; /* the earliest is first */
    int *place;        /* of each rank in the heap */
} agenda;

agenda agenda_open(int size); /* all turns are at time 0 */
void agenda_close(agenda *self);
double agenda_time(const agenda *self, int rank);
void agenda_set(agenda *self, int rank, double time);

#endif
