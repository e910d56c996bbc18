// SPDX-License-Identifier: GPL-2.0-only
#include "bundle/bundle.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define TAR_BLOCK 512
#define TAR_CHECKSUM 148
#define TAR_MAGIC 257

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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

/* bundle_reader_unpack() also reads a tar file that is not compressed, which mutates better. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("bundle", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	AUTO(image_store) store = image_store_new(NULL, NULL);
	AUTO(bundle_reader) reader = bundle_reader_new(store);
	g_autofree uint8_t *mended = g_memdup2(data, size);

	for (size_t at = 0; at + TAR_BLOCK <= size; at += TAR_BLOCK)
		mend_checksum(mended + at);
	if (write(fd, mended, size) != (ssize_t)size)
		g_error("cannot write to %s", path);
	bundle_reader_unpack(reader, path, NULL);
	close(fd);
	return 0;
}
