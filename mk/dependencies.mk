# SPDX-License-Identifier: GPL-2.0-only
# Finds the libraries, and names the Debian package of each one that is missing.

PKG_CONFIG ?= pkg-config

# pkg-config module:package, and header:package for libraries without a .pc file.
MODULES := glib-2.0:libglib2.0-dev libelf:libelf-dev libdw:libdw-dev libzstd:libzstd-dev \
	zlib:zlib1g-dev libtraceevent:libtraceevent-dev libarchive:libarchive-dev
HEADERS := intel-pt.h:libipt-dev Zydis/Zydis.h:libzydis-dev Zycore/Types.h:libzycore-dev \
	perf/perf_dlfilter.h:linux-perf libiberty/demangle.h:libiberty-dev

MODULE_NAMES := $(foreach module,$(MODULES),$(firstword $(subst :, ,$(module))))

has_module = $(shell $(PKG_CONFIG) --exists '$(1)' 2>/dev/null && echo yes)

# What the system lacks is built once into this folder. 'sudo make install' takes the user's.
CACHE ?= $(or $(and $(SUDO_USER),$(wildcard ~$(SUDO_USER)/.cache/ptcov-perf)), \
	$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ptcov-perf)

ifneq ($(call has_module,libperf),)
MODULE_NAMES += libperf
else
LIBPERF ?= $(CACHE)/libperf
CACHED_CPPFLAGS += -I$(LIBPERF)/include
CACHED_LIBS += $(LIBPERF)/lib/libperf.a $(LIBPERF)/lib/libapi.a

dependencies: $(LIBPERF)/lib/libapi.a
$(LIBPERF)/lib/libapi.a: | packages
	@scripts/build-libperf $(LIBPERF)
endif

# The grammars need tree-sitter's ABI 14. Debian's .pc file gives a wrong version, so ask the header.
TREE_SITTER_ABI := $(shell echo TREE_SITTER_LANGUAGE_VERSION | $(CC) $(CPPFLAGS) -E -P \
	$$($(PKG_CONFIG) --cflags tree-sitter 2>/dev/null) -imacros tree_sitter/api.h - 2>/dev/null)
GRAMMARS := tree-sitter-c-0.23.4 tree-sitter-cpp-0.23.4 tree-sitter-rust-0.23.2

ifeq ($(shell [ "$(strip $(TREE_SITTER_ABI))" -ge 14 ] 2>/dev/null && echo yes),yes)
SYSTEM_GRAMMARS := $(foreach name,tree-sitter-c tree-sitter-cpp tree-sitter-rust, \
	$(if $(call has_module,$(name) >= 0.23),$(name)))
MODULE_NAMES += tree-sitter $(SYSTEM_GRAMMARS)
NPM_PACKAGES := $(filter-out $(addsuffix -%,$(SYSTEM_GRAMMARS)),$(GRAMMARS))
else
NPM_PACKAGES := $(GRAMMARS) tree-sitter-0.21.1
CACHED_CPPFLAGS += -I$(CACHE)/tree-sitter-0.21.1/include
endif
CACHED_LIBS += $(NPM_PACKAGES:%=$(CACHE)/%/lib.a)

dependencies: $(NPM_PACKAGES:%=$(CACHE)/%/lib.a)
$(NPM_PACKAGES:%=$(CACHE)/%/lib.a): | packages
	@CC='$(CC)' scripts/build-tree-sitter $(@D)

DEPENDENCY_CPPFLAGS := $(patsubst -I%,-isystem %,$(CACHED_CPPFLAGS) \
	$(shell $(PKG_CONFIG) --cflags $(MODULE_NAMES) 2>/dev/null))
DEPENDENCY_LIBS := $(CACHED_LIBS) $(shell $(PKG_CONFIG) --libs $(MODULE_NAMES) 2>/dev/null) \
	-lipt -lZydis -liberty -lm

.PHONY: dependencies packages
dependencies: packages
packages:
	@missing=; \
	command -v $(firstword $(CC)) >/dev/null || missing=" gcc"; \
	command -v $(PKG_CONFIG) >/dev/null || missing="$$missing pkg-config"; \
	for entry in $(MODULES); do \
		$(PKG_CONFIG) --exists $${entry%:*} 2>/dev/null || missing="$$missing $${entry#*:}"; \
	done; \
	for entry in $(HEADERS); do \
		$(CC) $(CPPFLAGS) -M -include $${entry%:*} -x c /dev/null >/dev/null 2>&1 || \
			missing="$$missing $${entry#*:}"; \
	done; \
	[ -z "$$missing" ] || { \
		echo "Missing packages:$$missing"; \
		echo "Install them, or run: scripts/install-packages build"; \
		exit 1; \
	} >&2
