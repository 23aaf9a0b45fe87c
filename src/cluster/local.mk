libspillway_a_SOURCES += \
	src/cluster/cluster.h \
	src/cluster/protocol.h
