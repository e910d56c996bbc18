// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "export/export.h"

int ptcov_export(struct ptcov_session *session, const struct ptcov_counts *counts,
		 const char *format, const char *path, struct ptcov_error **error)
{
	const struct export_request request = {
		.format = format,
		.counts = counts,
		.store = session_store(session),
		.source = &session->source,
	};
	GError *cause = NULL;

	if (!strcmp(format, "llvm"))
		return ptcov_write(session, counts, path, PTCOV_OUTPUT_LLVM, NULL, error);
	export_write(&request, path, &cause);
	return api_result(cause, error);
}
