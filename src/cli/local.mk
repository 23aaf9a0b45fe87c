spillway_SOURCES +=
