#include "cli/options.h"

#include <string.h>

typedef struct {
    const command_syntax *syntax;
    const char *const *next, *const *end;
    arguments *parsed;
} parser;

/* A negative number is some option's value, even "-Inf". */
static bool looks_like_option(const char *word)
{
    char *end = NULL;
    (void)strtod(word, &end);
    return word[0] == '-' && word[1] != 0 && *end != 0;
}

/* `*attached` becomes the value, if the word holds that too. */
static bool matches(const option *known, const char *word, const char **attached)
{
    size_t length = strlen(known->name);
    TRY(strncmp(word, known->name, length) == 0);
    const char *rest = word + length;
    bool is_short = known->name[1] != '-';
    TRY(*rest == 0 || *rest == '=' || (is_short && known->reader != NULL));
    *attached = *rest == 0 ? NULL : rest + (*rest == '=');
    return true;
}

static const option *find_option(const command_syntax *syntax, const char *word,
                                 const char **attached)
{
    for (const option *const *table = syntax->tables; *table != NULL; table++)
        for (const option *known = *table; known->name != NULL; known++)
            if (matches(known, word, attached))
                return known;
    return NULL;
}

static bool read_option(parser *self, const option *known, const char *value, failure *error)
{
    void *member = (char *)self->parsed + known->member;
    if (known->reader == NULL) {
        if (value != NULL)
            return REFUSE(error, "%s takes no value, found \"%s\"", known->name, value);
        *(bool *)member = true;
        return true;
    }
    if (value == NULL) {
        if (self->next == self->end || strncmp(*self->next, "--", 2) == 0)
            return REFUSE(error, "%s needs a value: %s %s", known->name, known->name,
                          known->placeholder);
        value = *self->next++;
    }
    if (!known->reader->read(value, member))
        return REFUSE(error, "%s: expected %s, found \"%s\"", known->name, known->reader->expected,
                      value);
    return true;
}

static bool read_plain_word(parser *self, const char *word, failure *error)
{
    if (self->syntax->operand != NULL && self->parsed->operand == NULL)
        self->parsed->operand = word;
    else if (self->syntax->has_workload)
        LIST_ADD(self->parsed->run.words, word);
    else
        return REFUSE(error, "unexpected argument \"%s\"; see --help", word);
    return true;
}

static bool read_word(parser *self, const char *word, failure *error)
{
    if (!looks_like_option(word))
        return read_plain_word(self, word, error);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        self->parsed->help = true;
        return true;
    }
    const char *attached = NULL;
    const option *known = find_option(self->syntax, word, &attached);
    if (known != NULL)
        return read_option(self, known, attached, error);
    if (!self->syntax->has_workload)
        return REFUSE(error, "unknown option %s; see --help", word);
    if (self->parsed->operand == NULL)
        return REFUSE(error, "unknown option %s; a workload's own options come after its name",
                      word);
    return read_plain_word(self, word, error);
}

static bool settle(const command_syntax *syntax, arguments *parsed, failure *error)
{
    if (syntax->has_workload)
        parsed->run.workload.name = parsed->operand;
    if (parsed->help)
        return true;
    if (syntax->operand != NULL && syntax->operand[0] != '[' && parsed->operand == NULL)
        return REFUSE(error, "%s is missing; see --help", syntax->operand);
    if (parsed->resume && parsed->force)
        return REFUSE(error, "--resume continues the output and --force replaces it; choose one");
    if (parsed->resume)
        parsed->run.start = START_NEW_OR_CONTINUE;
    if (parsed->force)
        parsed->run.start = START_REPLACE;
    return true;
}

bool arguments_parse(const command_syntax *syntax, const char *const *words, size_t count,
                     arguments *parsed, failure *error)
{
    parser self = {syntax, words, words + count, parsed};
    bool options_ended = false;
    while (self.next != self.end) {
        const char *word = *self.next++;
        if (options_ended)
            TRY(read_plain_word(&self, word, error));
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            TRY(read_word(&self, word, error));
    }
    return settle(syntax, parsed, error);
}

void arguments_free(arguments *self)
{
    free((void *)self->run.words.at);
    free((void *)self->run.workload.defines.at);
    free((void *)self->run.workload.includes.at);
    *self = (arguments){0};
}

static char *quote_word(char *next, const char *word)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/%@";
    if (word[0] != 0 && word[strspn(word, harmless)] == 0)
        return stpcpy(next, word);
    *next++ = '\'';
    for (; *word != 0; word++) {
        if (*word == '\'')
            next = stpcpy(next, "'\\'");
        *next++ = *word;
    }
    return stpcpy(next, "'");
}

char *arguments_quote(const char *const *words, size_t count)
{
    size_t room = 1;
    for (size_t i = 0; i < count; i++)
        room += strlen(words[i]) * strlen("'\\''") + strlen(" ''");
    char *line = alloc_zeroed(room, 1);
    char *next = line;
    for (size_t i = 0; i < count; i++)
        next = quote_word(stpcpy(next, i > 0 ? " " : ""), words[i]);
    return line;
}
