// SPDX-License-Identifier: GPL-2.0-only
/* Maps a binary with debug information, as if each byte of its code were an instruction that ran.
 */
#include "source/explain.h"

#include <sys/mman.h>
#include <unistd.h>

#define MAX_COUNTED 4096

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void map(const char *path, const struct image *image)
{
	AUTO(image_store) store = image_store_new(&(struct image_search){ 0 }, NULL);
	AUTO(ptcov_counts) counts = counts_new();
	const struct source_options options = { .jobs = 1 };
	const struct line_question question = { .file = "features.cpp", .line = 20 };
	struct instruction_count ran[MAX_COUNTED];
	size_t count = MIN(image->segments->size, MAX_COUNTED);
	g_autoptr(GString) text = NULL;

	for (size_t i = 0; i < count; i++)
		ran[i] = (struct instruction_count){ image->segments->address + i, i % 7 + 2, 1, 1,
						     1 };
	counts_add(counts_add_image(counts, &image->id, path, true, NULL), "", ran, count);
	text = source_explain(counts, store, &options, &question, NULL);
	g_assert(!text || g_utf8_validate(text->str, text->len, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("binary", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	AUTO(image) image = write(fd, data, size) == (ssize_t)size ? image_open(path, NULL) : NULL;

	if (image && image->segment_count)
		map(path, image);
	close(fd);
	return 0;
}
