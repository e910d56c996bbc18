# SPDX-License-Identifier: GPL-2.0-only

SOURCE_FOLDERS := $(wildcard plugin tools tests scripts examples)
C_FILES = $(shell find $(SOURCE_FOLDERS) -name '*.[ch]' -o -name '*.cpp')
SHELL_SCRIPTS = $(shell grep -rlIE '^#!/(usr/)?bin/(env )?(ba)?sh' $(SOURCE_FOLDERS) packaging \
	$(wildcard .ci)) packaging/completion/bash
PYTHON_SCRIPTS = $(sort $(shell grep -rlI '^#!/usr/bin/.*python3' scripts; find scripts -name '*.py'))
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

.PHONY: lint lint-format lint-includes lint-tidy lint-shell lint-python format
lint: lint-format lint-includes lint-tidy lint-shell lint-python

format:
	@clang-format-14 -i $(C_FILES)

lint-format:
	@clang-format-14 --dry-run -Werror $(C_FILES)

lint-includes:
	scripts/check-includes

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/tidy/%.ok: % .clang-tidy | dependencies
	@mkdir -p $(@D)
	@clang-tidy-14 --quiet $< -- -std=gnu11 $(ALL_CPPFLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@$(CC) $(ALL_CPPFLAGS) -MM -MP -MT $@ -MF $@.d $<
	@mv $@.log $@

-include $(wildcard $(addsuffix .d,$(TIDY_STAMPS)))

lint-shell:
	shellcheck -x $(SHELL_SCRIPTS)

lint-python:
	$(PYTHON) -m flake8 $(PYTHON_SCRIPTS) tests
	$(PYTHON) -m mypy --strict --scripts-are-modules --cache-dir $(BUILD)/mypy $(PYTHON_SCRIPTS)
