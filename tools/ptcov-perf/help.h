/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_HELP_H
#define PTCOV_HELP_H

#include "cli.h"

/* @options holds GOptionEntry. Without @all, only as many are shown as fit on a screen. */
GString *help_text(const struct command *command, const GArray *options, bool all);

/* For completion and the man page: lines of tab-separated fields, which the first field names. */
GString *help_table(const struct command *command, const GArray *options);

#endif /* PTCOV_HELP_H */
