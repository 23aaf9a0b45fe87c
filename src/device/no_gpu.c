/* Takes the place of gpu.c in a build without CUDA. */
#include "device/device.h"

bool device_count_gpus(uint32_t *count, failure *error)
{
    (void)error;
    *count = 0;
    return true;
}

bool device_identify_gpu(uint32_t ordinal, device_identity *identity, failure *error)
{
    (void)identity;
    return FAIL(error, "there is no GPU %u in a build without CUDA", ordinal);
}

bool device_open_gpu(const device_identity *identity, double share, device **opened, failure *error)
{
    (void)share;
    (void)opened;
    return device_identify_gpu(identity->ordinal, NULL, error);
}
