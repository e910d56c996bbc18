# SPDX-License-Identifier: GPL-2.0-only
# Finds the libraries. The few that some systems lack are built once into a cache; for any other
# that is missing, the "packages" target names the library and this system's package.

PKG_CONFIG ?= pkg-config

# 'sudo make install' takes what the user has built.
CACHE ?= $(or $(and $(SUDO_USER),$(wildcard ~$(SUDO_USER)/.cache/ptcov-perf)), \
	$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ptcov-perf)

has_module = $(shell $(PKG_CONFIG) --exists '$(1)' 2>/dev/null && echo yes)
has_header = $(shell $(CC) $(CPPFLAGS) -M -include $(1) -x c /dev/null >/dev/null 2>&1 && echo yes)

# Each entry is a pkg-config module or, for a library without one, a header; then Debian's package.
MODULES := glib-2.0:libglib2.0-dev libelf:libelf-dev libdw:libdw-dev libzstd:libzstd-dev \
	zlib:zlib1g-dev libtraceevent:libtraceevent-dev libarchive:libarchive-dev json-c:libjson-c-dev \
	libdeflate:libdeflate-dev
HEADERS := intel-pt.h:libipt-dev

MODULE_NAMES := $(foreach module,$(MODULES),$(firstword $(subst :, ,$(module))))

# Debian keeps libiberty's headers in a folder of their own, and Fedora does not.
DEMANGLER_HEADER := $(if $(call has_header,libiberty/demangle.h),libiberty/demangle.h,demangle.h)
HEADERS += $(DEMANGLER_HEADER):libiberty-dev

# Ubuntu does not package this header, and only the plugin for perf script needs it.
HAVE_DLFILTER := $(call has_header,perf/perf_dlfilter.h)

ifneq ($(call has_module,libperf),)
MODULE_NAMES += libperf
else
LIBPERF ?= $(CACHE)/libperf
CACHED_CPPFLAGS += -I$(LIBPERF)/include
CACHED_LIBS += $(LIBPERF)/lib/libperf.a $(LIBPERF)/lib/libapi.a

$(LIBPERF)/lib/libperf.a: $(LIBPERF)/lib/libapi.a ;
$(LIBPERF)/lib/libapi.a: | packages
	@scripts/build-libperf $(LIBPERF)
endif

# Disassembler.h came with Zydis 4, which Ubuntu 22.04 (jammy) has to take from 24.04 (noble).
ZYDIS_SUITE ?= $(if $(call has_header,Zydis/Disassembler.h),, \
	$(shell grep -qsx UBUNTU_CODENAME=jammy /etc/os-release && echo noble))
ifeq ($(strip $(ZYDIS_SUITE)),)
HEADERS += Zydis/Disassembler.h:libzydis-dev Zycore/Types.h:libzycore-dev
ZYDIS_LIBS := -lZydis
else
CACHED_CPPFLAGS += -I$(CACHE)/zydis/include -DZYDIS_STATIC_BUILD
CACHED_LIBS += $(CACHE)/zydis/lib.a

$(CACHE)/zydis/lib.a: | packages
	@CC='$(CC)' scripts/build-zydis $(@D) $(ZYDIS_SUITE)
endif

# The grammars need tree-sitter's ABI 14. Debian's .pc file gives a wrong version, so ask the header.
TREE_SITTER_ABI := $(shell echo TREE_SITTER_LANGUAGE_VERSION | $(CC) $(CPPFLAGS) -E -P \
	$$($(PKG_CONFIG) --cflags tree-sitter 2>/dev/null) -imacros tree_sitter/api.h - 2>/dev/null)
GRAMMARS := tree-sitter-c-0.23.4 tree-sitter-cpp-0.23.4 tree-sitter-rust-0.23.2

ifeq ($(shell [ "$(lastword $(TREE_SITTER_ABI))" -ge 14 ] 2>/dev/null && echo yes),yes)
SYSTEM_GRAMMARS := $(foreach name,tree-sitter-c tree-sitter-cpp tree-sitter-rust, \
	$(if $(call has_module,$(name) >= 0.23),$(name)))
MODULE_NAMES += tree-sitter $(SYSTEM_GRAMMARS)
NPM_PACKAGES := $(filter-out $(addsuffix -%,$(SYSTEM_GRAMMARS)),$(GRAMMARS))
else
NPM_PACKAGES := $(GRAMMARS) tree-sitter-0.21.1
CACHED_CPPFLAGS += -I$(CACHE)/tree-sitter-0.21.1/include
endif
CACHED_LIBS += $(NPM_PACKAGES:%=$(CACHE)/%/lib.a)

$(NPM_PACKAGES:%=$(CACHE)/%/lib.a): | packages
	@CC='$(CC)' scripts/build-tree-sitter $(@D)

# GLib warns of any call that is newer than the GLib of Ubuntu 22.04.
DEPENDENCY_CPPFLAGS := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 \
	-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72 \
	$(patsubst -I%,-isystem %,$(CACHED_CPPFLAGS) \
	$(shell $(PKG_CONFIG) --cflags $(MODULE_NAMES) 2>/dev/null))
DEPENDENCY_LIBS := $(CACHED_LIBS) $(shell $(PKG_CONFIG) --libs $(MODULE_NAMES) 2>/dev/null) \
	-lipt $(ZYDIS_LIBS) -liberty -lm

.PHONY: dependencies packages
dependencies: packages $(CACHED_LIBS)
packages:
	@libraries=; packages=; \
	lacks() { libraries="$$libraries $${1%:*}"; packages="$$packages $${1#*:}"; }; \
	command -v $(firstword $(CC)) >/dev/null || lacks $(firstword $(CC)):gcc; \
	command -v $(PKG_CONFIG) >/dev/null || lacks pkg-config:pkg-config; \
	for entry in $(MODULES); do \
		$(PKG_CONFIG) --exists $${entry%:*} 2>/dev/null || lacks $$entry; \
	done; \
	for entry in $(HEADERS); do \
		$(CC) $(CPPFLAGS) -M -include $${entry%:*} -x c /dev/null >/dev/null 2>&1 || \
			lacks $$entry; \
	done; \
	[ -z "$$libraries" ] || { \
		echo "Missing:$$libraries"; \
		if packages=$$(scripts/install-packages --names $$packages); then \
			echo "Install $$packages, or run: scripts/install-packages build"; \
		else \
			echo "Install their development packages; see Documentation/installing.md"; \
		fi; \
		exit 1; \
	} >&2
