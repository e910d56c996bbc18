# SPDX-License-Identifier: GPL-2.0-only
# The man pages, installing, the source tarball and the Debian package.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
DLFILTERDIR ?= $(LIBDIR)
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
PACKAGE_DIR ?= $(BUILD)

.PHONY: install uninstall dist deb

all: $(BUILD)/ptcov-perf.1 $(BUILD)/libptcov.3

$(BUILD)/ptcov-perf.1: Documentation/man/ptcov-perf.1.in $(BUILD)/ptcov-perf scripts/man-commands
	scripts/man-commands $(BUILD)/ptcov-perf >$@.commands
	sed -e 's/@VERSION@/$(VERSION)/' -e '/@COMMANDS@/{r $@.commands' -e 'd;}' $< >$@
	$(RM) $@.commands

$(BUILD)/libptcov.3: plugin/include/ptcov.h scripts/man-library.awk
	@mkdir -p $(@D)
	awk -v version=$(VERSION) -f scripts/man-library.awk $< >$@

# Every installed file, as calls of $(1) with the mode, the source and the destination.
define for_each_file
$(call $(1),755,$(BUILD)/ptcov-perf,$(PREFIX)/bin/ptcov-perf)
$(call $(1),644,$(SHARED_LIBRARY),$(LIBDIR)/$(notdir $(SHARED_LIBRARY)))
$(call $(1),644,$(BUILD)/libptcov.a,$(LIBDIR)/libptcov.a)
$(if $(HAVE_DLFILTER),$(call $(1),644,$(BUILD)/libptcov-dlfilter.so,$(DLFILTERDIR)/libptcov-dlfilter.so))
$(call $(1),644,plugin/include/ptcov.h,$(PREFIX)/include/ptcov.h)
$(call $(1),644,packaging/libptcov.pc.in,$(LIBDIR)/pkgconfig/libptcov.pc)
$(call $(1),644,$(BUILD)/ptcov-perf.1,$(PREFIX)/share/man/man1/ptcov-perf.1)
$(call $(1),644,$(BUILD)/libptcov.3,$(PREFIX)/share/man/man3/libptcov.3)
$(call $(1),644,packaging/completion/bash,$(PREFIX)/share/bash-completion/completions/ptcov-perf)
$(call $(1),644,packaging/completion/zsh,$(ZSHDIR)/_ptcov-perf)
$(foreach part,$(RECORDER_PARTS),$(call $(1),$(if $(filter %.so,$(part)),644,755),$(part),$(PREFIX)/lib/ptcov-perf/$(notdir $(part)))
)
endef

install_file = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = $(RM) "$(DESTDIR)$(3)"

# The loader finds a new library in a system folder only through its cache.
REFRESH_LOADER = if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ]; then /sbin/ldconfig; fi

install: all
	$(call for_each_file,install_file)
	ln -sf $(notdir $(SHARED_LIBRARY)) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libptcov.so"
	sed -i -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		-e 's|@LIBS@|$(filter-out %.a -larchive -ljson-c -liberty,$(DEPENDENCY_LIBS))|' \
		"$(DESTDIR)$(LIBDIR)/pkgconfig/libptcov.pc"
	$(REFRESH_LOADER)

uninstall:
	$(call for_each_file,remove_file)
	$(RM) "$(DESTDIR)$(LIBDIR)/$(SONAME)" "$(DESTDIR)$(LIBDIR)/libptcov.so"
	$(RM) -d "$(DESTDIR)$(PREFIX)/lib/ptcov-perf"
	$(REFRESH_LOADER)

DIST_FILES = $(wildcard .clang-format .clang-tidy .flake8 Documentation LICENSE Makefile README.md \
	examples mk packaging plugin scripts tests tools)

dist:
	@mkdir -p $(PACKAGE_DIR)
	tar -czf $(PACKAGE_DIR)/ptcov-perf-$(VERSION).tar.gz --transform='s|^|ptcov-perf-$(VERSION)/|S' \
		--sort=name --owner=0 --group=0 --numeric-owner --exclude=__pycache__ $(DIST_FILES)

deb: all
	@mkdir -p $(PACKAGE_DIR)
	MAKE='$(MAKE)' packaging/debian/build $(VERSION) $(PACKAGE_DIR)
