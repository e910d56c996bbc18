// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "base/text.h"

static const enum ptcov_error_code public_codes[] = {
	[ERROR_IO] = PTCOV_ERROR_IO,
	[ERROR_NOT_FOUND] = PTCOV_ERROR_NOT_FOUND,
	[ERROR_MISMATCH] = PTCOV_ERROR_MISMATCH,
	[ERROR_MALFORMED] = PTCOV_ERROR_MALFORMED,
	[ERROR_UNSUPPORTED] = PTCOV_ERROR_UNSUPPORTED,
	[ERROR_LIMIT] = PTCOV_ERROR_LIMIT,
	[ERROR_EMPTY] = PTCOV_ERROR_EMPTY,
	[ERROR_USAGE] = PTCOV_ERROR_USAGE,
};

int api_result(GError *cause, struct ptcov_error **error)
{
	if (!cause)
		return 0;
	if (error) {
		bool ours = cause->domain == PTCOV_ERROR &&
			    (size_t)cause->code < G_N_ELEMENTS(public_codes);

		*error = g_new(struct ptcov_error, 1);
		(*error)->code = ours ? public_codes[cause->code] : PTCOV_ERROR_IO;
		(*error)->message = text_printable(cause->message);
	}
	g_error_free(cause);
	return -1;
}

enum ptcov_error_code ptcov_error_kind(const struct ptcov_error *error)
{
	return error->code;
}

const char *ptcov_error_message(const struct ptcov_error *error)
{
	return error->message;
}

void ptcov_error_free(struct ptcov_error *error)
{
	if (!error)
		return;
	g_free(error->message);
	g_free(error);
}
