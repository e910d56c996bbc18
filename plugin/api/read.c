// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"
#include "base/file.h"
#include "perfdata/container.h"

struct ptcov_counts *ptcov_read(struct ptcov_session *session, const char *path,
				struct ptcov_error **error)
{
	/* Only recordings come as pipes, folders and series of files. */
	g_autoptr(GBytes) bytes = strcmp(path, "-") != 0 ? file_map(path, NULL) : NULL;
	struct ptcov_counts *counts = NULL;
	GError *cause = NULL;

	if (!bytes || !g_bytes_get_size(bytes) || container_recognise(bytes))
		return ptcov_decode(session, path, error);
	if (counts_recognise(bytes)) {
		session_warn_of_trace_options(session, path);
		counts = counts_parse(path, bytes, &cause);
	} else {
		fail(&cause, ERROR_MALFORMED,
		     "%s: not a perf.data file, and not a counts file; make one with "
		     "'perf record -e intel_pt//u PROGRAM' or, from another tool's coverage, with "
		     "'ptcov-perf import'",
		     path);
	}
	api_result(cause, error);
	return counts;
}
