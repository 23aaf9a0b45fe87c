# Nothing here is built by make: the scripts compile what they need.
EXTRA_DIST += bench/README.md \
	$(srcdir)/bench/*.py \
	$(srcdir)/bench/*.c \
	$(srcdir)/bench/*.cu* \
	$(srcdir)/bench/plain/*.[ch] \
	$(srcdir)/bench/baselines/*.cu*
