/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_OUTPUT_GUARD_H
#define PTCOV_BASE_OUTPUT_GUARD_H

#include "base/error.h"

#include <sys/stat.h>

/*
 * Keeps outputs off inputs. Once a command has enabled the guard, every file that base/file.h opens
 * is remembered, under whatever name, and base/output.h refuses to write to it. The guard spans the
 * process, so the library leaves it off: a program may load a counts file and save it again.
 */
void output_guard_enable(void);

/* Remember an input that base/file.h has not opened, or not yet. Both are safe from any thread. */
void output_guard_add(const char *path);
void output_guard_add_fd(int fd);

/* Fails if the file with @status, which messages call @output, is an input. */
bool output_guard_allows(const char *output, const struct stat *status, GError **error);

/* The permissions of a file in @group that shows no input to anyone who cannot read it now. */
mode_t output_guard_widest_mode(gid_t group);

/* Fails if @output, which may be NULL, is the file @input. This works with the guard off too. */
bool output_must_differ(const char *output, const char *input, GError **error);

#endif /* PTCOV_BASE_OUTPUT_GUARD_H */
