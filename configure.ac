AC_PREREQ([2.69])
AC_INIT([Spillway], [0.3.0], [], [spillway])
AC_CONFIG_SRCDIR([kernels/spillway.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_RANLIB
AC_SUBST([AR], ["${AR:-ar}"])
AC_SUBST([ARFLAGS], [cr])

SPW_WARNINGS
SPW_SANITIZERS

SPW_CUDA
SPW_MPI
SPW_HDF5
SPW_ZLIB
SPW_TEST_TOOLS
SPW_STOP_IF_MISSING

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<SUMMARY

$PACKAGE_STRING
  prefix       $prefix
  compiler     $CC $CFLAGS
  CUDA         $spw_cuda_summary
  MPI          $spw_mpi_summary
  HDF5         $spw_hdf5_summary
  sanitizers   $enable_sanitizers
  unit tests   $spw_cmocka_summary
  other tests  $spw_pytest_summary

SUMMARY
