#include "workload/unit.h"

#include <string.h>

#include "workload/sources.h"

#define UNIT_FILE "unit.c"

/* Drops the lines that only say that the unit includes the workload. */
static void tidy_messages(char *messages, const char *unit_path)
{
    char *inclusion = alloc_format("from %s:", unit_path);
    char *kept = messages;
    for (const char *line = messages; *line != 0;) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        if (memmem(line, length, inclusion, strlen(inclusion)) == NULL)
            kept = (char *)memmove(kept, line, length) + length;
        line += length;
    }
    while (kept > messages && kept[-1] == '\n')
        kept--;
    *kept = 0;
    free(inclusion);
}

static bool compile_files(const unit *self, const unit_files *files, blob *code, failure *error)
{
    char *messages = NULL;
    TRY(self->compiler->compile(files, code, &messages, error));
    tidy_messages(messages, files->path);
    if (code->bytes == NULL)
        error_set(error, STATUS_USAGE, "%s does not compile%s:\n%s",
                  sources_main(self->source)->name, self->compiler->purpose, messages);
    if (self->messages != NULL)
        *self->messages = messages;
    else
        free(messages);
    return code->bytes != NULL;
}

static bool make_code(const void *recipe, const cache_key *key, blob *code, failure *error)
{
    const unit *self = recipe;
    char *folder = NULL;
    TRY(cache_folder(key, &folder, error));
    char *path = alloc_format("%s/" UNIT_FILE, folder);
    char *headers = NULL;
    bool made = headers_unpack(self->headers, &headers, error) &&
                sources_unpack(self->source, folder, error) &&
                cache_write_file(folder, UNIT_FILE, self->text, error) &&
                compile_files(self, &(unit_files){path, headers, &self->flags}, code, error);
    free(headers);
    free(path);
    free(folder);
    return made;
}

bool unit_compile(const unit *self, blob *code, failure *error)
{
    if (sources_main(self->source) == NULL)
        return REFUSE(error, "the run holds no source for its workload; the file is damaged");
    cache_key key = cache_key_start("code");
    cache_key_add_text(&key, self->text);
    sources_add_to_key(self->source, &key);
    headers_add_to_key(self->headers, &key);
    command_add_to_key(&self->flags, &key);
    self->compiler->add_to_key(&key);
    if (self->messages == NULL)
        return cache_obtain(&key, make_code, self, code, error);
    /* The cache holds no messages. */
    blob made = {0};
    bool done =
        make_code(self, &key, &made, error) && cache_put(&key, made.bytes, made.size, error);
    if (done)
        *code = made;
    else
        free(made.bytes);
    return done;
}
