// SPDX-License-Identifier: GPL-2.0-only
#include "image/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size);
	AUTO(image) image = image_from_elf("fuzz", bytes, NULL);

	for (size_t i = 0; image && i < image->segment_count; i++) {
		const struct code_segment *segment = &image->segments[i];
		size_t left = 0;
		const uint8_t *code = image_code_at(image, segment->address, &left);

		g_assert(left == segment->size && !memcmp(code, data + segment->file_offset, left));
	}
	return 0;
}
