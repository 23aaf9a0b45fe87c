# A built-in is kernels/workloads/NAME.c, with any local includes in kernels/workloads/NAME/. The
# program builds its module as it would a user's, so a new file needs no mention here.

builtin_sources = $(wildcard $(srcdir)/kernels/workloads/*.c)
builtin_includes = $(wildcard $(srcdir)/kernels/workloads/*/*.h)
builtin_modules = $(patsubst $(srcdir)/%.c,%.so,$(builtin_sources))
builtin_cache = kernels/workloads/.cache

builtindir = $(pkglibdir)
builtin_DATA = $(builtin_modules)
EXTRA_DIST += $(builtin_sources) $(builtin_includes)
CLEANFILES += $(builtin_modules)

kernels/workloads/%.so: $(srcdir)/kernels/workloads/%.c $(builtin_includes) spillway$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && SPILLWAY_CACHE=$(builtin_cache) SPILLWAY_CC='$(CC)' \
		SPILLWAY_CFLAGS='$(SANITIZER_CFLAGS)' ./spillway$(EXEEXT) build $< -o $@ --quiet

clean-local:
	rm -rf $(builtin_cache)
