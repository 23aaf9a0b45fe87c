# Each folder's local.mk adds to the lists that start here.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir)/kernels \
	$(CUDA_CPPFLAGS) $(MPI_CPPFLAGS) $(HDF5_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS) $(SANITIZER_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed
system_libraries = $(CUDA_LIBS) $(MPI_LIBS) $(HDF5_LIBS) $(ZLIB_LIBS) -ldl -lm

# Everything but src/cli. It is an archive so that a unit test links only what it uses.
noinst_LIBRARIES = libspillway.a
libspillway_a_SOURCES =
nodist_libspillway_a_SOURCES =

# Workload modules call functions in the program that nothing else does, so it takes the whole
# archive and exports its symbols.
bin_PROGRAMS = spillway
spillway_SOURCES =
spillway_LDFLAGS = $(AM_LDFLAGS) -rdynamic -Wl,--whole-archive,libspillway.a,--no-whole-archive
spillway_LDADD = $(system_libraries)
EXTRA_spillway_DEPENDENCIES = libspillway.a

# `unit_tests += tests/unit/test_NAME` builds and runs tests/unit/test_NAME.c.
unit_tests =

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = quickstart $(srcdir)/*.md docs ruff.toml

# The manual keeps its layout, with the sources that it links to.
nobase_doc_DATA = $(wildcard $(srcdir)/*.md $(srcdir)/docs/*.md $(srcdir)/docs/*/*.md \
	$(builtin_sources) $(builtin_includes))

include kernels/local.mk
include kernels/workloads/local.mk
include src/base/local.mk
include src/workload/local.mk
include src/device/local.mk
include src/memory/local.mk
include src/cluster/local.mk
include src/store/local.mk
include src/run/local.mk
include src/cli/local.mk
include jobs/local.mk
include examples/local.mk
include bench/local.mk
include tests/local.mk
include tests/fuzz/local.mk

# For .ci/lint, which needs the generated headers too.
.PHONY: lint-flags lint-warnings
lint-flags: config.h $(BUILT_SOURCES)
	@echo $(DEFS) -I$(abs_builddir) $(subst -I$(srcdir),-I$(abs_srcdir),$(AM_CPPFLAGS)) -std=c11
lint-warnings:
	@echo $(WARNING_CFLAGS)
