libspillway_a_SOURCES +=
