libspillway_a_SOURCES += \
	src/store/checksum.h \
	src/store/claim.c \
	src/store/commit.c \
	src/store/draft.c \
	src/store/draft.h \
	src/store/finish.c \
	src/store/frame.c \
	src/store/frame.h \
	src/store/hdf5.c \
	src/store/hdf5.h \
	src/store/heartbeat.c \
	src/store/heartbeat.h \
	src/store/input.c \
	src/store/input.h \
	src/store/input_columns.c \
	src/store/input_columns.h \
	src/store/input_csv.c \
	src/store/input_format.h \
	src/store/input_table.c \
	src/store/input_value.c \
	src/store/input_value.h \
	src/store/io.c \
	src/store/io.h \
	src/store/items.c \
	src/store/items.h \
	src/store/lease.c \
	src/store/lease.h \
	src/store/manifest.h \
	src/store/manifest_read.c \
	src/store/manifest_write.c \
	src/store/merge.c \
	src/store/merge.h \
	src/store/result_part.c \
	src/store/result_part.h \
	src/store/results.c \
	src/store/results.h \
	src/store/schema.c \
	src/store/schema.h \
	src/store/shares.c \
	src/store/shares.h \
	src/store/state.h \
	src/store/store.c \
	src/store/store.h \
	src/store/verify.c \
	src/store/winners.c \
	src/store/winners.h

unit_tests += tests/unit/test_store_commits tests/unit/test_store_data
EXTRA_DIST += tests/faults.c tests/formats tests/unit/store_fixture.h
unit_tests += tests/unit/test_input
