// SPDX-License-Identifier: GPL-2.0-only
#include "decode/execs.h"

#include "base/array.h"

#include <string.h>

/* How glibc and musl make the call: mov $SYS_execve, %eax; syscall. */
static const uint8_t execve_code[] = { 0xb8, 59, 0, 0, 0, 0x0f, 0x05 };
#define SYSCALL_SIZE 2

static int64_t count_at(const struct counts_image *image, uint64_t address)
{
	const struct address_range range = { address, address + 1 };
	g_autoptr(GArray) found = counts_instructions_in(image, NULL, &range, 1);

	return found->len ? g_array_index(found, struct instruction_count, 0).count : 0;
}

static int64_t count_successful(const struct counts_image *image, const struct code_segment *code)
{
	const uint8_t *at = code->bytes, *end = code->bytes + code->size;
	int64_t successful = 0;

	while ((at = memmem(at, end - at, execve_code, sizeof(execve_code)))) {
		uint64_t after;

		at += sizeof(execve_code);
		after = code->address + (at - code->bytes);
		successful +=
			MAX(count_at(image, after - SYSCALL_SIZE) - count_at(image, after), 0);
	}
	return successful;
}

static const struct image *find_c_library(const struct traced_system *system,
					  const struct counts_image *counted)
{
	const char *name = basename(counted->path);
	const struct traced_file *file;
	GHashTableIter files;

	if (!g_str_has_prefix(name, "libc.so") && !g_str_has_prefix(name, "libc-2.") &&
	    !g_str_has_prefix(name, "ld-musl-"))
		return NULL;
	g_hash_table_iter_init(&files, system->files);
	while (g_hash_table_iter_next(&files, NULL, (void **)&file))
		if (file->image && file->image->is_64_bit &&
		    !image_id_compare(&file->image->id, &counted->id))
			return file->image;
	return NULL;
}

bool execs_were_untraced(const struct ptcov_counts *counts, const struct traced_system *system)
{
	int64_t successful = 0;

	FOR_EACH_POINTER(const struct counts_image, counted, counts->images) {
		const struct image *image = find_c_library(system, counted);

		for (size_t i = 0; image && i < image->segment_count; i++)
			successful += count_successful(counted, &image->segments[i]);
	}
	return successful > timeline_count_execs(system->timeline);
}
