# SPDX-License-Identifier: GPL-2.0-only
# The recorder and the emulator, which are part of the command, and the files that they load into
# other programs.

QEMU_PLUGIN_ONLY := tools/emulator/qemu/plugin.c tools/emulator/qemu/sender.c
RECORDER_OBJECTS := $(call objects,$(filter-out $(QEMU_PLUGIN_ONLY), \
	$(wildcard tools/recorder/*.c tools/emulator/*.c tools/emulator/*/*.c)))
RECORDER_PARTS := $(addprefix $(BUILD)/,ptcov-qemu.so ptcov-test-names.so ptcov-self-test.so \
	ptcov-self-test)

ALL_CPPFLAGS += -Itools

all: $(RECORDER_PARTS)

# The emulator has a counterpart for much of the decoder, so keep its names to itself.
$(RECORDER_OBJECTS): ALL_CFLAGS += -fno-lto
$(BUILD)/obj/recorders.o: $(RECORDER_OBJECTS)
	$(LD) -r -o $@ $^
	$(OBJCOPY) --wildcard -G 'emulator_*' -G 'hardware_*' -G 'doctor_*' -G 'runner_*' \
		-G request_complete -G child_was_killed $@

# This object follows the library on the link line, so name that again.
$(BUILD)/ptcov-perf: $(BUILD)/obj/recorders.o
$(BUILD)/ptcov-perf: private DEPENDENCY_LIBS := $(INTERNAL_LIBRARY) $(DEPENDENCY_LIBS)

# The programs that load these have no sanitizer's run-time library.
LINK_PART = $(filter-out -fsanitize% --coverage,$(LINK)) $(ALL_CPPFLAGS) -o $@ $(filter %.c,$^)

$(BUILD)/ptcov-qemu.so: $(QEMU_PLUGIN_ONLY) tools/emulator/qemu/launch.c tools/emulator/syscalls.h \
		$(wildcard tools/emulator/qemu/*.h) | dependencies
	@mkdir -p $(@D)
	$(LINK_PART) -shared $(shell $(PKG_CONFIG) --libs glib-2.0)

# It runs between vfork and exec, where the loader must have nothing left to resolve.
$(BUILD)/ptcov-test-names.so: $(wildcard tools/test-names/*) plugin/perfdata/test_marker.h | dependencies
	@mkdir -p $(@D)
	$(LINK_PART) -shared -Wl,-z,now

# Without optimisation, each call in the source is one call in the trace.
$(BUILD)/ptcov-self-test.so: tools/self-test/library.c
	@mkdir -p $(@D)
	$(LINK_PART) -O0 -U_FORTIFY_SOURCE -shared -Wl,--build-id,--no-as-needed,-soname,$(@F)

$(BUILD)/ptcov-self-test: tools/self-test/program.c $(BUILD)/ptcov-self-test.so
	$(LINK_PART) -O0 -U_FORTIFY_SOURCE -pie $@.so -Wl,--build-id,-rpath,'$$ORIGIN'
