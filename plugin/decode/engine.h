/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_H
#define PTCOV_DECODE_ENGINE_H

#include "decode/decode.h"
#include "decode/flow.h"
#include "decode/ledger.h"

/* The most direct jumps and calls in a row that need no packet. A longer chain is a loop. */
#define LONGEST_IDLE_CHAIN 1024

/* Both depth and policy are libipt's: only a compressed return pops, and the oldest drops out. */
#define RETURN_STACK_DEPTH 64

struct engine_results {
	struct ledger *ledger;
	struct edge_table *edges; /* if not NULL, the fast engine counts here instead */
	struct loss loss;
	uint64_t memo_hits, memo_misses, fallback_bytes;
};

/* Follows flows through the code and counts what ran. One thread at a time. */
struct engine {
	/* The flow to fill for the next submit(). */
	struct flow *(*vacant_flow)(struct engine *engine);
	void (*submit)(struct engine *engine);
	/* Brings the results up to date with all that was submitted. */
	void (*finish)(struct engine *engine);
	void (*free)(struct engine *engine);
};

/* Both borrow their arguments. */
struct engine *reference_engine_new(const struct code_space *code, struct engine_results *results);
/* @labelled says that flows may have more than one label between them. */
struct engine *fast_engine_new(const struct code_space *code, struct engine_results *results,
			       bool labelled, enum decode_vectors vectors);

/* Decodes a flow that another engine has given up on. */
void reference_engine_decode(struct engine *engine, struct flow *flow);

#endif /* PTCOV_DECODE_ENGINE_H */
