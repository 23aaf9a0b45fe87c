libspillway_a_SOURCES += \
	src/device/cpu.c \
	src/device/crew.c \
	src/device/crew.h \
	src/device/device.c \
	src/device/device.h \
	src/device/faults.c \
	src/device/faults.h

if HAVE_CUDA
libspillway_a_SOURCES += src/device/gpu.c
else
libspillway_a_SOURCES += src/device/no_gpu.c
endif
