/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_OPTIONS_H
#define PTCOV_DECODE_ENGINE_OPTIONS_H

#include "counts/counts.h"
#include "image/store.h"

#include <signal.h>

#define DECODE_MOST_JOBS 1024

enum decode_engine {
	ENGINE_FAST,
	ENGINE_LIBIPT,
};

/* The widest instructions that the fast engine may use, if the CPU has them. */
enum decode_vectors {
	VECTORS_AVX512,
	VECTORS_AVX2,
	VECTORS_NONE,
};

enum decode_split {
	SPLIT_NONE,
	SPLIT_PROCESS, /* labels are COMM-PID, or the name of a test */
	SPLIT_THREAD,  /* labels are COMM-TID, or the name of a test */
	SPLIT_PTWRITE, /* labels are the thread's last ptwrite operand */
	SPLIT_TEST, /* labels are the names of tests; the default for a recording that has them */
};

/* Lists and ranges spelled as in perf: "12,34", "0-3,8", "1.5,2.25" (seconds). NULL for all. */
struct decode_selection {
	const char *pids, *tids, *comms, *cpus, *time;
};

struct decode_stats {
	/* Seconds. Decoding overlaps reading, and is summed over the threads. */
	double reading, decoding, collecting;
	unsigned int threads;
	uint64_t memo_hits, memo_misses;
	uint64_t decoded_bytes, fallback_bytes;
};

/* All zeros is the default. */
struct decode_options {
	enum decode_engine engine;
	enum decode_vectors vectors;
	unsigned int jobs;		       /* 0 for one per CPU */
	unsigned int shard_index, shard_total; /* the index counts from 1 */
	const char *label;		       /* with a split, the prefix of each label */
	enum decode_split split;
	struct decode_selection selection;

	const volatile sig_atomic_t *stop; /* once set, the counts cover what was read so far */
	const struct warning_sink *warnings;
	/* Called on the calling thread, a few times a second. @total is 0 if unknown. */
	void (*progress)(uint64_t done, uint64_t total, void *context);
	void *progress_context;
	struct decode_stats *stats; /* added to, if not NULL */
};

/* An image whose ELF addresses lie @bias lower than those in the trace. */
struct placed_image {
	const struct image *image;
	uint64_t bias;
};

/* What stands in for perf's side band when there are only packets. */
struct raw_target {
	uint16_t cpu_family; /* 0 if unknown */
	uint8_t cpu_model, cpu_stepping;
	const struct placed_image *images;
	size_t image_count;
};

#endif /* PTCOV_DECODE_ENGINE_OPTIONS_H */
