#include "store/hdf5.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t library_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static hid_t access_properties = H5I_INVALID_HID;

static void set_up(void)
{
    /* After a failed write, the exit handler of HDF5 1.10 crashes. */
    H5dont_atexit();
    access_properties = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access_properties, false, true);
}

void hdf5_lock(void)
{
    pthread_mutex_lock(&library_lock);
    if (access_properties < 0)
        set_up();
    /* Thread-safe builds keep this setting for each thread. */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void hdf5_unlock(void)
{
    pthread_mutex_unlock(&library_lock);
}

hid_t hdf5_access(void)
{
    return access_properties;
}

bool hdf5_open(const char *path, hid_t *file, failure *error)
{
    struct stat about;
    if (stat(path, &about) != 0 || access(path, R_OK) != 0)
        return REFUSE(error, "%s: cannot read it: %s", path, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return REFUSE(error, "%s: not an ordinary file", path);
    *file = H5Fopen(path, H5F_ACC_RDONLY, access_properties);
    if (*file < 0)
        return REFUSE(error, "%s: not an HDF5 file, or a damaged one (%s)", path,
                      hdf5_cause().text);
    return true;
}

void hdf5_close(hid_t id)
{
    if (id >= 0)
        H5Idec_ref(id);
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *cause)
{
    if (depth == 0 && entry->desc != NULL)
        snprintf(((hdf5_text *)cause)->text, sizeof(hdf5_text), "%s", entry->desc);
    return 0;
}

hdf5_text hdf5_cause(void)
{
    hdf5_text cause = {"no cause given"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
    return cause;
}
