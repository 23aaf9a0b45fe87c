#include <inttypes.h>

#include "cli/command.h"
#include "cli/json.h"
#include "device/device.h"

static void print_gpu(const device_identity *gpu, bool json)
{
    if (!json) {
        printf("GPU %u: %s, sm_%u, %u multiprocessors, %s (%s)\n", gpu->ordinal, gpu->name,
               gpu->architecture, gpu->processors, units_bytes(gpu->memory).text, gpu->uuid);
        return;
    }
    printf("%s{\"name\": ", gpu->ordinal > 0 ? ", " : "");
    json_text(gpu->name, stdout);
    printf(", \"uuid\": \"%s\", \"architecture\": %u, \"multiprocessors\": %u, \"memory\": %" PRIu64
           "}",
           gpu->uuid, gpu->architecture, gpu->processors, gpu->memory);
}

static bool list_devices(invocation *call, failure *error)
{
    bool json = call->given.json;
    uint32_t count = 0;
    device_identity identity;
    TRY(device_count_gpus(&count, error));
    fputs(json ? "{\"gpus\": [" : count == 0 ? "No GPU was found.\n" : "", stdout);
    for (uint32_t ordinal = 0; ordinal < count; ordinal++) {
        TRY(device_identify_gpu(ordinal, &identity, error));
        print_gpu(&identity, json);
    }
    device_identify_cpu(&identity);
    if (json)
        printf("], \"cpu\": {\"cores\": %u, \"memory\": %" PRIu64 "}}\n", identity.processors,
               identity.memory);
    else
        printf("CPU: %u cores, %s\n", identity.processors, units_bytes(identity.memory).text);
    return true;
}

const command devices_command = {
    .name = "devices",
    .summary = "list the GPUs and cores that this process can use",
    .syntax = {.tables = {json_options}},
    .execute = list_devices,
};
