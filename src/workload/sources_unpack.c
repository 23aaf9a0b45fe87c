/* Writing a problem's source files out for a compiler. */
#include "workload/sources.h"

#include <string.h>

#include "base/path.h"

/* Unpacked files are named by number, so that no name in a stored run can lead out of the cache. */
static size_t file_number(const problem *self, const problem_entry *file)
{
    size_t number = 0;
    for (const problem_entry *entry = self->entries.at; entry < file; entry++)
        number += sources_is_file(entry);
    return number;
}

static void add_with_numbered_includes(const problem *self, const problem_entry *file,
                                       text_buffer *code)
{
    const char *copied = file->bytes;
    copied += text_byte_order_mark_length(copied);
    include_line line;
    for (const char *cursor = copied; includes_next(&cursor, &line);) {
        char *name = sources_resolve(self, file, &line);
        if (name != NULL) {
            text_add_bytes(code, copied, (size_t)(line.name - 1 - copied));
            text_add(code, "\"source-%zu.h\"",
                     file_number(self, problem_find(self, ENTRY_SOURCE, name)));
            copied = cursor;
        }
        free(name);
    }
    text_add(code, "%s\n", copied);
}

/* The path of a file with this text, for messages and debuggers: the original, or else a copy. */
static bool find_original(const problem *self, const problem_entry *file, const char *folder,
                          char **path, failure *error)
{
    *path = path_beside(self->settings.workload_path, file->name);
    if ((*path)[0] == '/' && disk_holds(*path, file->bytes, file->size))
        return true;
    free(*path);
    *path = alloc_format("%s/%zu/%s", folder, file_number(self, file), path_last_part(file->name));
    return cache_write_file(folder, *path + strlen(folder) + 1, file->bytes, error);
}

static bool unpack_file(const problem *self, const problem_entry *file, const char *folder,
                        failure *error)
{
    char *original = NULL;
    bool found = find_original(self, file, folder, &original, error);
    /* NVRTC writes the name into its assembly with no escapes. */
    for (char *awkward = original; (awkward = strpbrk(awkward, "\"\\\n")) != NULL;)
        *awkward = '_';
    text_buffer code = {0};
    text_add(&code, "#line 1 ");
    text_add_literal(&code, original, strlen(original));
    text_add(&code, "\n");
    add_with_numbered_includes(self, file, &code);
    char *name = alloc_format("source-%zu.h", file_number(self, file));
    bool written = found && cache_write_file(folder, name, code.at, error);
    free(name);
    free(code.at);
    free(original);
    return written;
}

bool sources_unpack(const problem *self, const char *folder, failure *error)
{
    for (size_t i = 0; i < self->entries.count; i++) {
        if (sources_is_file(&self->entries.at[i]))
            TRY(unpack_file(self, &self->entries.at[i], folder, error));
    }
    return true;
}
