libspillway_a_SOURCES += \
	src/store/hdf5.c \
	src/store/hdf5.h \
	src/store/input.h \
	src/store/results.h \
	src/store/store.h
