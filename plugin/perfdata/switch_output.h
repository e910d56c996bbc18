/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_SWITCH_OUTPUT_H
#define PTCOV_PERFDATA_SWITCH_OUTPUT_H

#include <glib.h>
#include <stdbool.h>

/* Whether there are files @path.TIMESTAMP. */
bool switch_output_exists(const char *path);

/*
 * Appends to @files the paths that hold the recording called @path, in order: @path itself, the
 * file in a --kcore directory, or the files @path.TIMESTAMP that --switch-output leaves instead.
 */
void switch_output_list(const char *path, GQueue *files);

#endif /* PTCOV_PERFDATA_SWITCH_OUTPUT_H */
