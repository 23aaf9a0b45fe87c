# Finds the CUDA toolkit. The runtime is linked statically and NVRTC is loaded when it is needed, so
# the program starts quickly, and on a machine with no driver.
AC_DEFUN([SPW_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
      [the CUDA toolkit, 12.0 or newer @<:@default: $CUDA_HOME, else the one of nvcc, else
       /usr/local/cuda, else none@:>@])],
    [], [with_cuda=check])
  spw_have_cuda=no
  spw_cuda_summary="none: this build runs on CPUs only"
  AS_IF([test "$with_cuda" != no], [
    AC_MSG_CHECKING([for CUDA 12.0 or newer, with NVRTC])
    _SPW_CUDA_FOLDERS
    AS_IF([test -n "$spw_cuda_lib"], [
      SPW_SORT_FLAGS([CUDA], ["-I$spw_cuda_include"])
      CUDA_LIBS="$spw_cuda_lib/libcudart_static.a -ldl -lpthread -lrt"
      SPW_TRY_LINK([CUDA], [
        #include <cuda.h>
        #include <cuda_runtime_api.h>
        #include <nvrtc.h>
        #if CUDART_VERSION < 12000
        #error CUDA is too old
        #endif
      ], [int count; return cudaGetDeviceCount(&count);], [spw_have_cuda=yes])
    ])
    AS_IF([test "$spw_have_cuda" = yes], [_SPW_CUDA_FOUND],
      [test "$with_cuda" = check], [
        AC_MSG_RESULT([no])
        CUDA_CPPFLAGS= CUDA_LIBS=
        spw_cuda_summary="not found: this build runs on CPUs only. For GPUs, give --with-cuda=DIR"
      ],
      [SPW_MISSING([the CUDA toolkit, 12.0 or newer, with NVRTC (looked in $spw_cuda)],
        [module load cuda, or --with-cuda=DIR, or --without-cuda to run on CPUs only])])
  ])
  AM_CONDITIONAL([HAVE_CUDA], [test "$spw_have_cuda" = yes])
])

# Sets spw_cuda, and spw_cuda_include and spw_cuda_lib if they hold what we need.
AC_DEFUN([_SPW_CUDA_FOLDERS], [
  spw_nvcc=$(command -v nvcc)
  AS_IF([test "$with_cuda" != yes && test "$with_cuda" != check], [spw_cuda=$with_cuda],
    [test -n "$CUDA_HOME"], [spw_cuda=$CUDA_HOME],
    [test -n "$spw_nvcc"], [spw_cuda=$(dirname "$(dirname "$(readlink -f "$spw_nvcc")")")],
    [spw_cuda=/usr/local/cuda])
  for spw_folder in "$spw_cuda"/include "$spw_cuda"/targets/*/include; do
    AS_IF([test -f "$spw_folder/nvrtc.h"], [spw_cuda_include=$spw_folder; break])
  done
  for spw_folder in "$spw_cuda"/lib64 "$spw_cuda"/lib "$spw_cuda"/targets/*/lib \
      "$spw_cuda"/lib/*-linux-gnu; do
    AS_IF([test -f "$spw_folder/libcudart_static.a" && ls "$spw_folder"/libnvrtc.so.* >/dev/null 2>&1],
      [spw_cuda_lib=$spw_folder; break])
  done
])

AC_DEFUN([_SPW_CUDA_FOUND], [
  spw_cuda_version=$(awk '/define CUDA_VERSION / { print $NF }' "$spw_cuda_include/cuda.h")
  spw_cuda_major=$((spw_cuda_version / 1000))
  spw_cuda_summary="$spw_cuda_major.$((spw_cuda_version % 1000 / 10)) in $spw_cuda"
  AC_MSG_RESULT([$spw_cuda_summary])
  AC_DEFINE([HAVE_CUDA], [1], [Defined if the GPU back end is built.])
  AC_DEFINE_UNQUOTED([NVRTC_FOLDER], ["$spw_cuda_lib"], [Where NVRTC was at build time.])
  AC_DEFINE_UNQUOTED([NVRTC_SONAME], ["libnvrtc.so.$spw_cuda_major"], [NVRTC's file name.])
  AC_DEFINE_UNQUOTED([NVRTC_BUILTINS_SONAME],
    ["libnvrtc-builtins.so.$spw_cuda_major.$((spw_cuda_version % 1000 / 10))"],
    [The library that NVRTC loads by name; it is in NVRTC_FOLDER too.])
])
