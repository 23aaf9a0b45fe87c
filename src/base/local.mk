libspillway_a_SOURCES += \
	src/base/alloc.c \
	src/base/alloc.h \
	src/base/clock.c \
	src/base/clock.h \
	src/base/decimal.c \
	src/base/decimal.h \
	src/base/error.c \
	src/base/error.h \
	src/base/history.c \
	src/base/history.h \
	src/base/library.c \
	src/base/library.h \
	src/base/log.c \
	src/base/log.h \
	src/base/machine.c \
	src/base/machine.h \
	src/base/outcome.c \
	src/base/outcome.h \
	src/base/path.c \
	src/base/path.h \
	src/base/problem.c \
	src/base/problem.h \
	src/base/random.h \
	src/base/record.c \
	src/base/record.h \
	src/base/target.h \
	src/base/text.c \
	src/base/text.h \
	src/base/totals.c \
	src/base/totals.h \
	src/base/units.c \
	src/base/units.h

unit_tests += tests/unit/test_history
unit_tests += tests/unit/test_decimal tests/unit/test_units
