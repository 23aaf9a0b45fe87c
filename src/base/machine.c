#include "base/machine.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/units.h"

static bool number_in_text(const char *text, uint64_t *number)
{
    if (text == NULL || !isdigit((unsigned char)text[0]))
        return false;
    *number = strtoull(text, NULL, 10);
    return true;
}

/* What follows `key` on the first line that has it, without blanks around it; or NULL. */
static char *text_after(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return NULL;
    char *found = NULL;
    char line[4096];
    while (found == NULL && fgets(line, sizeof line, file) != NULL) {
        const char *at = strstr(line, key);
        if (at != NULL) {
            at += strlen(key);
            at += strspn(at, " ");
            found = alloc_copy(at, strcspn(at, "\n"));
        }
    }
    fclose(file);
    return found;
}

static bool number_after(const char *path, const char *key, uint64_t *number)
{
    char *text = text_after(path, key);
    bool found = number_in_text(text, number);
    free(text);
    return found;
}

bool machine_number_in_file(const char *path, uint64_t *number)
{
    return number_after(path, "", number);
}

bool machine_number_in_variable(const char *name, uint64_t *number)
{
    return number_in_text(getenv(name), number);
}

/* A limit on any ancestor binds too, and Slurm sets it on the job's group rather than the task's.
 */
static uint64_t control_group_limit(const char *key, const char *root, const char *file)
{
    uint64_t least = UINT64_MAX;
    char *group = text_after("/proc/self/cgroup", key);
    for (char *end = group == NULL ? NULL : strchr(group, 0); end != NULL;
         end = strrchr(group, '/')) {
        *end = 0;
        char *path = alloc_format("%s%s/%s", root, group, file);
        uint64_t limit = 0;
        if (machine_number_in_file(path, &limit))
            least = LESSER(least, limit);
        free(path);
    }
    free(group);
    return least;
}

/* Slurm counts in MiB, and 0 means the whole node. */
static uint64_t slurm_limit(void)
{
    uint64_t size = 0;
    uint64_t cpus = 0;
    if (machine_number_in_variable("SLURM_MEM_PER_NODE", &size) && size > 0)
        return size * MIB;
    if (machine_number_in_variable("SLURM_MEM_PER_CPU", &size) && size > 0 &&
        machine_number_in_variable("SLURM_CPUS_ON_NODE", &cpus))
        return size * cpus * MIB;
    return UINT64_MAX;
}

uint64_t machine_memory_limit(void)
{
    const uint64_t limits[] = {
        (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
        control_group_limit("0::", "/sys/fs/cgroup", "memory.max"),
        control_group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
        slurm_limit(),
    };
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        least = LESSER(least, limits[i]);
    return least;
}

uint64_t machine_memory_available(void)
{
    uint64_t kibibytes = 0;
    return number_after("/proc/meminfo", "MemAvailable:", &kibibytes) ? kibibytes * KIB
                                                                      : UINT64_MAX;
}

core_set machine_cores(void)
{
    cpu_set_t cores[8]; /* 8192 cores */
    memset(cores, 0, sizeof cores);
    sched_getaffinity(0, sizeof cores, cores);
    return (core_set){(uint32_t)GREATER(CPU_COUNT_S(sizeof cores, cores), 1),
                      (uint32_t)crc32(0, (const unsigned char *)cores, sizeof cores)};
}
