#include "base/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

/* The loader knows a library by its path, so the descriptor stays open for as long as the library
 * is loaded. The path has our process number and not "self", for a debugger to read it too. */
static bool load_through(library *self, const char *name, failure *error)
{
    char *path = alloc_format("/proc/%d/fd/%d", getpid(), self->descriptor);
    self->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (self->handle == NULL) {
        const char *cause = dlerror();
        if (text_starts_with(cause, path))
            cause += strlen(path) + strlen(": ");
        error_set(error, STATUS_USAGE, "cannot load %s: %s", name, cause);
    }
    free(path);
    return self->handle != NULL;
}

bool library_load(library *self, const char *name, const void *bytes, size_t size, failure *error)
{
    *self = (library){.descriptor = memfd_create("workload", MFD_CLOEXEC)};
    if (self->descriptor < 0 || write(self->descriptor, bytes, size) != (ssize_t)size)
        error_set(error, STATUS_FAILED, "cannot load %s: %s", name, strerror(errno));
    else if (load_through(self, name, error))
        return true;
    if (self->descriptor >= 0)
        close(self->descriptor);
    return false;
}

void library_unload(library *self)
{
    if (self->handle == NULL)
        return;
    dlclose(self->handle);
    close(self->descriptor);
    *self = (library){0};
}

void *library_find(const library *self, const char *symbol)
{
    return dlsym(self->handle, symbol);
}
