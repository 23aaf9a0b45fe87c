#include "workload/builtins.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "workload/module.h"

/* Places relative to the program come first, so that a build tree never uses an installed
 * version's modules, and so that an installation can be moved. */
static char *find_folder(void)
{
    static const char *const places[] = {"kernels/workloads", "../lib/spillway"};
    char *program = realpath("/proc/self/exe", NULL);
    char *folder = NULL;
    for (size_t i = 0; program != NULL && folder == NULL && i < COUNT_OF(places); i++) {
        folder = path_beside(program, places[i]);
        if (access(folder, F_OK) != 0) {
            free(folder);
            folder = NULL;
        }
    }
    free(program);
    return folder != NULL ? folder : alloc_format("%s", PKGLIBDIR);
}

static int is_module(const struct dirent *entry)
{
    return path_ends_with(entry->d_name, MODULE_ENDING);
}

text_list builtins_list(void)
{
    char *folder = find_folder();
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_module, alphasort);
    text_list names = {0};
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        LIST_ADD(names, alloc_copy(file, strlen(file) - strlen(MODULE_ENDING)));
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return names;
}

char *builtins_find(const char *name)
{
    if (strchr(name, '/') != NULL)
        return NULL;
    char *folder = find_folder();
    char *path = alloc_format("%s/%s" MODULE_ENDING, folder, name);
    free(folder);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}
