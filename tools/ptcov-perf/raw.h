/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RAW_H
#define PTCOV_RAW_H

#include "api/api.h"

/* --raw, --elf, --code and --code32. */
extern const GOptionEntry raw_entries[];

extern struct raw_flags {
	char *trace;
	char **elf, **code, **code32;
} raw_flags;

/* Decodes what the flags name. @cpu is FAMILY/MODEL[/STEPPING], or NULL. */
struct ptcov_counts *raw_decode(struct ptcov_session *session, const char *cpu, GError **error);

#endif /* PTCOV_RAW_H */
