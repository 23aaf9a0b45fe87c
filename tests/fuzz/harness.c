/* The entry point that all fuzz targets share; see fuzz.h. */
#include <string.h>

#include "fuzz.h"
#include "workload/host.h"
#include "workload/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static void write_file(const char *path, const uint8_t *bytes, size_t size)
{
    /* Some file systems flush a file that is replaced by truncation, which is ten times slower. */
    remove(path);
    FILE *file = fopen(path, "wb");
    if (file == NULL || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
        perror(path);
        abort();
    }
}

static void write_files(const fuzz_case *chosen, const uint8_t *input, size_t size)
{
    const uint8_t *end = input + size;
    size_t count = 0;
    while (count < COUNT_OF(chosen->files) && chosen->files[count] != NULL)
        count++;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *divider = NULL;
        if (i + 1 < count)
            divider = memmem(input, (size_t)(end - input), FUZZ_DIVIDER, strlen(FUZZ_DIVIDER));
        write_file(chosen->files[i], input, (size_t)((divider == NULL ? end : divider) - input));
        input = divider == NULL ? end : divider + strlen(FUZZ_DIVIDER);
    }
}

static void call_setup(spw_host *host, void *unused)
{
    (void)unused;
    spw_setup(host);
}

static void run_case(const fuzz_case *chosen)
{
    word_list words = {0};
    for (size_t i = 0; i < COUNT_OF(chosen->words) && chosen->words[i] != NULL; i++)
        LIST_ADD(words, chosen->words[i]);
    problem made = {0};
    failure error = {0};
    if (!options_parse(spw_options, &words, &made, &error)) {
        fprintf(stderr, "a case has wrong arguments: %s\n", error.message);
        abort();
    }
    spw_host host = {.options = spw_options, .problem = &made, .changes = &made};
    if (!host_call(&host, call_setup, NULL, &error) && error.message[0] == 0) {
        fputs("the input was refused with no reason\n", stderr);
        abort();
    }
    problem_free(&made);
    free(words.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    for (const fuzz_case *each = fuzz_cases; each->files[0] != NULL; each++) {
        write_files(each, input, size);
        run_case(each);
    }
    return 0;
}
