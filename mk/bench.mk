# SPDX-License-Identifier: GPL-2.0-only
# What scripts/bench runs beside ptcov-perf.

.PHONY: bench-tools
bench-tools: $(addprefix $(BUILD)/bench/,libipt_loop short_traces count_branches.so)

$(BUILD)/bench/count_branches.so: $(call objects,tools/bench/count_branches.c)
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^

$(BUILD)/bench/%: $(call objects,tools/bench/%.c tools/bench/workload.c) $(INTERNAL_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(DEPENDENCY_LIBS)
