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

unit_tests += tests/unit/test_launcher tests/unit/test_protocol tests/unit/test_watchdog

# Programs that tests/test_cluster.py and tests/test_simulator.py run.
cluster_test_programs = tests/ranks/exercise tests/simulator/simulate
EXTRA_PROGRAMS = $(cluster_test_programs)
CLEANFILES += $(cluster_test_programs)
check-runs: $(cluster_test_programs)

tests_simulator_simulate_SOURCES = \
	tests/simulator/agenda.c \
	tests/simulator/agenda.h \
	tests/simulator/chance.h \
	tests/simulator/device.c \
	tests/simulator/device.h \
	tests/simulator/simulate.c \
	tests/simulator/simulation.c \
	tests/simulator/simulation.h
