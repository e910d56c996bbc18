// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/hardware.h"

#include "recorder/child.h"
#include "recorder/host.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

/* @events may be a list or a group, whose modifiers add to those of each member. */
static bool traces_kernel(const char *events)
{
	static const char either[] = "intel_pt/[^/]*/(\\w*|[^{}]*}:\\w*)";
	g_autofree char *user = g_strconcat(either, "u", NULL);
	g_autofree char *kernel = g_strconcat(either, "k", NULL);

	return g_regex_match_simple(kernel, events, G_REGEX_RAW, 0) ||
	       !g_regex_match_simple(user, events, G_REGEX_RAW, 0);
}

static bool check_host(const struct host *host, const struct record_request *request,
		       GError **error)
{
	const struct obstacle *obstacle = host_pt_obstacle(host);

	if (!obstacle)
		obstacle = host_permission_obstacle(host, request_is_system_wide(request),
						    traces_kernel(request_pt_event(request)));
	if (obstacle)
		return fail(error, ERROR_UNSUPPORTED, "%s; %s", obstacle->cause, obstacle->remedy);
	if (request->filter && !host->address_ranges)
		return fail(error, ERROR_UNSUPPORTED,
			    "this CPU has no address filters; record without one");
	/* perf would apply the filter to each event of the group. */
	if (request->filter && request->aux_sample)
		return fail(
			error, ERROR_USAGE,
			"with a filter, write -e cycles/aux-sample-size=4096/u in place of --aux-sample");
	return true;
}

static uint64_t count_buffers(const struct host *host, const struct record_request *request)
{
	if (!request->per_thread)
		return host->cpus;
	return request->pids ? host_count_threads(request->pids) : 1;
}

static char *choose_buffers(const struct host *host, const struct record_request *request,
			    const struct warning_sink *warnings, GError **error)
{
	struct buffer_plan plan = host_plan_buffers(host, count_buffers(host, request),
						    request->snapshot || request->aux_sample);
	g_autofree char *advice = host_buffer_advice(host, plan);

	if (!host_allows(host, plan)) {
		fail(error, ERROR_LIMIT, "the lock limit allows no trace buffer; %s", advice);
		return NULL;
	}
	if (advice)
		warning_emit(warnings,
			     "the trace buffer is only %" PRIu64 " KiB for each %s, which may lose "
			     "trace; %s, or trace less with --program-only",
			     plan.trace / KIB, request->per_thread ? "thread" : "CPU", advice);
	return g_strdup_printf("%" PRIu64 "K,%" PRIu64 "K", plan.records / KIB, plan.trace / KIB);
}

char **hardware_command(const struct record_request *request, const struct warning_sink *warnings,
			GError **error)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *perf = g_find_program_in_path("perf");
	struct record_request tuned = *request;
	g_autofree char *buffers = NULL;
	struct host host;

	host_probe(&host);
	if (!check_host(&host, request, error))
		return NULL;
	if (!perf) {
		fail(error, ERROR_NOT_FOUND, "perf: not found; " PERF_REMEDY);
		return NULL;
	}
	if (!request->mmap_pages)
		tuned.mmap_pages = buffers = choose_buffers(&host, request, warnings, error);
	if (!tuned.mmap_pages)
		return NULL;
	/* Otherwise nothing orders an exec or an mmap against the trace. */
	tuned.timestamp |= request->per_thread;
	g_strv_builder_add_many(words, "perf", "record", NULL);
	request_add_perf_options(&tuned, words);
	g_strv_builder_add_many(words, "-o", request->output, NULL);
	if (request->command[0])
		g_strv_builder_add(words, "--");
	g_strv_builder_addv(words, (const char **)request->command);
	return g_strv_builder_end(words);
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
