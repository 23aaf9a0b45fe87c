examplesdir = $(docdir)/examples
dist_examples_DATA = \
	examples/cubature.c \
	examples/filter.c \
	examples/langford.c \
	examples/lists.csv \
	examples/paving.c \
	examples/pipeline.c \
	examples/puzzle.c
