# The program carries these headers within itself, so that it needs no sources at run time.
embedded_headers = $(sort $(wildcard $(srcdir)/kernels/spillway.h $(srcdir)/kernels/spillway/*.h \
	$(srcdir)/kernels/scheduler/*.h $(srcdir)/kernels/standard/*.h))

# Copies for people and their editors to read.
nodist_include_HEADERS = kernels/spillway.h
nodist_pkginclude_HEADERS = $(wildcard $(srcdir)/kernels/spillway/*.h)

EXTRA_DIST += $(embedded_headers)
nodist_libspillway_a_SOURCES += kernels/embedded.c
CLEANFILES += kernels/embedded.c

# src/workload/headers.h describes the array.
kernels/embedded.c: $(embedded_headers)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		echo 'const unsigned char embedded_headers[] = {'; \
		for header in $(embedded_headers); do \
			printf '%s\0' "$${header#$(srcdir)/kernels/}"; cat "$$header"; printf '\0'; \
		done | od -An -v -tx1 | sed 's/ \(..\)/0x\1,/g'; \
		echo '0};'; \
	} >$@.new && mv $@.new $@
