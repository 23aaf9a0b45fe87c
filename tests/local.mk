# The unit tests are named in the local.mk of the code they test. pytest finds its own.

LDADD = libspillway.a $(system_libraries) $(CMOCKA_LIBS)

if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests)
TESTS = $(unit_tests)
else
cmocka_notice = echo "Skipping the C unit tests: configure did not find cmocka."
endif

EXTRA_DIST += pytest.ini tests/local-slurm tests/open-mpi.supp $(srcdir)/tests/*.py

# For example: make check PYTEST_FLAGS='--slow -k queens'
PYTEST_FLAGS =

# Three files at a time, because the tests spend much of their time waiting.
if HAVE_XDIST
pytest_workers = -n 3 --dist loadfile
endif

.PHONY: check-runs
check-local: check-TESTS
	@$(MAKE) check-runs
check-runs: all-am
	@$(cmocka_notice)
	SPILLWAY='$(abs_builddir)/spillway' MPIRUN='$(MPIRUN)' PYTHONDONTWRITEBYTECODE=1 \
		$(PYTHON) -m pytest $(srcdir)/tests $(pytest_workers) $(PYTEST_FLAGS)
