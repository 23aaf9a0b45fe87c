libspillway_a_SOURCES += \
	src/workload/builtins.c \
	src/workload/builtins.h \
	src/workload/cache.c \
	src/workload/cache.h \
	src/workload/compile.c \
	src/workload/compile.h \
	src/workload/compilers.h \
	src/workload/disk.c \
	src/workload/disk.h \
	src/workload/gpu_compiler.c \
	src/workload/headers.c \
	src/workload/headers.h \
	src/workload/host.c \
	src/workload/host.h \
	src/workload/host_compiler.c \
	src/workload/host_describe.c \
	src/workload/host_file.c \
	src/workload/host_outcome.c \
	src/workload/host_parallel.c \
	src/workload/includes.c \
	src/workload/includes.h \
	src/workload/messages.c \
	src/workload/messages.h \
	src/workload/module.c \
	src/workload/module.h \
	src/workload/options.c \
	src/workload/options.h \
	src/workload/prelude.c \
	src/workload/process.c \
	src/workload/process.h \
	src/workload/released.c \
	src/workload/released.h \
	src/workload/sources.c \
	src/workload/sources.h \
	src/workload/sources_check.c \
	src/workload/sources_unpack.c \
	src/workload/unit.c \
	src/workload/unit.h \
	src/workload/workload.c \
	src/workload/workload.h

AM_CPPFLAGS += -DPKGLIBDIR='"$(pkglibdir)"'

unit_tests += tests/unit/test_cache tests/unit/test_host tests/unit/test_sources
EXTRA_DIST += tests/unit/scratch_folder.h
