#include <string.h>

#include "base/units.h"
#include "cluster/world.h"

/* Blocks travel in pieces, because MPI counts in ints. Some transports move data only while both
 * sides poll, so a piece is small enough to arrive before the wait for it backs off. */
static const size_t piece_size = MIB;

static int piece_at(size_t offset, size_t size)
{
    return (int)LESSER(size - offset, piece_size);
}

void cluster_broadcast(cluster *self, int root, void *bytes, size_t size)
{
    for (size_t offset = 0; self->size > 1 && offset < size; offset += piece_size) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibcast((char *)bytes + offset, piece_at(offset, size), MPI_BYTE, root, MPI_COMM_WORLD,
                   &request);
        world_wait(self, &request,
                   (awaited){"a broadcast", root == self->rank ? UNKNOWN_RANK : root});
    }
}

void cluster_broadcast_block(cluster *self, int root, void **bytes, size_t *size)
{
    cluster_broadcast(self, root, size, sizeof *size);
    /* With a zero byte after it, as from alloc_copy. */
    if (self->rank != root)
        *bytes = *size == 0 ? NULL : alloc_zeroed(*size + 1, 1);
    cluster_broadcast(self, root, *bytes, *size);
}

bool cluster_agree(cluster *self, bool succeeded, const char *what, failure *error)
{
    if (self->size == 1)
        return succeeded;
    int first_failed = succeeded ? self->size : self->rank;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    world_wait(self, &request, (awaited){what, UNKNOWN_RANK});
    if (first_failed == self->size)
        return true;

    cluster_broadcast(self, first_failed, error, sizeof *error);
    if (first_failed != 0) {
        failure cause = *error;
        error->status = STATUS_OK;
        error_set(error, cause.status, "rank %d: %s", first_failed, cause.message);
    }
    return false;
}

void *cluster_gather_all(cluster *self, const void *bytes, size_t size)
{
    if (self->size == 1)
        return alloc_copy(bytes, size);
    void *gathered = alloc_zeroed((size_t)self->size, size);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(bytes, (int)size, MPI_BYTE, gathered, (int)size, MPI_BYTE, MPI_COMM_WORLD,
                   &request);
    world_wait(self, &request, (awaited){"an exchange among all ranks", UNKNOWN_RANK});
    return gathered;
}

static void send_block(cluster *self, const char *bytes, size_t size)
{
    for (size_t offset = 0; offset < size; offset += piece_size) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(bytes + offset, piece_at(offset, size), MPI_BYTE, 0, TAG_GATHER, MPI_COMM_WORLD,
                  &request);
        world_wait(self, &request, (awaited){"a gather", 0});
    }
}

typedef struct {
    MPI_Request request;
    int from;
} expected_piece;

/* All receives are posted before the first wait, so that no rank waits for its turn. */
static void receive_blocks(cluster *self, char *block, const size_t *sizes)
{
    LIST(expected_piece) pieces = {0};
    for (int rank = 1; rank < self->size; rank++) {
        block += sizes[rank - 1];
        for (size_t offset = 0; offset < sizes[rank]; offset += piece_size) {
            LIST_ADD(pieces, (expected_piece){.from = rank});
            MPI_Irecv(block + offset, piece_at(offset, sizes[rank]), MPI_BYTE, rank, TAG_GATHER,
                      MPI_COMM_WORLD, &pieces.at[pieces.count - 1].request);
        }
    }
    for (size_t index = 0; index < pieces.count; index++)
        world_wait(self, &pieces.at[index].request, (awaited){"a gather", pieces.at[index].from});
    free(pieces.at);
}

void *cluster_gather(cluster *self, const void *bytes, size_t size, size_t *gathered_size)
{
    size_t *sizes = cluster_gather_all(self, &size, sizeof size);
    char *gathered = NULL;
    *gathered_size = 0;
    if (self->rank == 0) {
        for (int rank = 0; rank < self->size; rank++)
            *gathered_size += sizes[rank];
        gathered = alloc_zeroed(*gathered_size + 1, 1);
        if (size > 0)
            memcpy(gathered, bytes, size);
        receive_blocks(self, gathered, sizes);
    } else {
        send_block(self, bytes, size);
    }
    free(sizes);
    return gathered;
}
