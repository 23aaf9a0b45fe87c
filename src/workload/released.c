#include "workload/released.h"

#include <errno.h>
#include <string.h>

#include "workload/process.h"
#include "workload/sources.h"

#define LISTING "listing"

/* The SHA-256 of each one's listing. tests/test_format.py names any that is missing. */
static const char *const digests[] = {
    /* 0.1.0 */
    "6efa1217f281b39926d5df3b27cea6945973900b8e9c54d113ea3e25e8908792",
    "10af57ca0366515d05533c75e4a1060d8799bf1d9c3a7a10d407d53072d767ff",
    "4fd4ef72280fdd52a38104218d74e8a62ec548c16694bd0d8e3594dd43a987c9",
    "81ec7c6aaac70e166c9b7c32dcb7257b3609b293a53c674359de66c95bab1485",
    "e12388439515bca259f47ae5986507b2e840448012844e50cec3863fcb011e07",
    /* 0.2.0 */
    "ccafc6c25c1ef0e7e9abbbe87af435d78fdd7fde64e718c8f5566a86e155ec8e",
    "820a84dd6503f97e7710b18d13c71d01905688702407491e3dbd3002a0d31a57",
    "a9fe0cacc078c099bd53e91cb94aff3bc224ce18b8712b3d84fa9dc0352d7dd7",
    /* 0.2.1 */
    "e5bc6ea53eef1c94bee9ead6e216659e6cdd64ad8e52dc70789abebf36d856d4",
    /* 0.3.0 */
    "cdb076f7db151b3064a158f0fbf7f9b4592481d61d62f4d6157c1dc64226a121",
    "18004c7758f7c5974d5ca5060acf7410460ecaacecb3de4a7003738bafdcf003",
};

/* The name, the length and the text of each file, with a line break after the first two. */
static bool write_listing(const problem *stored, const char *folder, failure *error)
{
    text_buffer listing = {0};
    text_add_bytes(&listing, "", 0);
    for (size_t i = 0; i < stored->entries.count; i++) {
        const problem_entry *file = &stored->entries.at[i];
        if (file->kind != ENTRY_SOURCE)
            continue;
        /* Other files could otherwise give the same listing. */
        bool is_plain = strchr(file->name, '\n') == NULL && strlen(file->bytes) == file->size;
        text_add(&listing, "%s\n%zd\n%s", file->name, is_plain ? (ssize_t)file->size : -1,
                 (char *)file->bytes);
    }
    bool written = cache_write_file(folder, LISTING, listing.at, error);
    free(listing.at);
    return written;
}

static bool look_up_listing(const char *folder, bool *is_released, failure *error)
{
    char *path = alloc_format("%s/" LISTING, folder);
    command_line command = {0};
    command_add_split(&command, "sha256sum --zero --");
    command_add(&command, path);
    process_result result = {0};
    bool ran =
        process_run(&command, NULL, 0, &result) ||
        FAIL(error, "cannot run sha256sum to recognise the run's source: %s", strerror(errno));
    for (size_t i = 0; ran && i < COUNT_OF(digests); i++)
        *is_released |= text_starts_with(result.output.bytes, digests[i]);
    process_result_free(&result);
    text_list_free(&command);
    free(path);
    return ran;
}

bool released_find(const problem *stored, bool *is_released, failure *error)
{
    *is_released = false;
    cache_key key = cache_key_start(LISTING);
    sources_add_to_key(stored, &key);
    char *folder = NULL;
    bool found = cache_folder(&key, &folder, error) && write_listing(stored, folder, error) &&
                 look_up_listing(folder, is_released, error);
    free(folder);
    return found;
}
