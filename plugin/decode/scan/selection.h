/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_SELECTION_H
#define PTCOV_DECODE_SCAN_SELECTION_H

#include "decode/engine/options.h"
#include "decode/scan/clock.h"

/* A parsed struct decode_selection. Each list is NULL if it selects everything. */
struct selection {
	GArray *pids, *tids, *cpus, *times; /* struct interval */
	char **comms;
};

bool selection_parse(struct selection *selection, const struct decode_selection *text,
		     GError **error);
void selection_clear(struct selection *selection);

bool selection_list_holds(const GArray *list, uint64_t value);

#endif /* PTCOV_DECODE_SCAN_SELECTION_H */
