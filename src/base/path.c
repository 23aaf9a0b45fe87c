#include "base/path.h"

#include <string.h>

char *path_beside(const char *path, const char *name)
{
    int folder_length = name[0] == '/' ? 0 : (int)(path_last_part(path) - path);
    char *joined = alloc_format("%.*s%s", folder_length, path, name);
    char *plain = alloc_zeroed(strlen(joined) + 2, 1);
    char *start = joined[0] == '/' ? stpcpy(plain, "/") : plain;
    char *end = start;
    char *rest = NULL;
    for (char *part = strtok_r(joined, "/", &rest); part != NULL;
         part = strtok_r(NULL, "/", &rest)) {
        const char *last = path_last_part(start);
        if (strcmp(part, "..") == 0 && end > start && strcmp(last, "..") != 0) {
            end = last > start ? start + (last - start) - 1 : start;
            *end = 0;
        } else if (strcmp(part, ".") != 0) {
            end = stpcpy(stpcpy(end, end > start ? "/" : ""), part);
        }
    }
    free(joined);
    return plain;
}

const char *path_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash == NULL ? path : slash + 1;
}

const char *path_ending(const char *path)
{
    const char *dot = strrchr(path_last_part(path), '.');
    return dot == NULL ? strchr(path, 0) : dot;
}

bool path_ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length > strlen(ending) && strcmp(path + length - strlen(ending), ending) == 0;
}

char *path_absolute(const char *path)
{
    const char *name = path_last_part(path);
    char *folder = alloc_format("%.*s.", (int)(name - path), path);
    char *real = realpath(folder, NULL);
    char *absolute = NULL;
    if (real != NULL)
        absolute = alloc_format("%s/%s", strcmp(real, "/") == 0 ? "" : real, name);
    free(real);
    free(folder);
    return absolute;
}
