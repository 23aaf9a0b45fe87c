# Finds MPI through its compiler wrapper. With no wrapper, $CC may know MPI itself, as on a Cray.
AC_DEFUN([SPW_MPI], [
  AC_ARG_WITH([mpi],
    [AS_HELP_STRING([--with-mpi=DIR], [the MPI whose wrapper is DIR/bin/mpicc @<:@default: on PATH@:>@])])
  AS_CASE([$with_mpi],
    [no], [AC_MSG_ERROR([Spillway cannot be built without MPI])],
    [yes | ""], [spw_mpi_path=$PATH],
    [spw_mpi_path=$with_mpi/bin])
  AC_PATH_PROG([MPICC], [mpicc], [], [$spw_mpi_path])
  AC_PATH_PROG([MPIRUN], [mpirun], [mpirun], [$spw_mpi_path])
  AC_MSG_CHECKING([for MPI 3 or newer])
  AS_IF([test -n "$MPICC"], [SPW_SORT_FLAGS([MPI], [$("$MPICC" -show)])])
  spw_mpi_summary=${MPICC:-part of $CC}
  SPW_TRY_LINK([MPI], [#include <mpi.h>],
    [MPI_Request request; return MPI_Ibarrier(MPI_COMM_WORLD, &request);],
    [AC_MSG_RESULT([yes])],
    [SPW_MISSING([Open MPI],
      [apt-get install libopenmpi-dev openmpi-bin, or module load openmpi, or --with-mpi=DIR])])
])

# Finds HDF5. Each file has one writer, so the serial library is all that is needed. The newest
# call that Spillway makes came with 1.10.7 and 1.12.1.
AC_DEFUN([SPW_HDF5], [
  AC_ARG_WITH([hdf5],
    [AS_HELP_STRING([--with-hdf5=DIR], [HDF5, 1.10.7 or newer @<:@default: ask pkg-config@:>@])])
  AC_MSG_CHECKING([for HDF5 1.10.7 or newer])
  AS_CASE([$with_hdf5],
    [no], [AC_MSG_ERROR([Spillway cannot be built without HDF5])],
    [yes | ""], [spw_hdf5=$( (pkg-config --cflags --libs hdf5-serial ||
                               pkg-config --cflags --libs hdf5 || echo -lhdf5) 2>&AS_MESSAGE_LOG_FD)],
    [spw_hdf5="-I$with_hdf5/include -L$with_hdf5/lib -L$with_hdf5/lib64 -lhdf5"])
  SPW_SORT_FLAGS([HDF5], [$spw_hdf5])
  spw_hdf5_summary=$(echo $spw_hdf5)
  SPW_TRY_LINK([HDF5], [
    #include <hdf5.h>
  ], [return H5Pset_file_locking(H5P_DEFAULT, 0, 1);],
    [AC_MSG_RESULT([yes])],
    [SPW_MISSING([HDF5, 1.10.7 or newer],
      [apt-get install libhdf5-dev pkg-config, or module load hdf5, or --with-hdf5=DIR])])
])

AC_DEFUN([SPW_ZLIB], [
  AC_MSG_CHECKING([for zlib])
  ZLIB_LIBS=-lz
  SPW_TRY_LINK([ZLIB], [#include <zlib.h>], [return zlibVersion() == 0;],
    [AC_MSG_RESULT([yes])],
    [SPW_MISSING([zlib], [apt-get install zlib1g-dev, or dnf install zlib-devel])])
])

# Finds cmocka, and a Python with pytest and h5py. Only `make check` needs them.
AC_DEFUN([SPW_TEST_TOOLS], [
  AC_MSG_CHECKING([for cmocka])
  CMOCKA_LIBS=-lcmocka
  SPW_TRY_LINK([CMOCKA], [
    #include <setjmp.h>
    #include <stdarg.h>
    #include <stddef.h>
    #include <stdint.h>
    #include <cmocka.h>
  ], [assert_true(1);],
    [spw_cmocka_summary=yes], [spw_cmocka_summary="no (apt-get install libcmocka-dev)"])
  AC_MSG_RESULT([$spw_cmocka_summary])
  AS_IF([test "$spw_cmocka_summary" != yes], [CMOCKA_LIBS=])
  AM_CONDITIONAL([HAVE_CMOCKA], [test "$spw_cmocka_summary" = yes])

  AC_ARG_VAR([PYTHON], [a Python 3 with pytest and h5py, for the tests])
  AC_MSG_CHECKING([for pytest and h5py])
  spw_pytest_summary="no (apt-get install python3-pytest python3-h5py)"
  for spw_python in $PYTHON python3 /usr/bin/python3; do
    AS_IF(["$spw_python" -c 'import h5py, pytest' 2>&AS_MESSAGE_LOG_FD], [
      PYTHON=$spw_python
      spw_pytest_summary="yes, with $PYTHON"
      break
    ])
  done
  : "${PYTHON:=python3}"
  AC_MSG_RESULT([$spw_pytest_summary])
  AM_CONDITIONAL([HAVE_XDIST], ["$PYTHON" -c 'import xdist' 2>&AS_MESSAGE_LOG_FD])
])
