# The unit tests are named in the local.mk of the code they test. pytest finds its own.

LDADD = libspillway.a $(system_libraries) $(CMOCKA_LIBS)

if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests)
TESTS = $(unit_tests)
endif
