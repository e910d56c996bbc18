/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_BY_LABEL_H
#define PTCOV_COUNTS_BY_LABEL_H

#include "counts/packed.h"

/* The instruction counts of one image, kept apart by label. */
struct by_label {
	GTree *labels;		 /* its keys are the labels that have counts, in byte order */
	struct run_table *table; /* NULL while there are few labels */
};

struct by_label *by_label_new(void);
void by_label_free(struct by_label *counts);

/*
 * Fails unless @packed is valid, and @counts is then only good for freeing. What we have packed
 * ourselves @is_trusted, and need not be checked.
 */
bool by_label_add(struct by_label *counts, const char *label, GBytes *packed, bool is_trusted);

/* The packed counts of @label or, if that is NULL, of all labels. */
GBytes *by_label_packed(const struct by_label *counts, const char *label);

/* The same, added to @unpacked. For one label this takes a few nanoseconds for each run. */
void by_label_unpack(const struct by_label *counts, const char *label, struct unpacked *unpacked);

#endif /* PTCOV_COUNTS_BY_LABEL_H */
