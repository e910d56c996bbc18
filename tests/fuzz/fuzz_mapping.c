// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "import/llvm.h"
#include "llvm/rebuild/increments.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CODE_BYTES_MAX 512

/* Takes each byte of the code for an instruction that ran. */
static void count_increments(const struct instrumented *binary)
{
	g_autoptr(GArray) instructions =
		g_array_new(FALSE, FALSE, sizeof(struct instruction_count));
	const struct code_segment *code = binary->image->segments;

	for (size_t i = 0; binary->image->segment_count && i < MIN(code->size, CODE_BYTES_MAX); i++)
		g_array_append_vals(instructions,
				    &(struct instruction_count){ code->address + i, 7, 0, 0, 1 },
				    1);
	g_free(increments_count(binary, instructions, binary->has_fixed_addresses));
}

/* Gives the binary's functions some counts, so that their expressions are evaluated. */
static void make_up_profile(const struct instrumented *binary, struct profile_sum *sum)
{
	AUTO(profile) profile = profile_new();

	FOR_EACH(const struct raw_record, function, binary->functions) {
		const struct profile_name *name = names_find(binary->names, function->name_hash);
		struct profile_record *record =
			profile_add(profile, names_copy(profile->names, name), function->hash,
				    function->counter_count, 0);

		for (size_t i = 0; i < record->counter_count; i++)
			record->counters[i] = i % 3;
	}
	profile_sum_add(sum, profile, 1, "fuzz", NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size);
	AUTO(image) image = image_from_elf("fuzz", bytes, NULL);
	AUTO(instrumented) binary = image ? instrumented_open(image, NULL) : NULL;
	AUTO(profile_sum) sum = profile_sum_new(NULL);
	AUTO(ptcov_counts) counts = counts_new();

	if (binary) {
		count_increments(binary);
		make_up_profile(binary, sum);
	}
	import_instrumented(&(struct import){ .counts = counts }, "fuzz", bytes, sum, NULL);
	return 0;
}
