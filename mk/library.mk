# SPDX-License-Identifier: GPL-2.0-only
# libptcov and the perf plugin. Both take from the internal library only what they call.

DLFILTER_OBJECTS := $(call objects,$(wildcard plugin/dlfilter/*.c))

all: $(BUILD)/libptcov-dlfilter.so

LINK_SHARED = $(LINK) -shared -Wl,--version-script=$(filter %.map,$^) -o $@ \
	$(filter-out %.map,$^) $(DEPENDENCY_LIBS)

# perf unloads the plugin while GLib's idle threads may still run code that it brought in.
$(BUILD)/libptcov-dlfilter.so: $(DLFILTER_OBJECTS) $(INTERNAL_LIBRARY) plugin/dlfilter/exports.map
	$(LINK_SHARED) -Wl,-z,nodelete
