/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_HARDWARE_H
#define PTCOV_RECORDER_HARDWARE_H

/* Recording with perf, on a machine that has Intel PT. */

#include "recorder/request.h"

/*
 * The perf record command for @request, with buffers as large as this user may have. Fails, with
 * the remedy, if this machine or user cannot record.
 */
char **hardware_command(const struct record_request *request, const struct warning_sink *warnings,
			GError **error);

/* Runs that command. Returns the exit status that perf passes on from the program, or -1. */
int hardware_run(char **command, GError **error);

#endif /* PTCOV_RECORDER_HARDWARE_H */
