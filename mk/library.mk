# SPDX-License-Identifier: GPL-2.0-only
# libptcov and the perf plugin. Both take from the internal library only what they call.

SONAME := libptcov.so.0
SHARED_LIBRARY := $(BUILD)/libptcov.so.$(VERSION)

API_OBJECTS := $(call objects,$(wildcard plugin/api/*.c))
DLFILTER_OBJECTS := $(call objects,$(wildcard plugin/dlfilter/*.c))

all: $(BUILD)/libptcov.so $(BUILD)/libptcov.a $(if $(HAVE_DLFILTER),$(BUILD)/libptcov-dlfilter.so)

LINK_SHARED = $(LINK) -shared -Wl,--version-script=$(filter %.map,$^) -o $@ \
	$(filter-out %.map,$^) $(DEPENDENCY_LIBS)

$(SHARED_LIBRARY): $(API_OBJECTS) $(INTERNAL_LIBRARY) plugin/api/libptcov.map
	$(LINK_SHARED) -Wl,-soname,$(SONAME)

$(BUILD)/libptcov.so: $(SHARED_LIBRARY)
	ln -sf $(<F) $(BUILD)/$(SONAME)
	ln -sf $(<F) $@

# One object in which only the API is global, so that our names cannot clash with a program's.
$(BUILD)/obj/libptcov.o: $(API_OBJECTS) $(INTERNAL_LIBRARY)
	$(CC) -r -nostdlib -o $@ $^ $(CACHED_LIBS)
	$(OBJCOPY) --localize-hidden --wildcard --keep-global-symbol='ptcov_*' $@

$(BUILD)/libptcov.a: $(BUILD)/obj/libptcov.o
	$(RM) $@
	$(AR) qcsD $@ $<

# perf unloads the plugin while GLib's idle threads may still run code that it brought in.
$(BUILD)/libptcov-dlfilter.so: $(DLFILTER_OBJECTS) $(INTERNAL_LIBRARY) plugin/dlfilter/exports.map
	$(LINK_SHARED) -Wl,-z,nodelete
