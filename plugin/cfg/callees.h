/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CFG_CALLEES_H
#define PTCOV_CFG_CALLEES_H

#include "image/debug.h"
#include "x86/instruction.h"

/* What a call into a language's run-time library tells about the code around it. */
enum callee_role {
	CALLEE_ORDINARY,
	CALLEE_NO_RETURN,
	CALLEE_CHECK_FAILED, /* a check that the compiler added has failed; does not return */
	CALLEE_GROW_STACK,   /* Go; the function then starts again */
	CALLEE_SLOW_PATH,    /* behind a test that the compiler added */
	CALLEE_BEGIN_CATCH,
};

struct callees;

struct callees *callees_new(const struct image *image, Elf *elf, GArray *symbols);
void callees_free(struct callees *callees);

/* The role of what the call at @address calls, directly or through the PLT or the GOT. */
enum callee_role callees_role(const struct callees *callees, uint64_t address,
			      const struct instruction *call);

#endif /* PTCOV_CFG_CALLEES_H */
