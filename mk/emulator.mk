# SPDX-License-Identifier: GPL-2.0-only
# The recorders, which are part of the command, and the plugin that one of them loads into qemu.

QEMU_PLUGIN := $(BUILD)/ptcov-qemu.so
QEMU_PLUGIN_ONLY := tools/emulator/qemu/plugin.c tools/emulator/qemu/sender.c
QEMU_PLUGIN_SOURCES := $(QEMU_PLUGIN_ONLY) tools/emulator/qemu/launch.c
RECORDER_OBJECTS := $(call objects,$(filter-out $(QEMU_PLUGIN_ONLY), \
	$(wildcard tools/recorder/*.c tools/emulator/*.c tools/emulator/*/*.c)))

ALL_CPPFLAGS += -Itools

all: $(QEMU_PLUGIN)

# The emulator has a counterpart for much of the decoder, so keep its names to itself.
$(RECORDER_OBJECTS): ALL_CFLAGS += -fno-lto
$(BUILD)/obj/recorders.o: $(RECORDER_OBJECTS)
	$(LD) -r -o $@ $^
	$(OBJCOPY) --wildcard -G 'emulator_*' -G 'hardware_*' -G 'doctor_*' \
		-G request_complete $@

# This object follows the library on the link line, so name that again.
$(BUILD)/ptcov-perf: $(BUILD)/obj/recorders.o
$(BUILD)/ptcov-perf: private DEPENDENCY_LIBS := $(INTERNAL_LIBRARY) $(DEPENDENCY_LIBS)

# qemu has no sanitizer's run-time library.
$(QEMU_PLUGIN): $(QEMU_PLUGIN_SOURCES) tools/emulator/syscalls.h \
		$(wildcard tools/emulator/qemu/*.h) | dependencies
	@mkdir -p $(@D)
	$(filter-out -fsanitize% --coverage,$(LINK)) $(ALL_CPPFLAGS) -shared -o $@ \
		$(QEMU_PLUGIN_SOURCES) $(shell $(PKG_CONFIG) --libs glib-2.0)
