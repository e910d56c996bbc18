/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_INDEXED_READ_H
#define PTCOV_LLVM_PROFILE_INDEXED_READ_H

#include "base/input.h"
#include "llvm/profile/profile.h"

/* Reads a .profdata file from its magic number on. */
bool read_indexed(struct input *input, struct profile *profile);

#endif /* PTCOV_LLVM_PROFILE_INDEXED_READ_H */
