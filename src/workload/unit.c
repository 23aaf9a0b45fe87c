#include "workload/unit.h"

#include "workload/messages.h"
#include "workload/sources.h"

#define UNIT_FILE "unit.c"

static bool compile_files(const unit *self, const unit_files *files, blob *code, failure *error)
{
    char *said = NULL;
    TRY(self->compiler->compile(files, code, &said, error));
    char *messages = messages_explain(said, files);
    free(said);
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
