#include "workload/workload.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/library.h"
#include "base/path.h"
#include "workload/builtins.h"
#include "workload/host.h"
#include "workload/module.h"
#include "workload/options.h"
#include "workload/released.h"
#include "workload/sources.h"

struct workload {
    problem source; /* the name, the path, and entries of ENTRY_SOURCE and ENTRY_DEFINE */
    blob module;    /* empty while the host part has yet to be compiled */
    library loaded;
    const char *about;
    const spw_option *options;
    void (*setup)(spw_host *host);
    bool (*next_round)(spw_host *host);
    void (*present)(spw_host *host);
};

static bool refuse_unknown(const char *name, failure *error)
{
    text_list names = builtins_list();
    text_buffer known = {0};
    for (size_t i = 0; i < names.count; i++)
        text_add(&known, "%s%s", i == 0 ? "" : ", ", names.at[i]);
    error_set(error, STATUS_USAGE,
              "unknown workload \"%s\"; expected FILE.c, a module from `spillway build`, or a "
              "built-in (%s)",
              name, names.count == 0 ? "none is installed" : known.at);
    free(known.at);
    text_list_free(&names);
    return false;
}

/* Reads a built-in's or a user's module. */
static bool read_module(workload *self, const char *name, failure *error)
{
    char *builtin = builtins_find(name);
    if (builtin == NULL && strpbrk(name, "/.") == NULL && access(name, F_OK) != 0)
        return refuse_unknown(name, error);
    const char *path = builtin == NULL ? name : builtin;
    bool found = sources_name(&self->source, path, error) &&
                 module_read(path, &self->module, &self->source, error);
    if (builtin != NULL)
        memset(self->source.settings.workload_path, 0, PATH_SIZE);
    free(builtin);
    return found;
}

static void forget_module(workload *self)
{
    free(self->module.bytes);
    self->module = (blob){0};
}

/* Both parts must see the same macros, so a module's host part is compiled again for other -D. */
static void change_defines(workload *self, const problem *wanted)
{
    for (size_t i = 0; i < wanted->entries.count; i++) {
        const problem_entry *define = &wanted->entries.at[i];
        const problem_entry *built = problem_find(&self->source, ENTRY_DEFINE, define->name);
        if (define->kind == ENTRY_DEFINE &&
            (built == NULL || strcmp(built->bytes, define->bytes) != 0)) {
            forget_module(self);
            problem_set(&self->source, ENTRY_DEFINE, define->name, define->bytes, define->size);
        }
    }
}

static bool read_source(workload *self, const workload_spec *spec, failure *error)
{
    if (path_ends_with(spec->name, ".c")) {
        TRY(sources_name(&self->source, spec->name, error));
        TRY(sources_set_folders(&self->source, &spec->includes, error));
        TRY(sources_capture(&self->source, NULL, error));
    } else {
        TRY(read_module(self, spec->name, error));
        if (spec->includes.count > 0)
            return REFUSE(error, "-I is for a FILE.c; %s holds its includes already", spec->name);
    }
    problem wanted = {0};
    bool good = sources_set_defines(&wanted, &spec->defines, error);
    change_defines(self, &wanted);
    problem_free(&wanted);
    return good;
}

static bool load(workload *self, failure *error)
{
    if (self->module.bytes == NULL)
        TRY(module_compile(&self->source, &self->module, NULL, error));
    const char *name = workload_name(self);
    TRY(library_load(&self->loaded, name, self->module.bytes, self->module.size, error));
    self->about = library_find(&self->loaded, "spw_about");
    self->options = library_find(&self->loaded, "spw_options");
    *(void **)&self->setup = library_find(&self->loaded, "spw_setup");
    *(void **)&self->next_round = library_find(&self->loaded, "spw_next_round");
    *(void **)&self->present = library_find(&self->loaded, "spw_present");
    if (self->about == NULL || self->options == NULL || self->setup == NULL)
        return REFUSE(error,
                      "%s: the part under `#if SPW_HOST` lacks %s; `spillway new FILE.c` writes an "
                      "example",
                      name, self->setup == NULL ? "spw_setup" : "SPW_WORKLOAD");
    return options_validate(self->options, name, error);
}

static bool hand_over(workload *self, bool ready, workload **opened)
{
    if (!ready)
        workload_close(self);
    *opened = ready ? self : NULL;
    return ready;
}

bool workload_open(const workload_spec *spec, workload **opened, failure *error)
{
    workload *self = alloc_zeroed(1, sizeof *self);
    return hand_over(self, read_source(self, spec, error) && load(self, error), opened);
}

bool workload_open_verbosely(const workload_spec *spec, workload **opened, char **messages,
                             failure *error)
{
    workload *self = alloc_zeroed(1, sizeof *self);
    bool ready = read_source(self, spec, error);
    forget_module(self);
    ready = ready && module_compile(&self->source, &self->module, messages, error);
    return hand_over(self, ready && load(self, error), opened);
}

bool workload_save(const workload *self, const char *path, failure *error)
{
    if (!disk_replace(path, self->module.bytes, self->module.size))
        return REFUSE(error, "cannot write %s: %s", path, strerror(errno));
    return true;
}

/* One word or some arithmetic. Anything more could be code, which a file must not bring along. */
static bool is_plain(const char *value)
{
    return text_is_identifier(value) || value[strspn(value, "0123456789xXeEuUlLfF.+-*/<>() ")] == 0;
}

static bool check_stored_defines(const workload *self, const problem *stored, failure *error)
{
    for (size_t i = 0; i < stored->entries.count; i++) {
        const problem_entry *define = &stored->entries.at[i];
        const problem_entry *built = problem_find(&self->source, ENTRY_DEFINE, define->name);
        if (define->kind != ENTRY_DEFINE || (built != NULL && !strcmp(built->bytes, define->bytes)))
            continue;
        if (!text_is_identifier(define->name) || !is_plain(define->bytes))
            return REFUSE(error,
                          "the run holds code in -D%s=%s; if you trust the file, resume it with "
                          "--stored-source",
                          define->name, (char *)define->bytes);
    }
    return true;
}

static void copy_source(problem *copy, const problem *from)
{
    memcpy(copy->settings.workload, from->settings.workload, SPW_NAME_SIZE);
    memcpy(copy->settings.workload_path, from->settings.workload_path, PATH_SIZE);
    sources_copy(copy, from, ENTRY_SOURCE);
    sources_copy(copy, from, ENTRY_DEFINE);
}

/* Changes a built-in for its source in another release, if that is what the run holds. */
static bool match_release(workload *self, const problem *stored, failure *error)
{
    bool is_released = false;
    if (workload_is_other_release(stored, &self->source))
        TRY(released_find(stored, &is_released, error));
    if (!is_released)
        return true;
    forget_module(self);
    problem_free(&self->source);
    copy_source(&self->source, stored);
    return true;
}

static bool find_again(workload *self, const problem *stored, const char *moved_to, failure *error)
{
    const problem_settings *settings = &stored->settings;
    const char *name = moved_to;
    if (name == NULL && settings->workload_path[0] != 0) {
        name = settings->workload_path;
        if (access(name, F_OK) != 0)
            return REFUSE(error,
                          "the run's workload %s is gone; name its new place with --workload PATH, "
                          "or continue with --stored-source",
                          name);
    }
    if (name != NULL && path_ends_with(name, ".c"))
        TRY(sources_name(&self->source, name, error) &&
            sources_capture(&self->source, stored, error));
    else
        TRY(read_module(self, name == NULL ? settings->workload : name, error));
    TRY(check_stored_defines(self, stored, error));
    TRY(match_release(self, stored, error));
    TRY(sources_check_files(stored, &self->source, error));
    change_defines(self, stored);
    return sources_check_defines(stored, &self->source, error);
}

bool workload_reopen(const problem *stored, const char *moved_to, bool stored_source,
                     workload **opened, failure *error)
{
    workload *self = alloc_zeroed(1, sizeof *self);
    if (stored_source)
        copy_source(&self->source, stored);
    bool found = stored_source || find_again(self, stored, moved_to, error);
    return hand_over(self, found && load(self, error), opened);
}

void workload_close(workload *self)
{
    if (self == NULL)
        return;
    library_unload(&self->loaded);
    free(self->module.bytes);
    problem_free(&self->source);
    free(self);
}

const char *workload_name(const workload *self)
{
    return self->source.settings.workload;
}

const char *workload_about(const workload *self)
{
    return self->about;
}

const spw_option *workload_options(const workload *self)
{
    return self->options;
}

void workload_print_options(const workload *self, FILE *stream)
{
    options_print(self->options, stream);
}

bool workload_parse(const workload *self, const word_list *words, problem *parsed, failure *error)
{
    *parsed = (problem){.settings = {.first_count = 1, .goal = {.bound = INT64_MAX}}};
    copy_source(parsed, &self->source);
    if (options_parse(self->options, words, parsed, error))
        return true;
    problem_free(parsed);
    return false;
}

bool workload_is_other_release(const problem *stored, const problem *parsed)
{
    const problem_settings *before = &stored->settings;
    const problem_settings *now = &parsed->settings;
    bool are_builtin = before->workload_path[0] == 0 && now->workload_path[0] == 0;
    return are_builtin && strcmp(before->workload, now->workload) == 0 &&
           !sources_check_files(stored, parsed, &(failure){0});
}

bool workload_check_same_options(const problem *stored, const problem *parsed, failure *error)
{
    return sources_check_defines(stored, parsed, error) &&
           options_check_same(stored, parsed, error);
}

bool workload_check_same(const problem *stored, const problem *parsed, failure *error)
{
    /* The same source under another name is the same workload. */
    failure difference = {0};
    if (!sources_check_files(stored, parsed, &difference)) {
        if (strcmp(stored->settings.workload, parsed->settings.workload) == 0)
            return REFUSE(error, "%s", difference.message);
        return REFUSE(error, "the run is of the workload %s, not %s; choose another output file",
                      stored->settings.workload, parsed->settings.workload);
    }
    return workload_check_same_options(stored, parsed, error);
}

typedef struct {
    const workload *callee;
    bool again;
} call;

static void call_setup(spw_host *host, void *argument)
{
    ((call *)argument)->callee->setup(host);
}

static void call_next_round(spw_host *host, void *argument)
{
    call *made = argument;
    made->again = made->callee->next_round(host);
}

static void call_present(spw_host *host, void *argument)
{
    ((call *)argument)->callee->present(host);
}

/* Whether the module may call one of the C library's functions that keep state between calls. */
static bool has_hidden_state(const workload *self)
{
    static const char *const endings[] = {"rand", "random", "rand48", "strtok"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (memmem(self->module.bytes, self->module.size, endings[i], strlen(endings[i]) + 1))
            return true;
    return false;
}

/* The runs of a batch are threads, and would draw each other's random numbers. */
static bool call_undisturbed(spw_host *host, void (*function)(spw_host *, void *), call *made,
                             failure *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!has_hidden_state(made->callee))
        return host_call(host, function, made, error);
    pthread_mutex_lock(&lock);
    bool accepted = host_call(host, function, made, error);
    pthread_mutex_unlock(&lock);
    return accepted;
}

bool workload_setup(const workload *self, problem *parsed, double *seconds, failure *error)
{
    spw_host host = {.options = self->options, .problem = parsed, .changes = parsed};
    host.read_at = clock_now();
    TRY(call_undisturbed(&host, call_setup, &(call){.callee = self}, error));
    *seconds = clock_now() - host.read_at;
    return true;
}

bool workload_has_rounds(const workload *self)
{
    return self->next_round != NULL;
}

bool workload_next_round(const workload *self, problem *current, const spw_shape *shape,
                         const run_outcome *outcome, bool *again, failure *error)
{
    spw_host host = {.options = self->options,
                     .problem = current,
                     .changes = current,
                     .outcome = outcome,
                     .shape = shape};
    call made = {.callee = self};
    TRY(self->next_round == NULL || call_undisturbed(&host, call_next_round, &made, error));
    *again = made.again;
    current->settings.round += made.again;
    return true;
}

bool workload_present(const workload *self, const problem *current, const spw_shape *shape,
                      const run_outcome *outcome, FILE *stream, failure *error)
{
    spw_host host = {.options = self->options,
                     .problem = current,
                     .outcome = outcome,
                     .shape = shape,
                     .stream = stream};
    return self->present == NULL || host_call(&host, call_present, &(call){.callee = self}, error);
}
