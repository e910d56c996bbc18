// SPDX-License-Identifier: GPL-2.0-only
/* Decodes a recording of one process with libipt alone. Prints bytes, instructions and errors. */
#include "slice/slicer.h"
#include "workload.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	AUTO(workload) workload = argc == 2 ? workload_open(argv[1], &error) : NULL;
	struct libipt_totals totals = { 0 };
	struct slice *slice;
	uint64_t bytes = 0;

	if (!workload) {
		fprintf(stderr, "%s\n", error ? error->message : "usage: libipt_loop PERF_DATA");
		return 1;
	}
	while ((slice = slicer_next_slice(workload->slicer))) {
		workload_run_libipt(workload, slice->data, slice->size, &totals);
		bytes += slice->size;
		slice_free(slice);
	}
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", bytes, totals.instructions, totals.errors);
	return 0;
}
