// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/hardware.h"

#include "recorder/child.h"
#include "recorder/file_filter.h"
#include "recorder/host.h"
#include "recorder/probe.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static bool check_filter(const struct record_request *request, const struct warning_sink *warnings,
			 GError **error)
{
	if (!host_number(HOST_PT_DEVICE "nr_addr_filters", "", 0))
		return fail(error, ERROR_UNSUPPORTED,
			    "this CPU has no address filters; record without one");
	/* perf would apply the filter to each event of the group. */
	if (request->aux_sample)
		return fail(
			error, ERROR_USAGE,
			"with a filter, write -e cycles/aux-sample-size=4096/u in place of --aux-sample");
	file_filter_check_overlayfs(request->filter, warnings);
	return true;
}

static char **spell_command(const struct record_request *request)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	g_strv_builder_add_many(words, "perf", "record", NULL);
	request_add_perf_options(request, words);
	g_strv_builder_add_many(words, "-o", request->output, NULL);
	if (request->command[0])
		g_strv_builder_add(words, "--");
	g_strv_builder_addv(words, (const char **)request->command);
	return g_strv_builder_end(words);
}

char **hardware_command(const struct record_request *request, const struct warning_sink *warnings,
			GError **error)
{
	struct record_request tuned = *request;
	char **command = NULL;
	struct probe probe;

	if (!host_check_pt(error) || (request->filter && !check_filter(request, warnings, error)))
		return NULL;
	/* Otherwise nothing orders an exec or an mmap against the trace. */
	tuned.timestamp |= request->per_thread;
	/* These modes have no table of build ids, so a rebuilt binary would go unnoticed. */
	if (!strcmp(request->output, "-") || request->compress || request->switch_output)
		tuned.buildid_mmap = !request->no_buildid_mmap;
	if (probe_run(&probe, &tuned, error)) {
		tuned.mmap_pages = probe.mmap_pages;
		command = spell_command(&tuned);
	}
	if (probe.advice)
		warning_emit(warnings,
			     "the trace buffer is only %" PRIu64 " KiB for each %s, which may lose "
			     "trace; %s, or trace less with --program-only",
			     probe.trace_size >> 10, request->per_thread ? "thread" : "CPU",
			     probe.advice);
	probe_clear(&probe);
	return command;
}

int hardware_run(char **command, GError **error)
{
	g_autofree char *perf = g_find_program_in_path(command[0]);
	int status;
	pid_t pid;

	/* It asks perf for a snapshot, or for a new file. */
	child_relay(SIGUSR2);
	pid = child_start(perf ?: command[0], command, NULL, error);
	if (pid < 0)
		return -1;
	waitpid(pid, &status, 0);
	child_reaped(pid, status);
	return child_finish();
}
