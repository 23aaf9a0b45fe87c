# tests/fuzz/fuzz.h says how to write and run a target.

EXTRA_DIST += $(srcdir)/tests/fuzz/*.[ch] tests/fuzz/seeds

FUZZ_CC = clang
FUZZ_SECONDS = 60
fuzz_cflags = -std=c11 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

# An input is a few kilobytes, so a reader that needs more than this has trusted a header.
fuzz_limits = -timeout=10 -malloc_limit_mb=512

# The code behind the host API is compiled again, so that the fuzzer sees its branches too.
.PHONY: fuzz
fuzz: libspillway.a
	@test -n '$(WORKLOAD)' || { echo 'usage: make fuzz WORKLOAD=NAME [FUZZ_SECONDS=60]'; exit 2; }
	$(MKDIR_P) fuzz/$(WORKLOAD)/corpus
	$(FUZZ_CC) $(DEFS) -I. $(AM_CPPFLAGS) -DSPW_HOST=1 $(fuzz_cflags) -o fuzz/$(WORKLOAD)/target \
		$(srcdir)/tests/fuzz/harness.c $(srcdir)/tests/fuzz/$(WORKLOAD).c \
		$(srcdir)/kernels/workloads/$(WORKLOAD).c $(srcdir)/src/workload/host.c \
		$(srcdir)/src/workload/host_describe.c $(srcdir)/src/workload/host_file.c \
		libspillway.a $(AM_LDFLAGS) $(system_libraries)
	cd fuzz/$(WORKLOAD) && ./target -max_total_time=$(FUZZ_SECONDS) $(fuzz_limits) corpus \
		'$(abs_srcdir)/tests/fuzz/seeds/$(WORKLOAD)'

.PHONY: clean-fuzz
clean-local: clean-fuzz
clean-fuzz:
	rm -rf fuzz
