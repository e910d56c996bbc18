/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_TEXT_READ_H
#define PTCOV_LLVM_PROFILE_TEXT_READ_H

#include "base/input.h"
#include "llvm/profile/profile.h"

/* The format of "llvm-profdata merge --text". */
bool looks_like_text(struct input input);
bool read_text(struct input *input, struct profile *profile);

#endif /* PTCOV_LLVM_PROFILE_TEXT_READ_H */
