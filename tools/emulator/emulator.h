/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_EMULATOR_H
#define PTCOV_EMULATOR_EMULATOR_H

/*
 * The emulated recorder: runs a real program and writes the perf.data that Intel PT would give.
 *
 *   engine ──▶ machine ──▶ unit ──▶ aux ──▶ output
 *   what ran   scheduler   packets  chunks  perf.data
 *                 ├──────▶ sideband ──────────▲
 *                 └──────▶ tally
 *
 * It shares no code with the decoder, so that its tally can judge the decoder.
 */

#include "recorder/request.h"

/* Returns the program's exit status, or -1 on failure. */
int emulator_record(const struct record_request *request, const struct warning_sink *warnings,
		    GError **error);

/* Appends one line for each setting that --set takes. */
void emulator_describe_knobs(GString *out);

#endif /* PTCOV_EMULATOR_EMULATOR_H */
