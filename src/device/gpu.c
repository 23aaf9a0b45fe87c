/* A GPU as a device. The runtime does all but load and launch code, which it cannot before CUDA
 * 12.8. The driver does that, and is opened by name so that the program starts without one. */
#include "device/device.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"

/* The end of a launch is watched closely while it is likely to be near, since a sleep lasts longer
 * than starting the next launch does. */
#define CLOSE_WATCH_SECONDS 2e-3
#define NAP_SECONDS 50e-6

/* Loading and unloading wait for the launches of other devices on the card, so code stays loaded.
 */
#define MOST_LOADED_STEPS 64

#define DRIVER_FUNCTIONS(each)                                                                     \
    each(cuGetErrorString) each(cuModuleLoadData) each(cuModuleUnload) each(cuModuleGetFunction)   \
        each(cuFuncSetAttribute) each(cuOccupancyMaxActiveBlocksPerMultiprocessor)                 \
            each(cuLaunchKernel)
#define DECLARE_FUNCTION(name) __typeof__(name) *(name);
#define FIND_FUNCTION(name) *(void **)&self->name = dlsym(self->driver, #name);

typedef struct {
    step_code code;
    CUmodule module;
    CUfunction work, thin, describe;
} loaded_code;

typedef struct {
    device base;
    double share;
    int most_shared_bytes;

    void *driver;
    DRIVER_FUNCTIONS(DECLARE_FUNCTION)

    cudaStream_t launches, copies[2]; /* a stream for each direction, so that both run at once */
    bool copying[2];
    cudaError_t copy_status; /* the first failure since finish_copies */
    uint32_t *word;          /* pinned, for peek and poke */
    double watch_until;
    bool holds_context;
    cudaEvent_t began, ended; /* around the latest timed launch */

    loaded_code loaded[MOST_LOADED_STEPS]; /* a ring */
    size_t loads;
    const loaded_code *step; /* the one that launches run */
    spw_build build;
} gpu;

/* Loading and freeing wait for all launches of the process, and meanwhile keep other threads out of
 * CUDA, so that these could never end theirs. Those calls therefore wait here first, where each
 * launch is a reader. */
static pthread_rwlock_t context_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void release_context(gpu *self)
{
    if (self->holds_context)
        pthread_rwlock_unlock(&context_lock);
    self->holds_context = false;
}

static void share_context(gpu *self)
{
    pthread_rwlock_rdlock(&context_lock);
    self->holds_context = true;
}

static void seize_context(gpu *self)
{
    release_context(self);
    pthread_rwlock_wrlock(&context_lock);
    self->holds_context = true;
}

static bool runtime_ok(cudaError_t status, const char *what, failure *error)
{
    return status == cudaSuccess || FAIL(error, "%s: %s", what, cudaGetErrorString(status));
}

static bool driver_ok(const gpu *self, CUresult status, const char *what, failure *error)
{
    const char *cause = "unknown error";
    if (status == CUDA_SUCCESS)
        return true;
    self->cuGetErrorString(status, &cause);
    return FAIL(error, "%s: %s", what, cause);
}

static void gpu_read_memory(device *base, uint64_t *free_bytes, uint64_t *total_bytes)
{
    size_t free_now = 0;
    size_t total = base->identity.memory;
    cudaMemGetInfo(&free_now, &total);
    *free_bytes = free_now;
    *total_bytes = total;
}

static void *gpu_allocate(device *base, size_t size)
{
    (void)base;
    void *memory = NULL;
    return cudaMalloc(&memory, size) == cudaSuccess ? memory : NULL;
}

static void gpu_release(device *base, void *memory, size_t size)
{
    (void)size;
    seize_context((gpu *)base);
    cudaFree(memory);
    release_context((gpu *)base);
}

static bool gpu_pin(device *base, void *memory, size_t size)
{
    (void)base;
    return cudaHostRegister(memory, size, cudaHostRegisterDefault) == cudaSuccess;
}

static void gpu_unpin(device *base, void *memory)
{
    seize_context((gpu *)base);
    cudaHostUnregister(memory);
    release_context((gpu *)base);
}

static void note_copy_status(gpu *self, cudaError_t status)
{
    if (self->copy_status == cudaSuccess)
        self->copy_status = status;
}

static void gpu_copy(device *base, copy_direction direction, void *to, const void *from,
                     size_t size)
{
    gpu *self = (gpu *)base;
    enum cudaMemcpyKind kind =
        direction == TO_HOST ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
    note_copy_status(self, cudaMemcpyAsync(to, from, size, kind, self->copies[direction]));
    self->copying[direction] = true;
}

static void await_copies(gpu *self, copy_direction direction)
{
    if (self->copying[direction])
        note_copy_status(self, cudaStreamSynchronize(self->copies[direction]));
    self->copying[direction] = false;
}

static bool gpu_wait(device *base, double seconds, bool *ended, failure *error)
{
    gpu *self = (gpu *)base;
    double until = clock_now() + seconds;
    cudaError_t status = cudaStreamQuery(self->launches);
    while (status == cudaErrorNotReady && clock_now() < until) {
        if (clock_now() < self->watch_until)
            sched_yield();
        else
            clock_sleep(NAP_SECONDS);
        status = cudaStreamQuery(self->launches);
    }
    *ended = status != cudaErrorNotReady;
    if (*ended)
        release_context(self);
    /* What a step printed comes out only at a synchronisation. */
    if (status == cudaSuccess)
        status = cudaStreamSynchronize(self->launches);
    return !*ended || status == cudaSuccess ||
           FAIL(error, "a step crashed on the GPU: %s; `spillway check` can find the line",
                cudaGetErrorString(status));
}

static bool gpu_finish_copies(device *base, failure *error)
{
    gpu *self = (gpu *)base;
    await_copies(self, TO_DEVICE);
    await_copies(self, TO_HOST);
    cudaError_t status = self->copy_status;
    self->copy_status = cudaSuccess;
    /* A crashed step makes every later call fail, and is then the cause to name. */
    bool ended = false;
    return status == cudaSuccess || (gpu_wait(base, 0, &ended, error) &&
                                     runtime_ok(status, "a copy to or from the GPU", error));
}

static uint32_t gpu_peek(device *base, const uint32_t *word)
{
    gpu *self = (gpu *)base;
    gpu_copy(base, TO_HOST, self->word, word, sizeof *word);
    await_copies(self, TO_HOST);
    return *self->word;
}

static void gpu_poke(device *base, uint32_t *word, uint32_t value)
{
    gpu *self = (gpu *)base;
    *self->word = value;
    gpu_copy(base, TO_DEVICE, word, self->word, sizeof value);
    await_copies(self, TO_DEVICE);
    self->watch_until = clock_now() + CLOSE_WATCH_SECONDS;
}

static bool launch_kernel(gpu *self, CUfunction kernel, uint32_t blocks, uint32_t threads,
                          uint32_t shared_bytes, const void *argument, failure *error)
{
    union {
        const void *constant;
        void *plain; /* the driver only reads it */
    } arguments = {argument};
    self->watch_until = clock_now() + CLOSE_WATCH_SECONDS;
    return driver_ok(self,
                     self->cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, shared_bytes,
                                          self->launches, &arguments.plain, NULL),
                     "cannot start the workers on the GPU", error);
}

static bool mark_time(gpu *self, cudaEvent_t event, failure *error)
{
    return !self->base.is_timed ||
           runtime_ok(cudaEventRecord(event, self->launches), "cannot time a launch", error);
}

static void end_turn(void *turns)
{
    sem_post(turns);
}

/* The stream does it, because this rank may be writing a file when its launch ends. */
static bool pass_turn_on(gpu *self, failure *error)
{
    bool had_turn = self->base.has_turn;
    self->base.has_turn = false;
    return !had_turn || runtime_ok(cudaLaunchHostFunc(self->launches, end_turn, self->base.turns),
                                   "cannot share the GPU", error);
}

static bool gpu_start(device *base, const spw_launch *launch, failure *error)
{
    gpu *self = (gpu *)base;
    const spw_build *build = &self->build;
    uint32_t blocks = (launch->workers + build->block_workers - 1) / build->block_workers;
    bool thins = launch->mode >= SPW_TALLY;
    share_context(self);
    bool started =
        mark_time(self, self->began, error) &&
        launch_kernel(self, thins ? self->step->thin : self->step->work, blocks,
                      build->block_threads, thins ? 0 : build->shared_bytes, launch, error) &&
        mark_time(self, self->ended, error) && pass_turn_on(self, error);
    if (!started)
        release_context(self);
    return started;
}

static double gpu_time_launch(device *base)
{
    gpu *self = (gpu *)base;
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, self->began, self->ended);
    return (double)milliseconds / 1e3;
}

static bool describe_step(gpu *self, failure *error)
{
    const char *what = "cannot read the layout of the compiled step";
    void *described = device_allocate(&self->base, sizeof self->build);
    if (described == NULL)
        return FAIL(error, "%s: the GPU has no free memory", what);
    self->build = (spw_build){0};
    bool done =
        device_copy(&self->base, TO_DEVICE, described, &self->build, sizeof self->build, error) &&
        launch_kernel(self, self->step->describe, 1, 1, 0, &described, error) &&
        runtime_ok(cudaStreamSynchronize(self->launches), what, error) &&
        device_copy(&self->base, TO_HOST, &self->build, described, sizeof self->build, error);
    device_release(&self->base, described, sizeof self->build);
    return done;
}

static bool count_resident_blocks(gpu *self, int *blocks, failure *error)
{
    const spw_build *build = &self->build;
    const char *what = "cannot fit the step on the GPU";
    if (build->shared_bytes > (uint32_t)self->most_shared_bytes)
        return REFUSE(error,
                      "the step needs %s of shared memory for its tables, SPW_SHARED_BYTES and "
                      "lane stacks, and this GPU has %s",
                      units_bytes(build->shared_bytes).text,
                      units_bytes((uint64_t)self->most_shared_bytes).text);
    TRY(driver_ok(self,
                  self->cuFuncSetAttribute(self->step->work,
                                           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                           (int)build->shared_bytes),
                  what, error));
    TRY(driver_ok(self,
                  self->cuOccupancyMaxActiveBlocksPerMultiprocessor(
                      blocks, self->step->work, (int)build->block_threads, build->shared_bytes),
                  what, error));
    return *blocks > 0 || REFUSE(error, "%s: a block needs too many registers", what);
}

static void unload(gpu *self, loaded_code *entry)
{
    if (entry->module != NULL)
        self->cuModuleUnload(entry->module);
    free(entry->code.bytes);
    *entry = (loaded_code){0};
}

/* The driver may put off loading a kernel until it is first looked up. */
static bool load_module(gpu *self, loaded_code *entry, failure *error)
{
    const char *what = "cannot load the compiled step on the GPU";
    TRY(driver_ok(self, self->cuModuleLoadData(&entry->module, entry->code.bytes), what, error));
    const char *names[] = {"spw_work", "spw_thin", "spw_describe"};
    CUfunction *kernels[] = {&entry->work, &entry->thin, &entry->describe};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        TRY(driver_ok(self, self->cuModuleGetFunction(kernels[i], entry->module, names[i]), what,
                      error));
    return true;
}

static bool choose_module(gpu *self, const step_code *code, failure *error)
{
    for (const loaded_code *old = self->loaded; old < self->loaded + MOST_LOADED_STEPS; old++)
        if (old->module != NULL && old->code.size == code->size &&
            memcmp(old->code.bytes, code->bytes, code->size) == 0) {
            self->step = old;
            return true;
        }
    loaded_code *entry = &self->loaded[self->loads++ % MOST_LOADED_STEPS];
    self->step = entry;
    seize_context(self);
    unload(self, entry);
    entry->code = (step_code){alloc_copy(code->bytes, code->size), code->size};
    bool loaded = load_module(self, entry, error);
    if (!loaded)
        unload(self, entry);
    release_context(self);
    return loaded;
}

static bool gpu_load(device *base, const step_code *code, const step_tuning *tuning,
                     spw_build *build, uint32_t *most_workers, failure *error)
{
    gpu *self = (gpu *)base;
    TRY(choose_module(self, code, error));
    TRY(describe_step(self, error));

    int resident = 0;
    TRY(count_resident_blocks(self, &resident, error));
    uint32_t per_sm = (uint32_t)resident;
    if (tuning->blocks_per_sm > 0)
        per_sm = LESSER(per_sm, tuning->blocks_per_sm);
    double blocks = fmax(floor(self->share * per_sm * base->identity.processors), 1);
    *build = self->build;
    *most_workers = (uint32_t)blocks * build->block_workers;
    return true;
}

static void gpu_close(device *base)
{
    gpu *self = (gpu *)base;
    seize_context(self);
    for (size_t i = 0; i < MOST_LOADED_STEPS; i++)
        unload(self, &self->loaded[i]);
    cudaStream_t streams[] = {self->launches, self->copies[0], self->copies[1]};
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        if (streams[i] != NULL)
            cudaStreamDestroy(streams[i]);
    cudaEvent_t events[] = {self->began, self->ended};
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (events[i] != NULL)
            cudaEventDestroy(events[i]);
    if (self->word != NULL)
        cudaFreeHost(self->word);
    release_context(self);
    if (self->driver != NULL)
        dlclose(self->driver);
    free(self);
}

static const device_methods gpu_methods = {
    .load = gpu_load,
    .read_memory = gpu_read_memory,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .pin = gpu_pin,
    .unpin = gpu_unpin,
    .copy = gpu_copy,
    .finish_copies = gpu_finish_copies,
    .start = gpu_start,
    .peek = gpu_peek,
    .poke = gpu_poke,
    .wait = gpu_wait,
    .time_launch = gpu_time_launch,
    .close = gpu_close,
};

bool device_count_gpus(uint32_t *count, failure *error)
{
    int driver_version = 0;
    int found = 0;
    *count = 0;
    cudaDriverGetVersion(&driver_version);
    if (driver_version == 0)
        return true;
    cudaError_t status = cudaGetDeviceCount(&found);
    if (status == cudaErrorNoDevice)
        return true;
    *count = (uint32_t)found;
    return runtime_ok(status, "the GPU does not work (--backend cpu does without it)", error);
}

bool device_identify_gpu(uint32_t ordinal, device_identity *identity, failure *error)
{
    struct cudaDeviceProp card;
    int watched = 0;
    const char *what = "cannot identify the GPU";
    TRY(runtime_ok(cudaGetDeviceProperties(&card, (int)ordinal), what, error));
    TRY(runtime_ok(cudaDeviceGetAttribute(&watched, cudaDevAttrKernelExecTimeout, (int)ordinal),
                   what, error));
    *identity = (device_identity){
        .uuid = "GPU",
        .backend = BACKEND_GPU,
        .architecture = (uint32_t)(10 * card.major + card.minor),
        .ordinal = ordinal,
        .processors = (uint32_t)card.multiProcessorCount,
        .memory = card.totalGlobalMem,
        .drives_display = watched != 0,
    };
    snprintf(identity->name, sizeof identity->name, "%.127s", card.name);
    /* As nvidia-smi writes it. */
    for (size_t i = 0; i < sizeof card.uuid.bytes; i++) {
        size_t used = strlen(identity->uuid);
        bool dash = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        snprintf(identity->uuid + used, sizeof identity->uuid - used, "%s%02x", dash ? "-" : "",
                 (unsigned char)card.uuid.bytes[i]);
    }
    return true;
}

static bool start_card(gpu *self, failure *error)
{
    const char *what = "cannot start the GPU";
    int ordinal = (int)self->base.identity.ordinal;
    TRY(runtime_ok(cudaSetDevice(ordinal), what, error));
    TRY(runtime_ok(cudaDeviceGetAttribute(&self->most_shared_bytes,
                                          cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal),
                   what, error));
    cudaStream_t *streams[] = {&self->launches, &self->copies[0], &self->copies[1]};
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        TRY(runtime_ok(cudaStreamCreateWithFlags(streams[i], cudaStreamNonBlocking), what, error));
    TRY(runtime_ok(cudaEventCreate(&self->began), what, error));
    TRY(runtime_ok(cudaEventCreate(&self->ended), what, error));
    TRY(runtime_ok(cudaMallocHost((void **)&self->word, sizeof *self->word), what, error));

    self->driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (self->driver == NULL)
        return FAIL(error, "%s: %s", what, dlerror());
    DRIVER_FUNCTIONS(FIND_FUNCTION)
    return true;
}

bool device_open_gpu(const device_identity *identity, double share, device **opened, failure *error)
{
    gpu *self = alloc_zeroed(1, sizeof *self);
    self->base = (device){.methods = &gpu_methods, .identity = *identity};
    self->share = share;
    if (!start_card(self, error)) {
        gpu_close(&self->base);
        return false;
    }
    *opened = &self->base;
    return true;
}
