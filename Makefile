# SPDX-License-Identifier: GPL-2.0-only
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PYTHON ?= /usr/bin/python3

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all unit-tests bench clean

include mk/dependencies.mk

ALL_CPPFLAGS = -D_GNU_SOURCE -DPTCOV_VERSION='"$(VERSION)"' -Iplugin -Iplugin/include \
	$(DEPENDENCY_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR) -fPIC \
	-fvisibility=hidden -pthread $(CFLAGS)
LINK = $(CC) $(ALL_CFLAGS) $(LDFLAGS) -Wl,--as-needed

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

LIBRARY_OBJECTS := $(call objects,$(filter-out plugin/dlfilter/%,$(wildcard plugin/*/*.c plugin/*/*/*.c)))
COMMAND_OBJECTS := $(call objects,$(wildcard tools/ptcov-perf/*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(call objects,$(wildcard tests/unit/support/*.c))

# The library with its internal symbols visible, for the commands and the tests.
INTERNAL_LIBRARY := $(BUILD)/obj/libptcov-internal.a

all: $(BUILD)/ptcov-perf

$(BUILD)/obj/%.o: %.c | dependencies
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(INTERNAL_LIBRARY): $(LIBRARY_OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/ptcov-perf: $(COMMAND_OBJECTS) $(INTERNAL_LIBRARY)
	$(LINK) -o $@ $^ $(DEPENDENCY_LIBS)

$(BUILD)/obj/unit-support.a: $(UNIT_SUPPORT)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/unit-support.a $(INTERNAL_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(DEPENDENCY_LIBS) -lcmocka

unit-tests: $(UNIT_TESTS)

bench: all
	scripts/bench

clean:
	$(RM) -r $(BUILD)

include $(filter-out mk/dependencies.mk,$(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name "*.d" 2>/dev/null)
