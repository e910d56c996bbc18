// SPDX-License-Identifier: GPL-2.0-only
#include "bundle/bundle.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define TAR_BLOCK 512
#define TAR_CHECKSUM 148
#define TAR_MAGIC 257

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int remove_entry(const char *path, const struct stat *status, int type G_GNUC_UNUSED,
			struct FTW *place G_GNUC_UNUSED)
{
	g_assert(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode));
	return remove(path);
}

/* No mutation of a tar header would pass its checksum. */
static void mend_checksum(uint8_t *header)
{
	unsigned int sum = 0;

	if (memcmp(header + TAR_MAGIC, "ustar", 5) != 0)
		return;
	memset(header + TAR_CHECKSUM, ' ', 8);
	for (size_t i = 0; i < TAR_BLOCK; i++)
		sum += header[i];
	snprintf((char *)header + TAR_CHECKSUM, 7, "%06o", sum & 0777777);
}

/* bundle_open() also reads a tar file that is not compressed, which mutates better. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("bundle", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *outer = g_dir_make_tmp(NULL, NULL);
	g_autofree char *inner = g_build_filename(outer, "inner", NULL);
	g_autofree uint8_t *mended = g_memdup2(data, size);

	for (size_t at = 0; at + TAR_BLOCK <= size; at += TAR_BLOCK)
		mend_checksum(mended + at);
	if (write(fd, mended, size) != (ssize_t)size || mkdir(inner, 0700))
		g_error("cannot set up in %s", outer);
	g_free(bundle_open(path, inner, NULL, NULL));
	close(fd);
	nftw(inner, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	if (rmdir(outer))
		g_error("something was written outside %s", inner);
	return 0;
}
