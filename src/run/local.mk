libspillway_a_SOURCES += \
	src/run/alarms.c \
	src/run/alarms.h \
	src/run/attempt.h \
	src/run/begin.c \
	src/run/checkpoint.c \
	src/run/harvest.c \
	src/run/harvest.h \
	src/run/loop.c \
	src/run/market.c \
	src/run/market.h \
	src/run/placement.c \
	src/run/placement.h \
	src/run/progress.c \
	src/run/progress.h \
	src/run/run.c \
	src/run/run.h \
	src/run/search.c \
	src/run/search.h
EXTRA_DIST += $(srcdir)/tests/workloads/*.c
