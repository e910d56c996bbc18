# SPDX-License-Identifier: GPL-2.0-only
# The tests: plain and under the sanitizers. Each build has a folder of its own.

# Some tests have a home folder of their own, where ptcov-perf would not find the cache's qemu.
PYTEST = PATH="$(CACHE)/qemu:$$PATH" PTCOV_BUILD="$(abspath $(BUILD))" \
	$(PYTHON) -m pytest -q -p no:cacheprovider -n auto --dist loadfile $(PYTEST_FLAGS)

.PHONY: check check-sweeps check-asan check-asan-all check-tsan check-threads

check: all unit-tests
	$(PYTEST) -m 'not sweep' $(SAMPLE) tests

# The long tests, which repeat a check of 'make check' over many compilers, versions or inputs.
check-sweeps: all unit-tests
	$(PYTEST) -m sweep tests

# Both run every test; check-asan leaves out some cases, as tests/conftest.py explains.
check-asan: SAMPLE := --sample
check-asan check-asan-all:
	$(MAKE) BUILD=$(BUILD)/asan CFLAGS='-Og -g -fsanitize=address,undefined' SAMPLE=$(SAMPLE) check

# The sanitizers' tables need 250,000 relocations, which the tests would wait for in every command.
ifneq ($(filter -fsanitize=address%,$(CFLAGS)),)
$(BUILD)/ptcov-perf: private override LDFLAGS += -no-pie
endif

# The fuzz inputs are replayed here too: gcc's sanitizer lets arithmetic on NULL pass.
check-tsan:
	$(MAKE) BUILD=$(BUILD)/tsan CC=$(if $(shell command -v clang-14),clang-14,clang) \
		CFLAGS='-O1 -g -fsanitize=thread -fsanitize=pointer-overflow' check-threads

# GLib's own allocator hands memory from one thread to another out of the sanitizer's sight.
check-threads: all unit-tests
	G_SLICE=always-malloc PTCOV_SEEDS=20 $(PYTEST) \
		'tests/test_units.py::test_unit[test_engines]' tests/e2e/test_threads.py tests/fuzz

ifneq ($(filter -fsanitize=thread,$(CFLAGS)),)
$(INTERNAL_LIBRARY): $(call objects,tests/tsan/glib.c)
WRAPPED := mutex_lock mutex_unlock cond_wait once_init_enter once_init_leave hash_table_lookup \
	hash_table_insert hash_table_add ptr_array_add array_append_vals thread_try_new
DEPENDENCY_LIBS += $(WRAPPED:%=-Wl,--wrap=g_%)
endif
