/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_FILE_FILTER_H
#define PTCOV_RECORDER_FILE_FILTER_H

/* Address filters that let one whole file through, in the form that perf and the kernel need. */

#include "recorder/request.h"

/* Sets @request->filter for --program-only, and rewrites "filter * @ FILE" for --pid. */
bool file_filter_complete(struct record_request *request, GError **error);

/* Warns of each file in @filter that lies on overlayfs, if this kernel cannot filter there. */
void file_filter_check_overlayfs(const char *filter, const struct warning_sink *warnings);

#endif /* PTCOV_RECORDER_FILE_FILTER_H */
