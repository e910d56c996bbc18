/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PERFDATA_METADATA_H
#define PTCOV_EMULATOR_PERFDATA_METADATA_H

/* The parts of perf.data that describe the recording, rather than what happened in it. */

#include "emulator/perfdata/records.h"

#define FEATURE_BITS 256
#define FEATURE_TRACING_DATA 1
#define COMPRESSION_LEVEL 1
/* The most that one COMPRESSED record may expand to. */
#define RING_BUFFER_SIZE (516 << 10)

struct metadata {
	const struct settings *settings;
	const struct events *events;
	GHashTable *binaries;
	GString *chunk_index; /* the offset and size of each AUXTRACE record */
	int32_t target;	      /* the program's pid, or -1 if CPUs are the target */
};

/* Appends the body of a feature, or nothing if the recording lacks it. */
void metadata_append_feature(const struct metadata *metadata, unsigned int feature, GString *out);

void metadata_append_ids(const struct metadata *metadata, const struct event *event, GString *out);

/* Appends the records that open every recording, from ID_INDEX to CPU_MAP. */
void metadata_append_preamble(const struct metadata *metadata, GString *out);

#endif /* PTCOV_EMULATOR_PERFDATA_METADATA_H */
