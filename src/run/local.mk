libspillway_a_SOURCES += \
	src/run/alarms.c \
	src/run/alarms.h \
	src/run/attempt.h \
	src/run/begin.c \
	src/run/checkpoint.c \
	src/run/commits.c \
	src/run/descent.c \
	src/run/descent.h \
	src/run/forecast.c \
	src/run/forecast.h \
	src/run/harvest.c \
	src/run/harvest.h \
	src/run/loop.c \
	src/run/market.c \
	src/run/market.h \
	src/run/outlook.c \
	src/run/outlook.h \
	src/run/placement.c \
	src/run/placement.h \
	src/run/placement_step.c \
	src/run/population.c \
	src/run/population.h \
	src/run/progress.c \
	src/run/progress.h \
	src/run/rehearsal.c \
	src/run/rehearsal.h \
	src/run/run.c \
	src/run/run.h \
	src/run/scouts.c \
	src/run/scouts.h \
	src/run/search.c \
	src/run/search.h \
	src/run/tuner.c \
	src/run/tuner.h \
	src/run/tuning.c \
	src/run/tuning.h
EXTRA_DIST += $(srcdir)/tests/workloads/*.c
