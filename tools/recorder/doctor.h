/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_DOCTOR_H
#define PTCOV_RECORDER_DOCTOR_H

#include <glib.h>
#include <stdbool.h>

/* Appends a line for each check, and what to change. Returns whether recording can work. */
bool doctor_examine(GString *out);

#endif /* PTCOV_RECORDER_DOCTOR_H */
