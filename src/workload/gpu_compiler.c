#include "config.h"

#include "workload/compilers.h"

#ifdef HAVE_CUDA

#include <dlfcn.h>
#include <nvrtc.h>
#include <pthread.h>

/* The warnings left out are of unused variables and functions, which constants often leave. */
#define FLAGS                                                                                      \
    "-std=c++20 -default-device --device-int128 -lineinfo --pre-include=dialect.h "                \
    "--diag-suppress=177,550"

#define NVRTC_FUNCTIONS(EACH)                                                                      \
    EACH(nvrtcCreateProgram)                                                                       \
    EACH(nvrtcDestroyProgram)                                                                      \
    EACH(nvrtcCompileProgram)                                                                      \
    EACH(nvrtcGetErrorString)                                                                      \
    EACH(nvrtcGetProgramLogSize)                                                                   \
    EACH(nvrtcGetProgramLog)                                                                       \
    EACH(nvrtcGetCUBINSize)                                                                        \
    EACH(nvrtcGetCUBIN)

#define DECLARE(name) __typeof__(name) *(name);
static struct {
    NVRTC_FUNCTIONS(DECLARE)
    failure error;
} nvrtc;

static void *find_function(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (function == NULL)
        error_set(&nvrtc.error, STATUS_FAILED, "cannot use NVRTC: %s", dlerror());
    return function;
}

/* NVRTC loads its built-ins by name, and finds them outside the library path only if they are
 * loaded already. */
static void load(void)
{
    void *library = NULL;
    if (dlopen(NVRTC_FOLDER "/" NVRTC_BUILTINS_SONAME, RTLD_NOW) != NULL)
        library = dlopen(NVRTC_FOLDER "/" NVRTC_SONAME, RTLD_NOW);
    if (library == NULL)
        library = dlopen(NVRTC_SONAME, RTLD_NOW);
    if (library == NULL) {
        error_set(&nvrtc.error, STATUS_FAILED,
                  "cannot load NVRTC from " NVRTC_FOLDER " or the library path: %s; load the CUDA "
                  "module, or add its lib64 to LD_LIBRARY_PATH",
                  dlerror());
        return;
    }
#define FIND(name) *(void **)&nvrtc.name = find_function(library, #name);
    NVRTC_FUNCTIONS(FIND)
}

static void add_to_key(cache_key *key)
{
    cache_key_add_text(key, NVRTC_BUILTINS_SONAME " " FLAGS);
    cache_key_add_file(key, NVRTC_FOLDER "/" NVRTC_SONAME);
}

static nvrtcResult compile_program(nvrtcProgram program, const unit_files *files)
{
    command_line flags = {0};
    command_add_split(&flags, FLAGS);
    for (size_t i = 0; i < files->flags->count; i++)
        command_add(&flags, files->flags->at[i]);
    const char *folders[] = {"", "/standard"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        char *flag = alloc_format("--include-path=%s%s", files->headers, folders[i]);
        command_add(&flags, flag);
        free(flag);
    }
    nvrtcResult result =
        nvrtc.nvrtcCompileProgram(program, (int)flags.count, (const char *const *)flags.at);
    text_list_free(&flags);
    return result;
}

static char *read_log(nvrtcProgram program)
{
    size_t size = 0;
    nvrtc.nvrtcGetProgramLogSize(program, &size);
    char *log = alloc_zeroed(size + 1, 1);
    nvrtc.nvrtcGetProgramLog(program, log);
    return log;
}

static bool take_outcome(nvrtcProgram program, nvrtcResult result, blob *code, char **messages,
                         failure *error)
{
    char *log = read_log(program);
    if (result != NVRTC_SUCCESS && result != NVRTC_ERROR_COMPILATION) {
        error_set(error, STATUS_FAILED, "NVRTC failed with %s%s\n%s",
                  nvrtc.nvrtcGetErrorString(result),
                  result == NVRTC_ERROR_INVALID_OPTION
                      ? "; build Spillway with a CUDA toolkit that supports this GPU"
                      : "",
                  log);
        free(log);
        return false;
    }
    *messages = log;
    if (result == NVRTC_SUCCESS) {
        nvrtc.nvrtcGetCUBINSize(program, &code->size);
        code->bytes = alloc_zeroed(code->size + 1, 1);
        nvrtc.nvrtcGetCUBIN(program, code->bytes);
    }
    return true;
}

static bool compile(const unit_files *files, blob *code, char **messages, failure *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (nvrtc.error.status != STATUS_OK)
        return FAIL(error, "%s", nvrtc.error.message);
    blob text = {0};
    if (!disk_read(files->path, &text))
        return FAIL(error, "cannot read %s", files->path);
    nvrtcProgram program = NULL;
    nvrtcResult result = nvrtc.nvrtcCreateProgram(&program, text.bytes, files->path, 0, NULL, NULL);
    free(text.bytes);
    if (result == NVRTC_SUCCESS)
        result = compile_program(program, files);
    bool ended = take_outcome(program, result, code, messages, error);
    nvrtc.nvrtcDestroyProgram(&program);
    return ended;
}

#else

static void add_to_key(cache_key *key)
{
    cache_key_add_text(key, "no CUDA");
}

static bool compile(const unit_files *files, blob *code, char **messages, failure *error)
{
    (void)files;
    (void)code;
    (void)messages;
    return FAIL(error, "this Spillway was built without CUDA; configure it with --with-cuda=DIR");
}

#endif

const unit_compiler gpu_compiler = {" for the GPU", add_to_key, compile};
