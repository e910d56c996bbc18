// SPDX-License-Identifier: GPL-2.0-only
#include <ptcov.h>

#include <cstdio>

int main()
{
	ptcov_session *session = ptcov_session_new();
	ptcov_error *error = nullptr;

	if (ptcov_session_set(session, "jobs", "many", &error) &&
	    ptcov_error_kind(error) == PTCOV_ERROR_USAGE)
		std::puts(ptcov_error_message(error));
	ptcov_error_free(error);
	ptcov_session_free(session);
}
