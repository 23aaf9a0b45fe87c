/* The options that several commands share, and the readers of their values. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "cli/options.h"

enum {
    MOST_COUNT = 1000000 /* above any machine's threads or GPUs */
};

static bool read_text(const char *text, void *member)
{
    *(const char **)member = text;
    return text[0] != 0;
}

static bool read_list(const char *text, void *member)
{
    LIST_ADD(*(word_list *)member, text);
    return text[0] != 0;
}

/* Reads digits, and moves `*text` past them. */
static bool read_whole(const char **text, uint32_t least, uint32_t most, uint32_t *number)
{
    TRY(isdigit((unsigned char)**text));
    char *end = NULL;
    unsigned long value = strtoul(*text, &end, 10);
    *text = end;
    *number = (uint32_t)value;
    return value >= least && value <= most;
}

static bool read_count(const char *text, void *member)
{
    return read_whole(&text, 1, MOST_COUNT, member) && *text == 0;
}

static bool read_time(const char *text, void *member)
{
    double *seconds = member;
    return units_parse_time(text, seconds) && *seconds > 0;
}

static bool read_cap(const char *text, void *member)
{
    return units_parse_cap(text, member);
}

static bool read_percent(const char *text, void *member)
{
    char *end = NULL;
    double percent = strtod(text, &end);
    *(double *)member = percent / 100;
    return (*end == 0 || strcmp(end, "%") == 0) && percent >= 1 && percent <= 100;
}

static bool read_backend(const char *text, void *member)
{
    static const char *const names[] = {[BACKEND_AUTO] = "auto",
                                        [BACKEND_GPU] = "gpu",
                                        [BACKEND_CPU] = "cpu",
                                        [BACKEND_LANES] = "lanes"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(text, names[i]) == 0) {
            *(backend_kind *)member = (backend_kind)i;
            return true;
        }
    return false;
}

static bool read_order(const char *text, void *member)
{
    bool breadth = strcmp(text, "breadth") == 0;
    *(search_order *)member = breadth ? ORDER_BREADTH : ORDER_DEPTH;
    return breadth || strcmp(text, "depth") == 0;
}

static bool skip(const char **text, const char *prefix)
{
    TRY(text_starts_with(*text, prefix));
    *text += strlen(prefix);
    return true;
}

/* The limits on warps, blocks and registers are CUDA's. */
static bool read_tuning_pair(const char **text, step_tuning *tuning)
{
    if (skip(text, "warps="))
        return read_whole(text, 1, 32, &tuning->block_warps);
    if (skip(text, "blocks="))
        return read_whole(text, 1, 32, &tuning->blocks_per_sm);
    if (skip(text, "registers="))
        return read_whole(text, 16, 255, &tuning->registers);
    if (skip(text, "quantum="))
        return read_whole(text, 1, 65536, &tuning->quantum);
    uint32_t depth = 0;
    TRY(skip(text, "lane-depth=") && (skip(text, "-1") || read_whole(text, 0, 64, &depth)));
    tuning->lane_depth = depth == 0 ? -1 : (int32_t)depth;
    return true;
}

static bool read_tuning(const char *text, void *member)
{
    do
        TRY(read_tuning_pair(&text, member));
    while (skip(&text, ","));
    return *text == 0;
}

const value_reader text_value = {read_text, "a name"};
static const value_reader list_value = {read_list, "a name"};
const value_reader count_value = {read_count, "a whole number from 1 to 1000000"};
const value_reader time_value = {read_time,
                                 "a time above zero with its unit (0.5s, 10m, 2h) or D-HH:MM:SS"};
static const value_reader cap_value = {read_cap,
                                       "a size with its unit (64M, 1.25G) or a share (80%)"};
static const value_reader percent_value = {read_percent, "a percentage from 1 to 100"};

static const value_reader backend_value = {read_backend, "auto, gpu, cpu or lanes"};
static const value_reader order_value = {read_order, "depth or breadth"};
static const value_reader tuning_value = {
    read_tuning, "any of warps=1..32, blocks=1..32, registers=16..255, quantum=1..65536 and "
                 "lane-depth=0..64, with commas between"};

const option output_options[] = {
    VALUE_OPTION("-o", "FILE.h5", text_value, run.output,
                 "the run's file (default: the workload's name and the time)"),
    FLAG_OPTION("--resume", resume, "continue that file if it is there; for job scripts"),
    FLAG_OPTION("--force", force, "replace that file if it is there"),
    {0}};

const option problem_options[] = {
    VALUE_OPTION("--input", "FILE", text_value, run.input,
                 "first items, by field name, from a CSV or HDF5 file, or FILE:/DATASET"),
    {0}};

const option source_options[] = {VALUE_OPTION("-D", "NAME[=VALUE]", list_value,
                                              run.workload.defines,
                                              "define a macro for the workload's source"),
                                 VALUE_OPTION("-I", "DIR", list_value, run.workload.includes,
                                              "look for the workload's includes here too"),
                                 {0}};

const option device_options[] = {
    VALUE_OPTION("--backend", "auto|gpu|cpu|lanes", backend_value, run.backend,
                 "where steps run (default: the GPU, if there is one); lanes emulates a GPU's "
                 "warps on the CPU, for tests"),
    VALUE_OPTION("--threads", "N", count_value, run.threads,
                 "threads of each rank on the CPU (default: its share of the cores)"),
    VALUE_OPTION("--gpu-share", "PERCENT", percent_value, run.gpu_share,
                 "use only this share of the card's multiprocessors"),
    VALUE_OPTION("--order", "depth|breadth", order_value, run.order,
                 "newest items first (the default), or oldest"),
    VALUE_OPTION("--device-memory", "SIZE", cap_value, run.device_memory,
                 "cap on each rank's queue, on GPU or CPU: 64M, 1.25G, 80%"),
    VALUE_OPTION("--host-memory", "SIZE", cap_value, run.host_memory,
                 "cap on each rank's overflow in host memory"),
    VALUE_OPTION(
        "--tuning", "KEY=N,...", tuning_value, run.tuning,
        "warps, blocks, registers, quantum, lane-depth; these change speed, never answers"),
    {0}};

const option checkpoint_options[] = {
    VALUE_OPTION("--checkpoint-every", "TIME", time_value, run.checkpoint_seconds,
                 "0.5s, 10m, 2h, or Slurm's D-HH:MM:SS (default 10m)"),
    VALUE_OPTION("--time-limit", "TIME", time_value, run.time_limit_seconds,
                 "checkpoint and stop after this long, with exit status 75"),
    VALUE_OPTION("--stall-limit", "TIME", time_value, run.stall_seconds,
                 "give up when a step or a rank has not answered for this long (default 10m)"),
    VALUE_OPTION("--spill-dir", "DIR", text_value, run.spill_dir,
                 "scratch folder for overflow to disk (default: beside the run's file)"),
    FLAG_OPTION("--keep-parts", run.keep_parts,
                "leave a finished run's results in FILE.h5.parts, unmerged"),
    {0}};

const option json_options[] = {FLAG_OPTION("--json", json, "print one JSON object on stdout"), {0}};

const option quiet_options[] = {
    FLAG_OPTION("--quiet", quiet, "no progress or notes on stderr; warnings still appear"), {0}};
