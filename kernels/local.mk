EXTRA_DIST += \
	kernels/scheduler/launch.h \
	kernels/spillway.h \
	kernels/spillway/host.h \
	kernels/spillway/intrinsics.h \
	kernels/spillway/records.h \
	kernels/spillway/shape.h \
	kernels/spillway/step.h
