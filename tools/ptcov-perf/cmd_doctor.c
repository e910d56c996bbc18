// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "recorder/doctor.h"

static gboolean self_test, emulate;
static char **settings;

static const GOptionEntry entries[] = {
	{ "self-test", 0, 0, G_OPTION_ARG_NONE, &self_test,
	  "Record a known program and check its counts", NULL },
	{ "emulate", 0, 0, G_OPTION_ARG_NONE, &emulate,
	  "Use the emulator even if there is Intel PT", NULL },
	{ "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings, "Change the emulator's settings",
	  "NAME=N,..." },
	G_OPTION_ENTRY_NULL,
};

static bool run(struct ptcov_session *session G_GNUC_UNUSED, char **operands, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);

	if (operands[0])
		return usage_error(error, "%s: doctor takes no operand", operands[0]);
	if (!self_test && (emulate || settings))
		return usage_error(error, "--emulate and --set need --self-test");

	if (self_test ? !doctor_self_test(emulate, settings, out) : !doctor_examine(out))
		cli_status = STATUS_FAILED;
	return cli_write(NULL, out, error);
}

static const struct command doctor_command = {
	.name = "doctor",
	.operands = "",
	.summary = "Check that this machine can record, and say what to change.",
	.example = "ptcov-perf doctor",
	.options = { entries },
	.run = run,
};
REGISTER_COMMAND(doctor_command);
