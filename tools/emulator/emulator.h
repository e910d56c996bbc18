/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_EMULATOR_H
#define PTCOV_EMULATOR_EMULATOR_H

/*
 * The emulator runs a real program, and writes the perf.data that Intel PT, Linux and perf would
 * have written. A struct record_request goes in; a recording and, if asked for, a tally come out.
 *
 *	ptrace/, qemu/	the two engines, which run the program and report each block and system call
 *	machine/	gives those blocks CPUs and times, as a kernel would, and plays perf's part
 *	pt/		turns the blocks that a CPU runs into packets
 *	perfdata/	lays out the side-band records and the file
 *	code/		the program's mappings and blocks, and how often each block ran
 *
 * It shares no code with the decoder, so that its tally can judge the decoder.
 */

#include "recorder/request.h"

/* Returns the program's exit status, or -1 on failure. */
int emulator_record(const struct record_request *request, const struct warning_sink *warnings,
		    GError **error);

/* Appends one line for each setting that --set takes. */
void emulator_describe_parameters(GString *out);

#endif /* PTCOV_EMULATOR_EMULATOR_H */
