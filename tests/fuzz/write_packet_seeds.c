// SPDX-License-Identifier: GPL-2.0-only
/* Writes short random runs of the packets target's programs into the current folder. */
#include "base/output.h"
#include "packets.h"

#define SEEDS 48

static bool write_seed(unsigned int seed)
{
	g_autoptr(GRand) shape = g_rand_new_with_seed(seed % PACKETS_PROGRAMS);
	g_autoptr(GRand) course = g_rand_new_with_seed(seed);
	AUTO(program) program = program_new(shape);
	AUTO(machine_run) run = machine_run(program, course, 100 + 40 * seed);
	const struct packets_header header = { seed, run->cpu_model, 0 };
	g_autoptr(GString) input = g_string_new_len((const char *)&header, sizeof(header));
	g_autofree char *name = g_strdup_printf("run-%u", seed);

	g_string_append_len(input, g_bytes_get_data(run->trace, NULL),
			    g_bytes_get_size(run->trace));
	return file_replace(name, input, NULL);
}

int main(void)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++)
		if (!write_seed(seed))
			return 1;
	return 0;
}
