/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_SCRATCH_H
#define PTCOV_CLI_SCRATCH_H

#include "base/error.h"

/* A new, empty, private folder that goes when the process ends, even by SIGKILL. Use g_free(). */
char *cli_scratch_folder(GError **error);

#endif /* PTCOV_CLI_SCRATCH_H */
