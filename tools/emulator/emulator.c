// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/emulator.h"

#include "emulator/engine.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static void do_nothing(int number G_GNUC_UNUSED)
{
}

static int record(const struct settings *settings, GError **error)
{
	bool qemu = !g_strcmp0(settings->request->engine, "qemu");
	struct machine machine;
	int status = -1;

	if (machine_init(&machine, settings, error)) {
		/* As under perf, the program must not write into the recording. */
		if (settings->to_pipe)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		/* Writes are to fail instead. SIG_IGN would pass to the program. */
		signal(SIGPIPE, do_nothing);
		signal(SIGXFSZ, do_nothing);
		status = (qemu ? qemu_engine_run : ptrace_engine_run)(&machine,
								      settings->request->program);
		if (!machine_finish(&machine, error))
			status = -1;
	}
	machine_clear(&machine);
	return status;
}

int emulator_record(const struct record_request *request, GError **error)
{
	struct settings settings;
	int status = -1;

	if (request->engine &&
	    !g_strv_contains((const char *[]){ "ptrace", "qemu", NULL }, request->engine)) {
		fail(error, ERROR_USAGE, "--engine %s: choose ptrace or qemu", request->engine);
		return -1;
	}
	if (settings_init(&settings, request, error))
		status = record(&settings, error);
	settings_clear(&settings);
	return status;
}
