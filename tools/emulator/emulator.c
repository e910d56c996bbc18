// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/emulator.h"

#include "emulator/engine.h"
#include "recorder/child.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static void do_nothing(int number G_GNUC_UNUSED)
{
}

/* @qemu is NULL for the ptrace engine. */
static int record(const struct settings *settings, const struct qemu *qemu, GError **error)
{
	struct machine machine;
	int status = -1;

	if (machine_init(&machine, settings, error)) {
		/* As under perf, the program must not write into the recording. */
		if (settings->to_pipe)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		/* Writes are to fail instead. SIG_IGN would pass to the program. */
		signal(SIGPIPE, do_nothing);
		signal(SIGXFSZ, do_nothing);
		status = qemu ? qemu_engine_run(&machine, qemu) : ptrace_engine_run(&machine);
		if (!machine_finish(&machine, error))
			status = -1;
	}
	machine_clear(&machine);
	return status;
}

/* Leaves @qemu empty for the ptrace engine. Only that one can run ptwrite. */
static bool choose_engine(const struct settings *settings, struct qemu *qemu,
			  const struct warning_sink *warnings, GError **error)
{
	const char *engine = settings->request->engine;
	g_autoptr(GError) no_qemu = NULL;

	if (!g_strcmp0(engine, "qemu"))
		return qemu_locate(qemu, error);
	if (engine)
		return !strcmp(engine, "ptrace") ||
		       fail(error, ERROR_USAGE, "--engine %s: choose ptrace or qemu", engine);
	if (!(settings->config & CONFIG_PTW) && !qemu_locate(qemu, &no_qemu))
		warning_emit(warnings, "emulating with ptrace, which suits small programs only: %s",
			     no_qemu->message);
	return true;
}

int emulator_record(const struct record_request *request, const struct warning_sink *warnings,
		    GError **error)
{
	struct settings settings;
	struct qemu qemu = { 0 };
	int status = -1;

	if (settings_init(&settings, request, error) &&
	    choose_engine(&settings, &qemu, warnings, error))
		status = record(&settings, qemu.folder ? &qemu : NULL, error);
	if (qemu.folder && status == STATUS_SIGNAL_BASE + SIGILL)
		warning_emit(warnings,
			     "%s: qemu's CPU lacks AVX-512 and other recent instructions; if the "
			     "program uses them, add --engine ptrace",
			     request->command[0]);
	g_free(qemu.folder);
	filters_clear(&settings.filters);
	return status;
}
