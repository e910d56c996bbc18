// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/request.h"

#include "base/file.h"
#include "recorder/file_filter.h"
#include "recorder/privilege.h"

#include <string.h>

/* perf or the kernel would refuse these, or let one override the other. */
static bool check_combination(const struct record_request *request, GError **error)
{
	bool filters_file =
		request->program_only || (request->filter && strchr(request->filter, '@'));
	bool system_wide = request_is_system_wide(request);
	const struct clash clashes[] = {
		{ request->per_thread && system_wide, "--per-thread and -a, -C or -G" },
		{ request->pids && system_wide, "--pid and -a, -C or -G" },
		{ filters_file && system_wide, "a filter on a file and -a, -C or -G" },
		{ request->program_only && request->filter, "--program-only and --filter" },
		{ request->name_tests && request->no_name_tests,
		  "--name-tests and --no-name-tests" },
		{ request->snapshot && request->aux_sample, "--snapshot and --aux-sample" },
	};

	return request_refuse_clashes(clashes, G_N_ELEMENTS(clashes), error);
}

bool request_refuse_clashes(const struct clash *clashes, size_t count, GError **error)
{
	for (size_t i = 0; i < count; i++)
		if (clashes[i].given)
			return fail(error, ERROR_USAGE, "%s do not go together; drop one",
				    clashes[i].options);
	return true;
}

static bool find_program(struct record_request *request, GError **error)
{
	request->program = g_find_program_in_path(request->command[0]);
	if (!request->program)
		return fail(error, ERROR_NOT_FOUND,
			    "%s: no such executable; check the name, its permissions and PATH",
			    request->command[0]);
	if (file_is_same(request->program, request->output))
		return fail(error, ERROR_USAGE,
			    "%s: this is the program to record; choose another -o",
			    request->output);
	if (!request->pids && !request_is_system_wide(request) &&
	    program_changes_user(request->program))
		return fail(
			error, ERROR_UNSUPPORTED,
			"%s: runs as another user or group, so the kernel would trace neither it "
			"nor what it starts; run ptcov-perf as that user, as in 'sudo ptcov-perf record'",
			request->program);
	return true;
}

bool request_complete(struct record_request *request, GError **error)
{
	if (!request->output)
		request->output = g_strdup("perf.data");
	return check_combination(request, error) &&
	       (!request->command[0] || find_program(request, error)) &&
	       file_filter_complete(request, error);
}

/* perf puts trace only into the samples of events that are in a group which intel_pt leads. */
static char *sampling_group(const struct record_request *request)
{
	const char *leader = request_pt_event(request);
	g_autoptr(GString) members = g_string_new(NULL);

	if (!request->aux_sample || strchr(leader, '{'))
		return NULL;
	for (char **event = request->events; event && *event; event++)
		if (*event != leader)
			g_string_append_printf(members, ",%s", *event);
	return g_strdup_printf("{%s%s}", leader,
			       members->len ? members->str : "," DEFAULT_SAMPLED_EVENT);
}

void request_add_perf_options(const struct record_request *request, GStrvBuilder *words)
{
	g_autofree char *group = sampling_group(request);
	/* A filter and a cgroup must follow their event. */
	const struct {
		const char *name, *value;
	} values[] = {
		{ "--filter", request->filter },
		{ "--cgroup", request->cgroup },
		{ "--pid", request->pids },
		{ "--cpu", request->cpu_list },
		{ "--mmap-pages", request->mmap_pages },
		{ "--switch-output", request->switch_output },
	};
	const struct {
		const char *name;
		gboolean given;
	} flags[] = {
		/* perf takes a cgroup only with this, even if CPUs are listed. */
		{ "--all-cpus", request->all_cpus || request->cgroup },
		{ "--per-thread", request->per_thread },
		{ "--timestamp", request->timestamp },
		{ "--snapshot=e", request->snapshot },
		{ "--aux-sample", request->aux_sample },
		{ "--compression-level", request->compress },
		{ "--kcore", request->kcore },
		{ "--buildid-mmap", request->buildid_mmap },
		{ "--no-buildid-mmap", request->no_buildid_mmap },
		{ "--no-buildid-cache", request->no_buildid_cache },
		{ "--no-switch-events", request->no_switch_events },
	};

	g_strv_builder_add_many(words, "-e", group ?: request_pt_event(request), NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		g_autofree char *word = g_strconcat(values[i].name, "=", values[i].value, NULL);

		if (values[i].value)
			g_strv_builder_add(words, word);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
		if (flags[i].given)
			g_strv_builder_add(words, flags[i].name);
	for (char **event = request->events; !group && event && *event; event++)
		if (*event != request_pt_event(request))
			g_strv_builder_add_many(words, "-e", *event, NULL);
}

const char *request_pt_event(const struct record_request *request)
{
	for (char **event = request->events; event && *event; event++)
		if (strstr(*event, "intel_pt/"))
			return *event;
	return "intel_pt//u";
}
