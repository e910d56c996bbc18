/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An engine follows branch logs through the code, and counts what ran. This folder holds what the
 * engines share with each other and with the scanner: the locations of code (code.h), the log that
 * goes in (branch_log.h), and the counters or edges that come out (counters.h, edge_table.h).
 */
#ifndef PTCOV_DECODE_ENGINE_ENGINE_H
#define PTCOV_DECODE_ENGINE_ENGINE_H

#include "decode/engine/branch_log.h"
#include "decode/engine/counters.h"
#include "decode/engine/options.h"

/* The most direct jumps and calls in a row that need no packet. A longer chain is a loop. */
#define MOST_DIRECT_BRANCHES 1024

/*
 * The CPU sends a return to the latest call as a single "taken" outcome, so an engine keeps a stack
 * of calls. As in libipt, only such a compressed return pops it, and the oldest entry drops out.
 */
#define RETURN_STACK_DEPTH 64

struct engine_results {
	struct counters *counters;
	struct edge_table *edges; /* if not NULL, the fast engine counts here instead */
	struct loss loss;
	uint64_t memo_hits, memo_misses, fallback_bytes;
};

/* An engine belongs to one thread. It may keep several logs unfinished until finish(). */
struct engine {
	/* The log to fill for the next submit(). */
	struct branch_log *(*vacant_log)(struct engine *engine);
	void (*submit)(struct engine *engine);
	/*
	 * Brings the results up to date with all that was submitted. Unless they are edges, it may
	 * also drop what it has learnt.
	 */
	void (*finish)(struct engine *engine);
	void (*free)(struct engine *engine);
};

/* Both borrow their arguments. */
struct engine *libipt_engine_new(const struct code_space *code, struct engine_results *results);
/* @labelled says that logs may have more than one label between them. */
struct engine *fast_engine_new(const struct code_space *code, struct engine_results *results,
			       bool labelled, enum decode_vectors vectors);

/* Decodes a log that another engine has given up on. */
void libipt_engine_decode(struct engine *engine, struct branch_log *log);

#endif /* PTCOV_DECODE_ENGINE_ENGINE_H */
