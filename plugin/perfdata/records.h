/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_RECORDS_H
#define PTCOV_PERFDATA_RECORDS_H

#include "perfdata/reader.h"

enum parse_result {
	PARSE_DAMAGED,
	PARSE_IGNORED,
	PARSE_ITEM,
};

/* May take the record's payload. */
enum parse_result item_parse(struct reader *reader, struct record *record, struct item *item);

#endif /* PTCOV_PERFDATA_RECORDS_H */
