spillway_SOURCES += \
	src/cli/build.c \
	src/cli/command.h \
	src/cli/help.c \
	src/cli/json.c \
	src/cli/json.h \
	src/cli/list.c \
	src/cli/main.c \
	src/cli/new.c \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/run.c \
	src/cli/run_options.c \
	src/cli/summary.c \
	src/cli/summary.h
