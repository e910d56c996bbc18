/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_FLAGS_H
#define PTCOV_LLVM_FLAGS_H

#include "cli.h"

/* An option that llvm-profdata needs for what we do anyway. */
#define IMPLIED(name)                                                                              \
	{                                                                                          \
		name, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &llvm_implied_flag, NULL, NULL   \
	}
extern gboolean llvm_implied_flag;

/* cli_parse() that, like LLVM's tools, also takes -sparse and -sparse=false. */
char **llvm_flags_parse(const struct command *command, char **argv, const GOptionEntry *entries);

#endif /* PTCOV_LLVM_FLAGS_H */
