#include "workload/includes.h"

#include <string.h>

#include "base/text.h"

/* Past the first of `endings` that no backslash escapes, or past the line. */
static const char *skip_until(const char *text, const char *endings)
{
    while (*text != 0 && strchr(endings, *text) == NULL) {
        if (text_starts_with(text, "\\\r\n"))
            text++;
        text += text[0] == '\\' && text[1] != 0 ? 2 : 1;
    }
    return *text == 0 ? text : text + 1;
}

static const char *skip_blanks(const char *text)
{
    for (text += strspn(text, " \t"); text_starts_with(text, "/*"); text += strspn(text, " \t")) {
        const char *end = strstr(text + 2, "*/");
        text = end == NULL ? strchr(text, 0) : end + 2;
    }
    return text;
}

static bool read_directive(const char *text, include_line *found)
{
    text = skip_blanks(text);
    if (!text_starts_with(text, "include"))
        return false;
    text = skip_blanks(text + strlen("include"));
    if (*text != '"' && *text != '<')
        return false;
    found->quoted = *text == '"';
    found->name = text + 1;
    const char *endings = found->quoted ? "\"\r\n" : ">\r\n";
    found->length = strcspn(found->name, endings);
    return found->name[found->length] == endings[0];
}

bool includes_next(const char **cursor, include_line *found)
{
    for (const char *text = *cursor; (text = strpbrk(text, "#/\"'")) != NULL;) {
        if (*text == '#' && read_directive(text + 1, found)) {
            *cursor = found->name + found->length + 1;
            return true;
        }
        if (text_starts_with(text, "/*"))
            text = skip_blanks(text);
        else if (text_starts_with(text, "//"))
            text = skip_until(text, "\r\n");
        else if (*text == '"' || *text == '\'')
            text = skip_until(text + 1, *text == '"' ? "\"\r\n" : "'\r\n");
        else
            text++;
    }
    return false;
}
