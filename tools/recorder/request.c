// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/request.h"

#include "base/file.h"

#include <elf.h>
#include <string.h>

static bool is_elf(const char *path)
{
	g_autoptr(GBytes) content = file_map(path, NULL);

	return content && g_bytes_get_size(content) >= SELFMAG &&
	       !memcmp(g_bytes_get_data(content, NULL), ELFMAG, SELFMAG);
}

static bool filter_to_program(struct record_request *request, GError **error)
{
	if (request->filter)
		return fail(error, ERROR_USAGE,
			    "--program-only and --filter do not go together; drop one");
	if (!is_elf(request->program))
		return fail(
			error, ERROR_USAGE,
			"%s: not a binary; drop --program-only, or name the binary with --filter",
			request->program);
	if (strpbrk(request->program, " ,\t\n"))
		return fail(
			error, ERROR_USAGE,
			"%s: perf's filters cannot name a path with a space or a comma; drop --program-only",
			request->program);
	request->filter = g_strconcat("filter * @ ", request->program, NULL);
	return true;
}

bool request_complete(struct record_request *request, GError **error)
{
	if (!request->output)
		request->output = g_strdup("perf.data");
	if (request->pids && request->program_only)
		return fail(
			error, ERROR_USAGE,
			"--program-only and --pid do not go together; name the binary with --filter");
	if (!request->command[0])
		return true;
	request->program = g_find_program_in_path(request->command[0]);
	if (!request->program)
		return fail(error, ERROR_NOT_FOUND,
			    "%s: no such executable; check the name, its permissions and PATH",
			    request->command[0]);
	if (file_is_same(request->program, request->output))
		return fail(error, ERROR_USAGE,
			    "%s: this is the program to record; choose another -o",
			    request->output);
	return !request->program_only || filter_to_program(request, error);
}

void request_add_perf_options(const struct record_request *request, GStrvBuilder *words)
{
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
		{ "--all-cpus", request->all_cpus },
		{ "--per-thread", request->per_thread },
		{ "--timestamp", request->timestamp },
		{ "--snapshot=e", request->snapshot },
		{ "--aux-sample", request->aux_sample },
		{ "--compression-level", request->compress },
		{ "--kcore", request->kcore },
		{ "--buildid-mmap", request->buildid_mmap },
		{ "--no-buildid-cache", request->no_buildid_cache },
		{ "--no-switch-events", request->no_switch_events },
	};

	g_strv_builder_add_many(words, "-e", request_pt_event(request), NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		g_autofree char *word = g_strconcat(values[i].name, "=", values[i].value, NULL);

		if (values[i].value)
			g_strv_builder_add(words, word);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
		if (flags[i].given)
			g_strv_builder_add(words, flags[i].name);
	for (char **event = request->events; event && *event; event++)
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
