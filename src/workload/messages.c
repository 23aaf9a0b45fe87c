#include "workload/messages.h"

#include <string.h>

#include "base/text.h"

enum {
    /* With the advice, this still fits in a failure's message. */
    MOST_BYTES = 2400
};

#define AS_CPP "the GPU's compiler reads the step part as C++, which "
#define KEYWORDS AS_CPP "reserves words such as new, class, this, template and private"
#define IN_SETUP(use, call) use " needs " call " in spw_setup"

/* A symptom is a piece of a diagnostic's first line. */
static const struct {
    const char *symptom, *advice;
} mistakes[] = {
    {"type \"void *\" cannot be", AS_CPP "needs a cast from void *: (int *)spw_scratch(context)"},
    {"type \"int\" cannot be", AS_CPP "needs a cast from an integer to an enum"},
    {"must have a constant value",
     AS_CPP "has no variable-length arrays; fix the size with spw_constant, or use spw_scratch"},
    {"from \"<error-type>\"",
     AS_CPP "has no compound literals such as (task){1, 2}; declare a variable instead"},
    {"out-of-order initializers", AS_CPP "wants .field = value in the order of the fields"},
    {"array designators", AS_CPP "has no [index] = value; list the elements in order"},
    {"narrowing conversion", AS_CPP "wants a cast where a value in braces may not fit"},
    {"\"_Generic\"", AS_CPP "has no _Generic"},
    {"error: expected an identifier", KEYWORDS},
    {"either a definition or a tag name", KEYWORDS},
    {"cannot open source file",
     "a GPU has only stdint.h, inttypes.h, stdbool.h, stddef.h, limits.h, float.h, math.h, "
     "string.h, assert.h, printf and abs; include other headers under #if SPW_HOST"},
    {"spw_steps_have_no_malloc", "a step cannot allocate; use a local array, or spw_scratch"},
    {"SPW_SUM_", IN_SETUP("spw_add", "spw_total(host, \"name\", SPW_SUM)")},
    {"SPW_MIN_", IN_SETUP("spw_min", "spw_total(host, \"name\", SPW_MIN)")},
    {"SPW_MAX_", IN_SETUP("spw_max", "spw_total(host, \"name\", SPW_MAX)")},
    {"SPW_REAL_SUM_", IN_SETUP("spw_add_real", "spw_total(host, \"name\", SPW_REAL_SUM)")},
    {"SPW_HISTOGRAM_", IN_SETUP("spw_count", "spw_histogram(host, \"name\", bins)")},
    {"SPW_DATA_", IN_SETUP("spw_data_of", "spw_data(host, \"name\", bytes, size)")},
    {"SPW_TABLE_", IN_SETUP("spw_table_of", "spw_table(host, \"name\", bytes, size)")},
    {"function body not available",
     "define both spw_first and spw_step; a run from --input may leave spw_first empty"},
    {"SPW_KEEPS", "spw_keep needs #define SPW_KEEPS, the most results that one step keeps"},
};

static bool has(const char *line, const char *part)
{
    return strstr(line, part) != NULL;
}

static bool is_noise(const char *line, const unit_files *files)
{
    return has(line, "In file included from ") || has(line, "                 from ") ||
           has(line, "Remark: The warnings") || has(line, "warnings being treated as errors") ||
           (has(line, files->path) && !has(line, "error: "));
}

static void advise(const char *line, text_buffer *advice)
{
    /* GCC's guess at another name would be mistaken for a symptom. */
    const char *guess = strstr(line, "; did you mean");
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const char *symptom = strstr(line, mistakes[i].symptom);
        if (symptom != NULL && (guess == NULL || symptom < guess) &&
            !has(advice->at, mistakes[i].advice))
            text_add(advice, "\nhint: %s", mistakes[i].advice);
    }
}

char *messages_explain(const char *messages, const unit_files *files)
{
    text_buffer kept = {0};
    text_buffer advice = {0};
    text_add_bytes(&kept, "", 0);
    text_add_bytes(&advice, "", 0);
    char *lines = alloc_format("%s", messages);
    char *rest = NULL;
    bool failed = false;
    for (const char *line = strtok_r(lines, "\n", &rest); line != NULL;
         line = strtok_r(NULL, "\n", &rest)) {
        bool is_ours = text_starts_with(line, files->headers);
        if (failed && (is_ours || kept.count > MOST_BYTES))
            break;
        bool is_error = line[0] != ' ' && has(line, "error: ");
        failed = failed || is_error;
        if (is_error || (line[0] != ' ' && has(line, "warning #")))
            advise(line, &advice);
        if (!is_noise(line, files))
            text_add(&kept, "%s%s", kept.count == 0 ? "" : "\n",
                     is_ours ? line + strlen(files->headers) + 1 : line);
    }
    text_add(&kept, "%s", advice.at);
    free(advice.at);
    free(lines);
    return kept.at;
}
