/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_BUILD_ID_H
#define PTCOV_BASE_BUILD_ID_H

#include "base/text.h"

#include <stdint.h>

#define BUILD_ID_MAX 20

/* A GNU build id, cut to the 20 bytes that perf keeps. Size 0 means none. */
struct build_id {
	uint8_t size;
	uint8_t bytes[BUILD_ID_MAX];
};

static inline char *build_id_text(const struct build_id *id)
{
	return text_hex(id->bytes, id->size);
}

#endif /* PTCOV_BASE_BUILD_ID_H */
