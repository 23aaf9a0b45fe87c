#include "agenda.h"

#include "base/alloc.h"

static void settle(agenda *self, int place, agenda_turn turn)
{
    self->heap[place] = turn;
    self->place[turn.rank] = place;
}

agenda agenda_open(int size)
{
    agenda self = {.size = size,
                   .heap = alloc_zeroed((size_t)size, sizeof *self.heap),
                   .place = alloc_zeroed((size_t)size, sizeof *self.place)};
    for (int rank = 0; rank < size; rank++)
        settle(&self, rank, (agenda_turn){.rank = rank});
    return self;
}

void agenda_close(agenda *self)
{
    free(self->heap);
    free(self->place);
}

double agenda_time(const agenda *self, int rank)
{
    return self->heap[self->place[rank]].time;
}

void agenda_set(agenda *self, int rank, double time)
{
    int place = self->place[rank];
    for (; place > 0 && self->heap[(place - 1) / 2].time > time; place = (place - 1) / 2)
        settle(self, place, self->heap[(place - 1) / 2]);
    for (int child = 2 * place + 1; child < self->size; child = 2 * place + 1) {
        child += child + 1 < self->size && self->heap[child + 1].time < self->heap[child].time;
        if (self->heap[child].time >= time)
            break;
        settle(self, place, self->heap[child]);
        place = child;
    }
    settle(self, place, (agenda_turn){time, rank});
}
