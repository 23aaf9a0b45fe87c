#include "workload/sources.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"

#define FOLDERS_ENTRY "-I"

/* The source is stored in every output file and sent to every rank. */
#define MOST_SOURCE_BYTES (64 * MIB)
enum {
    MOST_ENTRIES = 4096
};

bool sources_is_file(const problem_entry *entry)
{
    return entry->kind == ENTRY_SOURCE && strcmp(entry->name, FOLDERS_ENTRY) != 0;
}

const problem_entry *sources_main(const problem *self)
{
    for (size_t i = 0; i < self->entries.count; i++) {
        if (sources_is_file(&self->entries.at[i]))
            return &self->entries.at[i];
    }
    return NULL;
}

void sources_copy(problem *self, const problem *from, entry_kind kind)
{
    for (size_t i = 0; i < from->entries.count; i++) {
        const problem_entry *entry = &from->entries.at[i];
        if (entry->kind == kind)
            problem_set(self, kind, entry->name, entry->bytes, entry->size);
    }
}

bool sources_name(problem *self, const char *path, failure *error)
{
    char *absolute = path_absolute(path);
    if (absolute == NULL)
        return REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    problem_settings *settings = &self->settings;
    int length = snprintf(settings->workload_path, PATH_SIZE, "%s", absolute);
    free(absolute);
    if (length >= PATH_SIZE)
        return REFUSE(error, "a workload's path can have up to %d bytes", PATH_SIZE - 1);
    const char *name = path_last_part(path);
    const char *dot = path_ending(name);
    size_t stem = dot == name ? strlen(name) : (size_t)(dot - name);
    if (stem >= SPW_NAME_SIZE)
        return REFUSE(error, "%s: a workload's name can have up to %d bytes; rename the file", path,
                      SPW_NAME_SIZE - 1);
    memset(settings->workload, 0, SPW_NAME_SIZE);
    memcpy(settings->workload, name, stem);
    return true;
}

bool sources_set_defines(problem *self, const word_list *defines, failure *error)
{
    for (size_t i = 0; i < defines->count; i++) {
        const char *define = defines->at[i];
        size_t length = text_identifier_length(define);
        if (length == 0 || (define[length] != 0 && define[length] != '=') ||
            strpbrk(define, "\r\n") != NULL || path_ends_with(define, "\\"))
            return REFUSE(error, "-D%s: expected NAME or NAME=VALUE, on one line", define);
        char *name = alloc_copy(define, length);
        const char *value = define[length] == 0 ? "1" : define + length + 1;
        problem_set(self, ENTRY_DEFINE, name, value, strlen(value));
        free(name);
    }
    return true;
}

/* A folder within the workload's own is named from there, so that the two can move together. */
static bool add_folder(const problem *self, const char *folder, text_buffer *lines, failure *error)
{
    char *within = alloc_format("%s/", folder);
    char *real = path_absolute(within);
    free(within);
    if (real == NULL)
        return REFUSE(error, "-I%s: %s", folder, strerror(errno));
    const char *path = self->settings.workload_path;
    size_t own = (size_t)(path_last_part(path) - path);
    text_add(lines, "%s\n", strncmp(real, path, own) == 0 ? real + own : real);
    free(real);
    return true;
}

bool sources_set_folders(problem *self, const word_list *folders, failure *error)
{
    text_buffer lines = {0};
    bool found = true;
    for (size_t i = 0; found && i < folders->count; i++)
        found = add_folder(self, folders->at[i], &lines, error);
    if (found && folders->count > 0)
        problem_set(self, ENTRY_SOURCE, FOLDERS_ENTRY, lines.at, lines.count);
    free(lines.at);
    return found;
}

typedef bool file_test(const problem *self, const char *name);

static bool is_held(const problem *self, const char *name)
{
    return problem_find(self, ENTRY_SOURCE, name) != NULL;
}

static bool is_on_disk(const problem *self, const char *name)
{
    char *path = path_beside(self->settings.workload_path, name);
    struct stat status;
    bool exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    free(path);
    return exists;
}

static char *try_beside(const problem *self, const char *path, const char *spelling,
                        file_test *exists)
{
    char *name = path_beside(path, spelling);
    if (exists(self, name))
        return name;
    free(name);
    return NULL;
}

/* The name of the file that a line of `includer` means, by the compiler's rules; NULL for a system
 * header. Our own header is always the embedded one, even if a -I folder has another. */
static char *resolve(const problem *self, const char *includer, const include_line *line,
                     file_test *exists)
{
    char *spelling = alloc_copy(line->name, line->length);
    bool ours = strcmp(spelling, "spillway.h") == 0;
    char *name = line->quoted && !ours ? try_beside(self, includer, spelling, exists) : NULL;
    const problem_entry *folders = problem_find(self, ENTRY_SOURCE, FOLDERS_ENTRY);
    const char *next = folders == NULL || ours ? "" : folders->bytes;
    for (const char *end = NULL; name == NULL && (end = strchr(next, '\n')) != NULL;) {
        char *folder = alloc_copy(next, (size_t)(end - next));
        name = try_beside(self, folder, spelling, exists);
        free(folder);
        next = end + 1;
    }
    free(spelling);
    return name;
}

char *sources_resolve(const problem *self, const problem_entry *file, const include_line *line)
{
    return resolve(self, file->name, line, is_held);
}

static bool capture_file(problem *self, const char *name, size_t *total_size, failure *error)
{
    char *path = path_beside(self->settings.workload_path, name);
    blob text = {0};
    bool good = false;
    if (!disk_read(path, &text))
        error_set(error, STATUS_USAGE, "cannot read %s: %s", path, strerror(errno));
    else if (strlen(text.bytes) != text.size)
        error_set(error, STATUS_USAGE, "%s holds a zero byte; save it as UTF-8 text", path);
    else if (*total_size + text.size > MOST_SOURCE_BYTES || self->entries.count >= MOST_ENTRIES)
        error_set(error, STATUS_USAGE,
                  "%s: a workload and its includes can have up to %d files and %s; pass large "
                  "tables with spw_data",
                  path, MOST_ENTRIES, units_bytes(MOST_SOURCE_BYTES).text);
    else
        good = true;
    if (good)
        problem_set(self, ENTRY_SOURCE, name, text.bytes, text.size);
    *total_size += text.size;
    free(text.bytes);
    free(path);
    return good;
}

static bool capture_includes(problem *self, problem_entry includer, size_t *total_size,
                             failure *error)
{
    include_line line;
    for (const char *cursor = includer.bytes; includes_next(&cursor, &line);) {
        char *name = resolve(self, includer.name, &line, is_on_disk);
        bool good =
            name == NULL || is_held(self, name) || capture_file(self, name, total_size, error);
        free(name);
        TRY(good);
    }
    return true;
}

bool sources_capture(problem *self, const problem *stored, failure *error)
{
    const problem_entry *folders =
        stored == NULL ? NULL : problem_find(stored, ENTRY_SOURCE, FOLDERS_ENTRY);
    if (folders != NULL)
        problem_set(self, ENTRY_SOURCE, FOLDERS_ENTRY, folders->bytes, folders->size);
    size_t total_size = 0;
    TRY(capture_file(self, path_last_part(self->settings.workload_path), &total_size, error));
    for (size_t i = 0; i < self->entries.count; i++) {
        if (sources_is_file(&self->entries.at[i]))
            TRY(capture_includes(self, self->entries.at[i], &total_size, error));
    }
    return true;
}

void sources_add_defines(const problem *self, text_buffer *code)
{
    for (size_t i = 0; i < self->entries.count; i++) {
        const problem_entry *entry = &self->entries.at[i];
        if (entry->kind == ENTRY_DEFINE)
            text_add(code, "#define %s %s\n", entry->name, (char *)entry->bytes);
    }
}

void sources_add_to_key(const problem *self, cache_key *key)
{
    cache_key_add_text(key, self->settings.workload_path);
    for (size_t i = 0; i < self->entries.count; i++) {
        const problem_entry *entry = &self->entries.at[i];
        if (entry->kind == ENTRY_SOURCE) {
            cache_key_add_text(key, entry->name);
            cache_key_add(key, entry->bytes, entry->size);
        }
    }
}
