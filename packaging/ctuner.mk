# Tuning in a Makefile. With this file included, NAME.tuned.h is made from the
# spec NAME.json, and holds the winner's macros:
#
#   include /usr/local/share/ctuner/ctuner.mk
#   matmul.o: matmul.tuned.h

CTUNER_OPTIONS ?=
CTUNER_BUILD ?= tuning

# Always run: only ctuner knows all that a tuning depends on. With nothing to do
# it is quick, and an unchanged header keeps its time stamp.
%.tuned.h: %.json .ctuner-always
	ctuner-gen $< -B $(CTUNER_BUILD)/$* $(CTUNER_OPTIONS)
	MAKEFLAGS= ninja -C $(CTUNER_BUILD)/$* -j64
	ctuner export -B $(CTUNER_BUILD)/$* --format header -o $@

# The dot keeps it from becoming the default goal.
.PHONY: .ctuner-always
.ctuner-always:
.PRECIOUS: %.tuned.h
