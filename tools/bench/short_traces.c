// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fuzzer's use: each PSB period of a recording stands for the trace of one run. Prints how many
 * there are, their bytes, and the seconds that libipt and libptcov take for them when warm.
 */
#include "slice/slicer.h"
#include "workload.h"

#include <ptcov.h>
#include <stdio.h>
#include <time.h>

#define MOST_TRACES 4000
#define MAP_SIZE 65536
#define ROUNDS 10

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* Spread over the whole run, as GBytes. */
static GPtrArray *cut_traces(struct slicer *slicer)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	GPtrArray *traces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	struct slice *slice;

	while ((slice = slicer_next_slice(slicer))) {
		for (size_t start = 0, end; start < slice->size; start = end) {
			end = psb_find(slice->data, slice->size, start + 16);
			g_ptr_array_add(all, g_bytes_new(slice->data + start, end - start));
		}
		slice_free(slice);
	}
	for (size_t i = 0, count = MIN(all->len, MOST_TRACES); i < count; i++)
		g_ptr_array_add(traces, g_bytes_ref(all->pdata[i * all->len / count]));
	return traces;
}

static struct ptcov_target *target_of(const struct workload *workload)
{
	struct ptcov_target *target = ptcov_target_new();

	for (size_t i = 0; i < workload->maps->len; i++) {
		const struct workload_map *map =
			&g_array_index(workload->maps, struct workload_map, i);
		g_autofree char *file = NULL;
		size_t size;

		if (g_file_get_contents(map->path, &file, &size, NULL) && map->file_offset < size)
			ptcov_target_add_code(target, map->path, file + map->file_offset,
					      MIN(map->size, size - map->file_offset), map->start,
					      64, NULL);
	}
	return target;
}

/* Takes one round's share of the traces. */
static double time_libipt(const struct workload *workload, const GPtrArray *traces, int round)
{
	struct libipt_totals totals = { 0 };
	double start = cpu_seconds();

	for (size_t i = round; i < traces->len; i += ROUNDS)
		workload_run_libipt(workload, g_bytes_get_data(traces->pdata[i], NULL),
				    g_bytes_get_size(traces->pdata[i]), &totals);
	return cpu_seconds() - start;
}

static double time_ours(struct ptcov_edge_decoder *decoder, const GPtrArray *traces, uint64_t *lost)
{
	static uint8_t map[MAP_SIZE];
	double start = cpu_seconds();

	for (size_t i = 0; i < traces->len; i++) {
		*lost += ptcov_edge_decoder_run(decoder, g_bytes_get_data(traces->pdata[i], NULL),
						g_bytes_get_size(traces->pdata[i]));
		ptcov_edge_decoder_fill_map(decoder, map, sizeof(map), NULL);
		ptcov_edge_decoder_reset(decoder);
	}
	return cpu_seconds() - start;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	AUTO(workload) workload = argc == 2 ? workload_open(argv[1], &error) : NULL;
	g_autoptr(GPtrArray) traces = NULL;
	struct ptcov_edge_decoder *decoder;
	struct ptcov_target *target;
	double libipt = 0, ours = 0;
	uint64_t lost = 0;
	size_t bytes = 0;

	if (!workload) {
		fprintf(stderr, "%s\n", error ? error->message : "usage: short_traces PERF_DATA");
		return 1;
	}
	traces = cut_traces(workload->slicer);
	for (size_t i = 0; i < traces->len; i++)
		bytes += g_bytes_get_size(traces->pdata[i]);
	target = target_of(workload);
	decoder = ptcov_edge_decoder_new(target, NULL, 0, NULL);

	for (int round = 0; round < ROUNDS; round++)
		time_libipt(workload, traces, round);
	time_ours(decoder, traces, &lost);
	/* They take turns, so that a drift in the machine's speed touches both. */
	for (int round = 0; round < ROUNDS; round++) {
		libipt += time_libipt(workload, traces, round);
		ours += time_ours(decoder, traces, &lost) / ROUNDS;
	}
	printf("%u %zu %f %f\n", traces->len, bytes, libipt, ours);

	ptcov_edge_decoder_free(decoder);
	ptcov_target_free(target);
	return lost != 0;
}
