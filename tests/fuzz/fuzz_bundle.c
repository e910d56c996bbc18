// SPDX-License-Identifier: GPL-2.0-only
#include "bundle/bundle.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int remove_entry(const char *path, const struct stat *status, int type G_GNUC_UNUSED,
			struct FTW *place G_GNUC_UNUSED)
{
	g_assert(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode));
	return remove(path);
}

/* bundle_open() also reads a tar file that is not compressed, which mutates better. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("bundle", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *outer = g_dir_make_tmp(NULL, NULL);
	g_autofree char *inner = g_build_filename(outer, "inner", NULL);

	if (write(fd, data, size) != (ssize_t)size || mkdir(inner, 0700))
		g_error("cannot set up in %s", outer);
	g_free(bundle_open(path, inner, NULL, NULL));
	close(fd);
	nftw(inner, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	if (rmdir(outer))
		g_error("something was written outside %s", inner);
	return 0;
}
