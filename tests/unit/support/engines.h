/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_UNIT_SUPPORT_ENGINES_H
#define PTCOV_UNIT_SUPPORT_ENGINES_H

#include "machine.h"

/* The counts of each op of a program, and the loss. */
struct decoded {
	struct op_count *ops;
	uint64_t strays; /* executions at addresses where no op begins */
	struct loss loss;
	uint64_t fallback_bytes;
};

void decoded_free(struct decoded *decoded);
DEFINE_AUTO(decoded, decoded_free)

/*
 * Decodes @trace against the first @image_count images of @program with libipt, with the fast
 * engine, and with that engine's portable and labelled paths. Returns NULL, having printed the
 * difference, unless their counts files are the same to the byte.
 */
struct decoded *decode_with_all_engines(const struct program *program, size_t image_count,
					GBytes *trace, uint8_t cpu_model);

#endif /* PTCOV_UNIT_SUPPORT_ENGINES_H */
