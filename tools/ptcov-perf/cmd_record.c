// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "emulator/emulator.h"

static struct record_request request;
static gboolean emulate, help_emulator;

#define TEXT G_OPTION_ARG_FILENAME
#define TEXTS G_OPTION_ARG_FILENAME_ARRAY
#define FLAG G_OPTION_ARG_NONE
#define HIDDEN G_OPTION_FLAG_HIDDEN

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, TEXT, &request.output, "Write to FILE, or - (perf.data)", "FILE" },
	{ "event", 'e', 0, TEXTS, &request.events, "As in perf (intel_pt//u)", "EVENT" },
	{ "filter", 0, 0, TEXT, &request.filter, "As in perf, such as 'filter * @ FILE'",
	  "FILTER" },
	{ "mmap-pages", 'm', 0, TEXT, &request.mmap_pages, "As in perf, such as ,64M", "SIZES" },
	{ "emulate", 0, 0, FLAG, &emulate, "Need no Intel PT: emulate it, slowly", NULL },
	{ "engine", 0, 0, TEXT, &request.engine, "Emulate with ptrace, or faster with qemu",
	  "NAME" },
	{ "help-emulator", 0, 0, FLAG, &help_emulator, "Show the remaining options", NULL },
	G_OPTION_ENTRY_NULL,
};

static const GOptionEntry more_entries[] = {
	{ "all-cpus", 'a', HIDDEN, FLAG, &request.all_cpus, "trace whole CPUs", NULL },
	{ "cpu", 'C', HIDDEN, TEXT, &request.cpu_list, "trace these CPUs only", "LIST" },
	{ "cgroup", 'G', HIDDEN, TEXT, &request.cgroup, "trace a control group", "NAME" },
	{ "per-thread", 0, HIDDEN, FLAG, &request.per_thread, "trace the first thread only", NULL },
	{ "timestamp", 'T', HIDDEN, FLAG, &request.timestamp, "time its records too", NULL },
	{ "snapshot", 'S', HIDDEN, FLAG, &request.snapshot, "save snapshots of the buffer", NULL },
	{ "aux-sample", 0, HIDDEN, FLAG, &request.aux_sample, "save trace within samples", NULL },
	{ "compression-level", 'z', HIDDEN, FLAG, &request.compress, "compress records", NULL },
	{ "kcore", 0, HIDDEN, FLAG, &request.kcore, "write a directory", NULL },
	{ "buildid-mmap", 0, HIDDEN, FLAG, &request.buildid_mmap, "put build ids in MMAP2", NULL },
	{ "no-buildid-cache", 'N', HIDDEN, FLAG, &request.no_buildid_cache, "leave ~/.debug alone",
	  NULL },
	{ "no-switch-events", 0, HIDDEN, FLAG, &request.no_switch_events, "record no switches",
	  NULL },
	{ "switch-output", 0, HIDDEN, TEXT, &request.switch_output, "start a new file after SIZE",
	  "SIZE" },
	{ "tally", 0, HIDDEN, TEXT, &request.tally, "write the emulator's own counts", "PREFIX" },
	{ "set", 0, HIDDEN, TEXTS, &request.knobs, "change the settings below", "NAME=N,..." },
	G_OPTION_ENTRY_NULL,
};

static int print_more_help(void)
{
	g_autoptr(GString) out = g_string_new("More options; all but the last two are perf's:\n");
	g_autoptr(GError) error = NULL;

	for (const GOptionEntry *entry = more_entries; entry->long_name; entry++) {
		const char letter[] = { '-', entry->short_name, ',', ' ', 0 };
		g_autofree char *name =
			g_strconcat(entry->short_name ? letter : "", "--", entry->long_name, " ",
				    entry->arg_description, NULL);

		g_string_append_printf(out, "  %-24s%s\n", name, entry->description);
	}
	g_string_append(out, "\nSettings of the emulator, with their defaults:\n");
	emulator_describe_knobs(out);
	return cli_write(NULL, out, &error) ? STATUS_DONE : cli_fail(error);
}

static int run(const struct command *command, int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	int status;

	request.command = cli_parse(command, argc, argv,
				    (const GOptionEntry *[]){ entries, more_entries, NULL });
	if (help_emulator)
		return print_more_help();
	if (!request.command[0])
		return cli_usage_error(command, "name the command to record, after --");
	if (!emulate)
		return cli_usage_error(command, "add --emulate");
	if (!request.output)
		request.output = "perf.data";
	status = emulator_record(&request, &error);
	return status < 0 ? cli_fail(error) : status;
}

static const struct command record_command = {
	.name = "record",
	.operands = "-- COMMAND [ARGUMENT...]",
	.summary = "Record a command with perf, or with the emulator",
	.example = "ptcov-perf record -o app.data -- ./app --self-test",
	.run = run,
};
REGISTER_COMMAND(record_command);
