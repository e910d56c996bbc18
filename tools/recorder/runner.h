/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_RUNNER_H
#define PTCOV_RECORDER_RUNNER_H

#include "recorder/request.h"

/*
 * If the command of @request runs a test suite (ctest, meson test, cargo test, or make or ninja
 * with a goal such as "check"), has it run with the library of tools/test-names, so that the
 * recording names each test. With @request->name_tests, does so for any command.
 */
bool runner_name_tests(struct record_request *request, const struct warning_sink *warnings,
		       GError **error);

#endif /* PTCOV_RECORDER_RUNNER_H */
