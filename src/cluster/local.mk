libspillway_a_SOURCES += \
	src/cluster/cluster.h \
	src/cluster/collective.c \
	src/cluster/launcher.c \
	src/cluster/launcher.h \
	src/cluster/mail.c \
	src/cluster/mail.h \
	src/cluster/member.c \
	src/cluster/member.h \
	src/cluster/overflow.c \
	src/cluster/overflow.h \
	src/cluster/protocol.c \
	src/cluster/protocol.h \
	src/cluster/steal.c \
	src/cluster/steal.h \
	src/cluster/sweep.c \
	src/cluster/sweep.h \
	src/cluster/trade.c \
	src/cluster/watchdog.c \
	src/cluster/watchdog.h \
	src/cluster/world.c \
	src/cluster/world.h

# Programs that tests/test_cluster.py runs.
cluster_test_programs = tests/ranks/exercise
EXTRA_PROGRAMS = $(cluster_test_programs)
CLEANFILES += $(cluster_test_programs)
check-runs: $(cluster_test_programs)
