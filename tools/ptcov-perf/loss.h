/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_LOSS_H
#define PTCOV_CLI_LOSS_H

#include "cli.h"

#include <ptcov.h>

/* --max-loss. */
extern const GOptionEntry loss_entries[];

/* Says so, and sets the exit status, if more was lost than the option allows. */
void loss_check(const struct ptcov_counts *counts);

#endif /* PTCOV_CLI_LOSS_H */
