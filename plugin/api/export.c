// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "export/export.h"

bool session_export(struct ptcov_session *session, const struct ptcov_counts *counts,
		    const char *format, const char *path, GError **error)
{
	const struct export_request request = { format, counts, session_store(session),
						&session->source, session->patch };

	return export_write(&request, path, error);
}

int ptcov_export(struct ptcov_session *session, const struct ptcov_counts *counts,
		 const char *format, const char *path, struct ptcov_error **error)
{
	GError *cause = NULL;

	if (!strcmp(format, "llvm"))
		return ptcov_write(session, counts, path, PTCOV_OUTPUT_LLVM, NULL, error);
	session_export(session, counts, format, path, &cause);
	return api_result(cause, error);
}
