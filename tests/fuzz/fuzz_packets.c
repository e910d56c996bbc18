// SPDX-License-Identifier: GPL-2.0-only
/* Whatever the trace, each path of the fast engine gives libipt's counts and loss. */
#include "packets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct program *program_for(unsigned int seed)
{
	static struct program *programs[PACKETS_PROGRAMS];

	if (!programs[seed]) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);

		programs[seed] = program_new(random);
	}
	return programs[seed];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct packets_header *header = (const void *)data;
	g_autoptr(GBytes) trace = NULL;
	AUTO(decoded) decoded = NULL;

	if (size < sizeof(*header))
		return 0;
	trace = g_bytes_new_static(header + 1, size - sizeof(*header));
	decoded = decode_with_all_engines(program_for(header->program % PACKETS_PROGRAMS),
					  PROGRAM_IMAGES - header->missing_images % PROGRAM_IMAGES,
					  trace, header->cpu_model);
	g_assert(decoded);
	return 0;
}
