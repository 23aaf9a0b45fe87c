#ifndef BENCH_CHECKED_CUH
#define BENCH_CHECKED_CUH

#include <cstdio>
#include <cstdlib>

/* Ends the program if a CUDA call has failed. */
static void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    exit(1);
}

#endif
