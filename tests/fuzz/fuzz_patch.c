// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "report/patch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size);
	AUTO(patch) patch = patch_parse("fuzz", bytes, NULL);

	for (size_t side = 0; patch && side < PATCH_SIDES; side++)
		FOR_EACH_POINTER(const struct patch_file, file, patch->files[side])
			FOR_EACH(const struct patch_change, change, file->changes)
				g_assert(patch_file_has_line(file, change->line) ==
					 (change->length > 0));
	for (size_t side = 0; patch && side < PATCH_SIDES; side++) {
		FOR_EACH_POINTER(const struct patch_file, file, patch->files[side]) {
			g_autoptr(GString) other =
				file->other_side ? patch_file_apply(file, bytes) : NULL;

			g_assert(!other || !patch_file_misfit(file, bytes));
		}
	}
	return 0;
}
