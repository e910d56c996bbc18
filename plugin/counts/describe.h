/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_DESCRIBE_H
#define PTCOV_COUNTS_DESCRIBE_H

#include "counts/gaps.h"

/* Appends a printable line, with the remedy, for each kind of loss and each limit on the watch. */
void counts_describe_loss(const struct ptcov_counts *counts, GString *out);

/* Appends printable lines on the images, the labels and the loss. */
void counts_describe(const struct ptcov_counts *counts, GString *out);

/* Appends one line: the size of the trace, and how much of it was lost. */
void counts_describe_trace(const struct ptcov_counts *counts, GString *out);

/* Names for programs to read. @flag is one bit; NULL if it is unknown. */
const char *loss_cause_name(enum loss_cause cause);
const char *watch_flag_name(unsigned int flag);

#endif /* PTCOV_COUNTS_DESCRIBE_H */
