libspillway_a_SOURCES += \
	src/workload/compile.h \
	src/workload/workload.h
