# SPDX-License-Identifier: GPL-2.0-only
# Finds the libraries, and names the Debian package of each one that is missing.

PKG_CONFIG ?= pkg-config

# pkg-config module:package, and header:package for libraries without a .pc file.
MODULES := glib-2.0:libglib2.0-dev libelf:libelf-dev libdw:libdw-dev libzstd:libzstd-dev \
	zlib:zlib1g-dev libtraceevent:libtraceevent-dev libarchive:libarchive-dev
HEADERS := intel-pt.h:libipt-dev Zydis/Zydis.h:libzydis-dev Zycore/Types.h:libzycore-dev \
	perf/perf_dlfilter.h:linux-perf libiberty/demangle.h:libiberty-dev

MODULE_NAMES := $(foreach module,$(MODULES),$(firstword $(subst :, ,$(module))))

ifeq ($(shell $(PKG_CONFIG) --exists libperf 2>/dev/null && echo yes),yes)
MODULE_NAMES += libperf
else
# 'sudo make install' takes the one that the user has built.
LIBPERF ?= $(or $(and $(SUDO_USER),$(wildcard ~$(SUDO_USER)/.cache/ptcov-perf/libperf)), \
	$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ptcov-perf/libperf)
LIBPERF_CPPFLAGS := -I$(LIBPERF)/include
LIBPERF_LIBS := $(LIBPERF)/lib/libperf.a $(LIBPERF)/lib/libapi.a

dependencies: $(LIBPERF)/lib/libapi.a
$(LIBPERF)/lib/libapi.a: | packages
	@scripts/build-libperf $(LIBPERF)
endif

DEPENDENCY_CPPFLAGS := $(patsubst -I%,-isystem %,$(LIBPERF_CPPFLAGS) \
	$(shell $(PKG_CONFIG) --cflags $(MODULE_NAMES) 2>/dev/null))
DEPENDENCY_LIBS := $(LIBPERF_LIBS) $(shell $(PKG_CONFIG) --libs $(MODULE_NAMES) 2>/dev/null) \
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
