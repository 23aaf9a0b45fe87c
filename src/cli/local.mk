spillway_SOURCES += \
	src/cli/batch.c \
	src/cli/batch/keeper.c \
	src/cli/batch/keeper.h \
	src/cli/batch/ledger.c \
	src/cli/batch/ledger.h \
	src/cli/batch/letter.c \
	src/cli/batch/letter.h \
	src/cli/batch/list.c \
	src/cli/batch/list.h \
	src/cli/batch/worker.c \
	src/cli/batch/worker.h \
	src/cli/build.c \
	src/cli/check.c \
	src/cli/command.h \
	src/cli/csv.c \
	src/cli/csv.h \
	src/cli/devices.c \
	src/cli/estimate.c \
	src/cli/export.c \
	src/cli/help.c \
	src/cli/json.c \
	src/cli/json.h \
	src/cli/list.c \
	src/cli/main.c \
	src/cli/new.c \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/report.c \
	src/cli/run.c \
	src/cli/run_options.c \
	src/cli/status.c \
	src/cli/stop.c \
	src/cli/summary.c \
	src/cli/summary.h \
	src/cli/trial.c \
	src/cli/trial.h \
	src/cli/tune.c \
	src/cli/verify.c

# The report's page, with its style and scripts in place, as the bytes of an array.
report_folder = $(srcdir)/src/cli/report
report_files = \
	$(report_folder)/charts.js \
	$(report_folder)/page.html \
	$(report_folder)/report.js \
	$(report_folder)/style.css

src/cli/report.inc: $(report_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	sed -e '/^@style@$$/r $(report_folder)/style.css' \
		-e '/^@script@$$/r $(report_folder)/charts.js' \
		-e '/^@script@$$/r $(report_folder)/report.js' \
		-e '/^@[a-z]*@$$/d' $(report_folder)/page.html | \
	od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' >$@.tmp && mv $@.tmp $@

# The program writes its own man page, from the tables that it parses options with.
nodist_man1_MANS = spillway.1
spillway.1: spillway$(EXEEXT)
	$(AM_V_GEN)./spillway$(EXEEXT) help --man >$@.tmp && mv $@.tmp $@

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = src/cli/spillway.bash

BUILT_SOURCES += src/cli/report.inc
CLEANFILES += src/cli/report.inc spillway.1
EXTRA_DIST += $(report_files)
