/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_CODE_FILTER_H
#define PTCOV_EMULATOR_CODE_FILTER_H

#include "emulator/code/mapping.h"

#define MAX_FILTERS 4

struct filters {
	unsigned int count;
	struct filter {
		bool stops; /* "tracestop" */
		char *path;
		uint64_t offset, size;
	} list[MAX_FILTERS];
};

/* Where each filter lies in one process. Empty until its file is mapped. */
struct filter_ranges {
	struct {
		uint64_t start, end;
	} list[MAX_FILTERS];
};

enum filter_verdict {
	VERDICT_TRACE,
	VERDICT_SKIP,
	VERDICT_STOP,
};

/* Takes perf's "filter|tracestop START[/SIZE]|SYMBOL|* @ FILE", repeated with commas. */
bool filters_parse(struct filters *filters, const char *text, GError **error);
void filters_clear(struct filters *filters);

/* The filters as perf stores them in AUXTRACE_INFO. */
GString *filters_format(const struct filters *filters);

void filters_place(const struct filters *filters, const struct mapping *mapping,
		   struct filter_ranges *ranges);
enum filter_verdict filters_judge(const struct filters *filters, const struct filter_ranges *ranges,
				  uint64_t address);

#endif /* PTCOV_EMULATOR_CODE_FILTER_H */
