/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_X86_EFFECT_H
#define PTCOV_X86_EFFECT_H

#include "image/image.h"
#include "x86/instruction.h"

/* What an instruction does, which limits how far a compiler may move it from its statement. */
enum effect {
	EFFECT_NONE, /* it computes, or uses the stack frame: it may run early, late or in vain */
	EFFECT_JUMP, /* an unconditional jump or a return */
	EFFECT_LOAD,
	EFFECT_STORE,
	EFFECT_BRANCH,
	EFFECT_CALL,
};

enum effect effect_of(const struct image *image, uint64_t address,
		      const struct instruction *instruction);

#endif /* PTCOV_X86_EFFECT_H */
