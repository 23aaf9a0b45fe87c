#include "workload/headers.h"

#include <string.h>

#include "base/text.h"

static const char *after(const char *string)
{
    return string + strlen(string) + 1;
}

/* The first header of the set from `name` on, or NULL. */
static const char *seek(header_set set, const char *name)
{
    for (; name[0] != 0; name = after(after(name))) {
        if (set == HEADERS_OF_STEP || text_starts_with(name, "spillway"))
            return name;
    }
    return NULL;
}

void headers_add_to_key(header_set set, cache_key *key)
{
    for (const char *name = seek(set, (const char *)embedded_headers); name != NULL;
         name = seek(set, after(after(name)))) {
        cache_key_add_text(key, name);
        cache_key_add_text(key, after(name));
    }
}

bool headers_unpack(header_set set, char **folder, failure *error)
{
    cache_key key = cache_key_start("headers");
    headers_add_to_key(set, &key);
    TRY(cache_folder(&key, folder, error));
    for (const char *name = seek(set, (const char *)embedded_headers); name != NULL;
         name = seek(set, after(after(name)))) {
        if (!cache_write_file(*folder, name, after(name), error)) {
            free(*folder);
            *folder = NULL;
            return false;
        }
    }
    return true;
}
