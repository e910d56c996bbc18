/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_DOCTOR_H
#define PTCOV_RECORDER_DOCTOR_H

#include <glib.h>
#include <stdbool.h>

/* Appends a line for each check, and what to change. Returns whether recording works. */
bool doctor_examine(GString *out);

/*
 * Records the program of tools/self-test, decodes it with both engines and compares the counts with
 * those that its source fixes. Appends the results, and what a bug report needs. Uses the emulator
 * if @emulate is set or there is no Intel PT, and passes it @settings, which may be NULL.
 */
bool doctor_self_test(bool emulate, char **settings, GString *out);

/* What follows is for those two. */

enum verdict {
	VERDICT_OK,
	VERDICT_WARNING,
	VERDICT_PROBLEM
};

/* Appends a finding, with any remedy after "; " on its own line. Returns false for a problem. */
bool doctor_note(GString *out, enum verdict verdict, const char *subject, const char *format, ...)
	G_GNUC_PRINTF(4, 5);

#endif /* PTCOV_RECORDER_DOCTOR_H */
