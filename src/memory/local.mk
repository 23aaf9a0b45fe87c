libspillway_a_SOURCES += \
	src/memory/budget.c \
	src/memory/budget.h \
	src/memory/pages.c \
	src/memory/pages.h \
	src/memory/queue.c \
	src/memory/queue.h \
	src/memory/tiers.c \
	src/memory/tiers.h
