libspillway_a_SOURCES += \
	src/store/hdf5.c \
	src/store/hdf5.h \
	src/store/input.c \
	src/store/input.h \
	src/store/input_columns.c \
	src/store/input_columns.h \
	src/store/input_csv.c \
	src/store/input_format.h \
	src/store/input_table.c \
	src/store/input_value.c \
	src/store/input_value.h \
	src/store/results.h \
	src/store/store.h
