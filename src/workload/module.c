#include "workload/module.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#include "workload/compilers.h"
#include "workload/sources.h"

/* The source is one array in the module: the mark, the version, three strings for each entry (its
 * kind, name and text), and an empty string. It is found by its mark, so that it can be compared
 * with a stored run before any code is loaded, and in a stripped module too. */
#define MARK "\177Spillway module"

/* Raise this when modules built before would no longer work, as when spw_option changes. */
#define VERSION "1"

static void add_string(text_buffer *code, const char *string)
{
    text_add_literal(code, string, strlen(string) + 1);
    text_add(code, "\n");
}

static char *module_text(const problem *source)
{
    text_buffer code = {0};
    text_add(&code, "const char spw_source[] =\n");
    add_string(&code, MARK);
    add_string(&code, VERSION);
    for (size_t i = 0; i < source->entries.count; i++) {
        const problem_entry *entry = &source->entries.at[i];
        if (entry->kind == ENTRY_SOURCE || entry->kind == ENTRY_DEFINE) {
            add_string(&code, entry->kind == ENTRY_SOURCE ? "source" : "define");
            add_string(&code, entry->name);
            add_string(&code, entry->bytes);
        }
    }
    text_add(&code, ";\n#define SPW_HOST 1\n");
    sources_add_defines(source, &code);
    text_add(&code, SOURCES_INCLUDE);
    return code.at;
}

bool module_compile(const problem *source, blob *module, char **messages, failure *error)
{
    char *text = module_text(source);
    unit host = {.source = source,
                 .text = text,
                 .headers = HEADERS_OF_HOST,
                 .compiler = &host_compiler,
                 .messages = messages};
    /* For any CPU of this family: a module is built on one node and run on others. */
    command_add_split(&host.flags, "-O3 -ffp-contract=off -pthread");
    if (messages != NULL)
        command_add_split(&host.flags, HOST_COMPILER_WARNINGS);
    bool compiled = unit_compile(&host, module, error);
    text_list_free(&host.flags);
    free(text);
    return compiled;
}

/* The loader would crash on a library that is cut short. Section headers come last in one. */
static bool is_whole_library(const blob *module)
{
    ElfW(Ehdr) header;
    TRY(module->size >= sizeof header);
    memcpy(&header, module->bytes, sizeof header);
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_shoff <= module->size &&
           (size_t)header.e_shnum * header.e_shentsize <= module->size - header.e_shoff;
}

/* Past the module's end, all strings are empty. */
static const char *next_string(const blob *module, const char **cursor)
{
    const char *string = *cursor;
    *cursor = LESSER(string + strlen(string) + 1, module->bytes + module->size);
    return string;
}

static bool read_source(const char *path, const blob *module, problem *source, failure *error)
{
    const char *cursor = memmem(module->bytes, module->size, MARK, sizeof MARK);
    if (cursor == NULL || !is_whole_library(module))
        return REFUSE(error,
                      "%s is not a workload: expected a name ending in .c, or a whole module from "
                      "`spillway build`",
                      path);
    next_string(module, &cursor);
    if (strcmp(next_string(module, &cursor), VERSION) != 0)
        return REFUSE(error, "%s is from another version of Spillway; run `spillway build` again",
                      path);
    for (const char *kind = NULL; *(kind = next_string(module, &cursor)) != 0;) {
        const char *name = next_string(module, &cursor);
        const char *text = next_string(module, &cursor);
        problem_set(source, strcmp(kind, "source") == 0 ? ENTRY_SOURCE : ENTRY_DEFINE, name, text,
                    strlen(text));
    }
    return true;
}

bool module_read(const char *path, blob *module, problem *source, failure *error)
{
    if (!disk_read(path, module))
        return REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    if (read_source(path, module, source, error))
        return true;
    free(module->bytes);
    *module = (blob){0};
    return false;
}
