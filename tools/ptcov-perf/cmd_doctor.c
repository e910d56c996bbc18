// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "recorder/doctor.h"

static int run(struct ptcov_session *session G_GNUC_UNUSED, char **operands)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	bool ready;

	if (operands[0])
		return cli_usage_error("%s: doctor takes no operand", operands[0]);
	ready = doctor_examine(out);
	if (!cli_write(NULL, out, &error))
		return cli_fail(error);
	return ready ? STATUS_DONE : STATUS_FAILED;
}

static const struct command doctor_command = {
	.name = "doctor",
	.operands = "",
	.summary = "Check that this machine can record, and say what to change.",
	.example = "ptcov-perf doctor",
	.run = run,
};
REGISTER_COMMAND(doctor_command);
