# SPDX-License-Identifier: GPL-2.0-only
# Each fuzz target is linked twice: with libFuzzer for scripts/fuzz, which needs clang, and with a
# plain main() for the tests, which replay the seeds and the regression inputs in any build.

FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_LIBRARIES := $(BUILD)/obj/unit-support.a $(INTERNAL_LIBRARY)

.PHONY: fuzzers
fuzzers: $(addprefix $(BUILD)/fuzzers/,$(FUZZ_TARGETS)) $(BUILD)/write_packet_seeds
unit-tests: $(addprefix $(BUILD)/replay/,$(FUZZ_TARGETS)) $(BUILD)/write_packet_seeds

$(BUILD)/fuzzers/%: $(call objects,tests/fuzz/fuzz_%.c) $(FUZZ_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(DEPENDENCY_LIBS)

$(BUILD)/replay/%: $(call objects,tests/fuzz/fuzz_%.c tests/fuzz/replay.c) $(FUZZ_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(DEPENDENCY_LIBS)

$(BUILD)/write_packet_seeds: $(call objects,tests/fuzz/write_packet_seeds.c) $(FUZZ_LIBRARIES)
	$(LINK) -o $@ $^ $(DEPENDENCY_LIBS)

# Packets begin with one or two bytes, which mutation finds unaided, and tracing the decoder's
# comparisons takes a quarter of the time.
ifneq ($(findstring fuzzer-no-link,$(CFLAGS)),)
$(BUILD)/obj/plugin/decode/%.o: ALL_CFLAGS += -fno-sanitize-coverage=trace-cmp
endif
