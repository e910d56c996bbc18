// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "base/text.h"
#include "emulator/emulator.h"
#include "recorder/child.h"
#include "recorder/hardware.h"
#include "recorder/runner.h"

#include <stdio.h>
#include <string.h>

static struct record_request request;
static gboolean emulate, help_emulator, dry_run;

#define TEXT G_OPTION_ARG_FILENAME
#define TEXTS G_OPTION_ARG_FILENAME_ARRAY
#define FLAG G_OPTION_ARG_NONE

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, TEXT, &request.output, "Write to FILE, or - (perf.data)", "FILE" },
	{ "program-only", 0, 0, FLAG, &request.program_only, "Trace none of its libraries", NULL },
	{ "name-tests", 0, 0, FLAG, &request.name_tests, "Take any command for a test runner",
	  NULL },
	{ "no-name-tests", 0, 0, FLAG, &request.no_name_tests,
	  "Run a test runner as any other command", NULL },
	{ "dry-run", 0, 0, FLAG, &dry_run, "Only show the perf command", NULL },
	{ "emulate", 0, 0, FLAG, &emulate, "Need no Intel PT: emulate it, slowly", NULL },
	{ "engine", 0, 0, TEXT, &request.engine, "How to emulate (qemu, if installed)",
	  "qemu|ptrace" },
	{ "tally", 0, 0, TEXT, &request.tally, "Write the emulator's own counts", "PREFIX" },
	{ "set", 0, 0, TEXTS, &request.parameters, "Change the emulator's settings", "NAME=N,..." },
	{ "help-emulator", 0, 0, FLAG, &help_emulator, "List those settings", NULL },
	G_OPTION_ENTRY_NULL,
};

static const GOptionEntry perf_entries[] = {
	{ "event", 'e', 0, TEXTS, &request.events, "Record this event (intel_pt//u)", "EVENT" },
	{ "filter", 0, 0, TEXT, &request.filter, "Trace only 'filter * @ FILE', say", "FILTER" },
	{ "mmap-pages", 'm', 0, TEXT, &request.mmap_pages, "Buffer sizes, such as ,64M", "SIZES" },
	{ "pid", 'p', 0, TEXT, &request.pids, "Attach, until COMMAND ends or Ctrl-C", "LIST" },
	{ "all-cpus", 'a', 0, FLAG, &request.all_cpus, "Trace whole CPUs", NULL },
	{ "cpu", 'C', 0, TEXT, &request.cpu_list, "Trace these CPUs only", "LIST" },
	{ "cgroup", 'G', 0, TEXT, &request.cgroup, "Trace a control group", "NAME" },
	{ "per-thread", 0, 0, FLAG, &request.per_thread, "Trace the first thread only", NULL },
	{ "timestamp", 'T', 0, FLAG, &request.timestamp, "With --per-thread, time records", NULL },
	{ "snapshot", 'S', 0, FLAG, &request.snapshot, "Save snapshots of the buffer", NULL },
	{ "aux-sample", 0, 0, FLAG, &request.aux_sample, "Save trace within samples", NULL },
	{ "compression-level", 'z', 0, FLAG, &request.compress, "Compress side-band records",
	  NULL },
	{ "kcore", 0, 0, FLAG, &request.kcore, "Write a directory, with the kernel", NULL },
	{ "buildid-mmap", 0, 0, FLAG, &request.buildid_mmap, "Put build ids into MMAP2", NULL },
	{ "no-buildid-mmap", 0, 0, FLAG, &request.no_buildid_mmap,
	  "Keep them in a table, and fill ~/.debug", NULL },
	{ "no-buildid-cache", 'N', 0, FLAG, &request.no_buildid_cache, "Leave ~/.debug alone",
	  NULL },
	{ "no-switch-events", 0, 0, FLAG, &request.no_switch_events, "Record no context switches",
	  NULL },
	{ "switch-output", 0, 0, TEXT, &request.switch_output, "Start a new file after SIZE",
	  "SIZE" },
	G_OPTION_ENTRY_NULL,
};

static bool print_settings(GError **error)
{
	g_autoptr(GString) out = g_string_new("Settings for --set, with their defaults:\n");

	emulator_describe_parameters(out);
	return cli_write(NULL, out, error);
}

static int record_with_perf(GError **error)
{
	g_auto(GStrv) words = hardware_command(&request, &cli_warnings, error);

	if (!words)
		return -1;
	for (char **word = words; *word; word++) {
		g_autofree char *quoted = text_shell_word(*word);

		fprintf(dry_run ? stdout : stderr, "%s%c", quoted, word[1] ? ' ' : '\n');
	}
	return dry_run ? STATUS_DONE : hardware_run(words, error);
}

static bool run(struct ptcov_session *session G_GNUC_UNUSED, char **operands, GError **error)
{
	request.command = operands;
	if (help_emulator)
		return print_settings(error);
	if (emulate && request.pids)
		return usage_error(error, "--emulate cannot attach; use --set attach-after=N");
	if (!request.command[0] && !request.pids)
		return usage_error(error, "name the command to record, after --");
	if (!emulate && (request.engine || request.tally || request.parameters))
		return usage_error(error, "--engine, --tally and --set need --emulate");
	if (emulate && dry_run)
		return usage_error(error, "--emulate runs no perf command; drop --dry-run");
	if (!request_complete(&request, error) ||
	    !runner_name_tests(&request, &cli_warnings, error))
		return false;
	cli_status =
		emulate ? emulator_record(&request, &cli_warnings, error) : record_with_perf(error);
	if (cli_status > 0 && operands[0] && child_was_killed())
		warning_emit(
			&cli_warnings,
			"%s was ended by a signal (%s); code that it would have run later will "
			"look untested",
			operands[0], g_strsignal(cli_status - STATUS_SIGNAL_BASE));
	return cli_status >= 0;
}

static const struct command record_command = {
	.name = "record",
	.operands = "-- COMMAND [ARGUMENT...]",
	.summary = "Record a command with perf, or with the emulator.",
	.example = "ptcov-perf record -o app.data -- ./app --self-test",
	.options = { entries },
	.rare_options = perf_entries,
	.run = run,
};
REGISTER_COMMAND(record_command);
