/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_EXECS_H
#define PTCOV_DECODE_EXECS_H

#include "counts/counts.h"
#include "decode/scan/traced_system.h"

/*
 * When a process executes a set-user-ID program such as sudo, the kernel stops tracing it and all
 * that it starts, and records only a plain exit. The one sign is in the trace itself: more calls of
 * execve never return than the recording has execs.
 *
 * Returns whether that is so, for the calls in the shared C library. @counts must have no gaps,
 * which could hide the return of a call that failed.
 */
bool execs_were_untraced(const struct ptcov_counts *counts, const struct traced_system *system);

#endif /* PTCOV_DECODE_EXECS_H */
