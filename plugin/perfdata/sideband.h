/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_SIDEBAND_H
#define PTCOV_PERFDATA_SIDEBAND_H

#include "base/build_id.h"

#include <stdbool.h>

enum sideband_kind {
	SIDEBAND_MAP,
	SIDEBAND_EXEC,
	SIDEBAND_RENAME,
	SIDEBAND_FORK,
	SIDEBAND_FOUND, /* a task that was there before the recording began */
	SIDEBAND_EXIT,
	SIDEBAND_SWITCH_IN,
	SIDEBAND_SWITCH_OUT,
	SIDEBAND_LOST, /* the CPU's records from this time to its next one are missing */
};

/* An executable mapping in user space. */
struct map_record {
	uint64_t start, end, file_offset;
	uint64_t inode, generation; /* 0 if unknown */
	struct build_id build_id;
	bool own_build_id; /* it was read at the time of mapping, not when recording ended */
	bool deleted;
	char path[];
};

/* A record that bears on who ran what. Unknown numbers are -1. */
struct sideband {
	uint64_t time;
	enum sideband_kind kind;
	int32_t cpu, pid, tid;
	union {
		struct map_record *map; /* owned */
		char *comm;		/* owned */
		struct {
			int32_t pid, tid;
		} parent;
	};
};

void sideband_clear(struct sideband *event);

#endif /* PTCOV_PERFDATA_SIDEBAND_H */
