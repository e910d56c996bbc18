// SPDX-License-Identifier: GPL-2.0-only
/*
 * A fuzzer's inner loop: says how many edges of an AFL-style map each raw trace is first to touch.
 *
 *	cc new_edges.c $(pkg-config --cflags --libs libptcov) -o new_edges
 *	./new_edges ./app 0x555555554000 run1.pt run2.pt
 */
#include <inttypes.h>
#include <ptcov.h>
#include <stdio.h>
#include <stdlib.h>

#define MAP_SIZE (1 << 16)

/* A fuzzer has its traces in memory already. This returns NULL if the file cannot be read. */
static void *read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "rb");
	void *bytes;

	if (!file)
		return NULL;
	fseek(file, 0, SEEK_END);
	*size = ftell(file);
	rewind(file);
	bytes = malloc(*size);
	if (bytes)
		*size = fread(bytes, 1, *size, file);
	fclose(file);
	return bytes;
}

static int judge(struct ptcov_edge_decoder *decoder, const char *path, uint8_t *seen)
{
	size_t size, edges, fresh = 0;
	void *trace = read_file(path, &size);
	uint8_t map[MAP_SIZE] = { 0 };
	uint64_t gaps;

	if (!trace) {
		perror(path);
		return 1;
	}
	ptcov_edge_decoder_reset(decoder);
	gaps = ptcov_edge_decoder_run(decoder, trace, size);
	ptcov_edge_decoder_edges(decoder, &edges);
	ptcov_edge_decoder_fill_map(decoder, map, MAP_SIZE, NULL);
	for (size_t i = 0; i < MAP_SIZE; i++) {
		fresh += map[i] && !seen[i];
		seen[i] |= map[i];
	}
	printf("%s: %zu edges, %zu new, %" PRIu64 " gaps\n", path, edges, fresh, gaps);
	free(trace);
	return 0;
}

int main(int argc, char **argv)
{
	struct ptcov_edge_decoder *decoder = NULL;
	struct ptcov_error *error = NULL;
	struct ptcov_target *target;
	static uint8_t seen[MAP_SIZE];
	int status = 0;

	if (argc < 4) {
		fprintf(stderr, "usage: %s ELF_FILE BIAS TRACE...\n", argv[0]);
		return 2;
	}
	target = ptcov_target_new();
	if (!ptcov_target_add_elf(target, argv[1], strtoull(argv[2], NULL, 0), &error))
		decoder = ptcov_edge_decoder_new(target, NULL, 0, &error);
	if (!decoder) {
		fprintf(stderr, "%s\n", ptcov_error_message(error));
		status = 1;
	}
	for (int i = 3; i < argc && !status; i++)
		status = judge(decoder, argv[i], seen);

	ptcov_error_free(error);
	ptcov_edge_decoder_free(decoder);
	ptcov_target_free(target);
	return status;
}
