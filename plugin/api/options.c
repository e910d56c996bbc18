// SPDX-License-Identifier: GPL-2.0-only
#include "api/options.h"

#include "base/array.h"

#define MAX_JOBS 1024

static void *field(struct ptcov_session *session, const struct session_option *option)
{
	return (char *)session + option->offset;
}

static bool set_text(struct ptcov_session *session, const struct session_option *option,
		     const char *value, GError **error G_GNUC_UNUSED)
{
	char **text = field(session, option);

	g_free(*text);
	*text = g_strdup(value);
	return true;
}

static bool add_to_list(struct ptcov_session *session, const struct session_option *option,
			const char *value, GError **error G_GNUC_UNUSED)
{
	list_append(field(session, option), value);
	return true;
}

static bool refuse(const struct session_option *option, const char *value, const char *wanted,
		   GError **error)
{
	return fail(error, ERROR_USAGE, "--%s: '%s' is not %s", option->name, value, wanted);
}

static bool parse_number(const char *text, unsigned int max, unsigned int *number)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(text, 10, 1, max, &value, NULL))
		return false;
	*number = value;
	return true;
}

static bool set_jobs(struct ptcov_session *session, const struct session_option *option,
		     const char *value, GError **error)
{
	if (!parse_number(value, MAX_JOBS, &session->decode.jobs))
		return refuse(option, value, "a number from 1 to " G_STRINGIFY(MAX_JOBS), error);
	session->source.jobs = session->decode.jobs;
	return true;
}

static bool set_shard(struct ptcov_session *session, const struct session_option *option,
		      const char *value, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(value, "/", 0);
	unsigned int index, total;

	if (g_strv_length(parts) != 2 || !parse_number(parts[1], COUNTS_MAX_SHARDS, &total) ||
	    !parse_number(parts[0], total, &index))
		return refuse(option, value,
			      "I/N with 1 <= I <= N <= " G_STRINGIFY(COUNTS_MAX_SHARDS), error);
	session->decode.shard_index = index;
	session->decode.shard_total = total;
	return true;
}

static bool set_decoder(struct ptcov_session *session, const struct session_option *option,
			const char *value, GError **error)
{
	if (!strcmp(value, "fast"))
		session->decode.engine = ENGINE_FAST;
	else if (!strcmp(value, "libipt"))
		session->decode.engine = ENGINE_LIBIPT;
	else
		return refuse(option, value, "fast or libipt", error);
	return true;
}

static bool set_split(struct ptcov_session *session, const struct session_option *option,
		      const char *value, GError **error)
{
	if (!strcmp(value, "process"))
		session->decode.split = SPLIT_PROCESS;
	else if (!strcmp(value, "thread"))
		session->decode.split = SPLIT_THREAD;
	else if (!strcmp(value, "ptwrite"))
		session->decode.split = SPLIT_PTWRITE;
	else if (!strcmp(value, "test"))
		session->decode.split = SPLIT_TEST;
	else
		return refuse(option, value, "test, process, thread or ptwrite", error);
	return true;
}

static bool add_path_map(struct ptcov_session *session, const struct session_option *option,
			 const char *value, GError **error)
{
	return strchr(value, '=') ? add_to_list(session, option, value, error)
				  : refuse(option, value, "OLD=NEW", error);
}

static bool set_patch(struct ptcov_session *session,
		      const struct session_option *option G_GNUC_UNUSED, const char *value,
		      GError **error)
{
	struct patch *patch = patch_load(value, error);

	if (!patch)
		return false;
	patch_free(session->patch);
	session->patch = patch;
	return true;
}

#define AT(member) .offset = offsetof(struct ptcov_session, member)

const struct session_option session_options[] = {
	{ "symfs", "DIR", "Look for a recorded path P at DIR/P", OPTIONS_SEARCH, set_text,
	  AT(search.symfs) },
	{ "binary", "FILE", "Use FILE for the binary with its build id", OPTIONS_SEARCH,
	  add_to_list, AT(search.binaries) },
	{ "search-dir", "DIR", "Look under DIR for binaries and debug files", OPTIONS_SEARCH,
	  add_to_list, AT(search.directories) },
	{ "include", "GLOB", "Report only sources or binaries that match", OPTIONS_SCOPE,
	  add_to_list, AT(source.scope.include) },
	{ "exclude", "GLOB", "Leave out sources or binaries that match", OPTIONS_SCOPE, add_to_list,
	  AT(source.scope.exclude) },
	{ "path-map", "OLD=NEW", "Sources under OLD are now under NEW", OPTIONS_SCOPE, add_path_map,
	  AT(source.scope.path_maps) },
	{ "object", "FILE", "Add a binary that never ran, at zero", OPTIONS_SCOPE, add_to_list,
	  AT(source.scope.objects) },
	{ "shard", "I/N", "Decode share I of N, to merge later", OPTIONS_TRACE, .set = set_shard },
	{ "label", "NAME", "Name this run", OPTIONS_TRACE, set_text, AT(decode.label) },
	{ "split-by", "test|process|thread|ptwrite", "Label the parts of the run", OPTIONS_TRACE,
	  .set = set_split },
	{ "pid", "LIST", "Count only these processes", OPTIONS_TRACE, set_text,
	  AT(decode.selection.pids) },
	{ "tid", "LIST", "Count only these threads", OPTIONS_TRACE, set_text,
	  AT(decode.selection.tids) },
	{ "comm", "LIST", "Count only threads with these names", OPTIONS_TRACE, set_text,
	  AT(decode.selection.comms) },
	{ "cpu", "LIST",
	  "Count only these CPUs, such as 0-3,8; with --raw, the CPU's FAMILY/MODEL/STEPPING",
	  OPTIONS_TRACE, set_text, AT(decode.selection.cpus), .short_name = 'C' },
	{ "time", "START,STOP", "Count only this span, in perf's seconds", OPTIONS_TRACE, set_text,
	  AT(decode.selection.time) },
	{ "decoder", "fast|libipt", "Decode with our engine or the reference", OPTIONS_DECODER,
	  .set = set_decoder },
	{ "patch", "FILE", "Count only the lines that this diff adds", OPTIONS_PATCH,
	  .set = set_patch },
	{ "jobs", "N", "Use N threads (one for each CPU)", OPTIONS_JOBS, set_jobs,
	  .short_name = 'j' },
	{ 0 },
};

G_STATIC_ASSERT(G_N_ELEMENTS(session_options) <= 64);

static uint64_t bit_of(const struct session_option *option)
{
	return UINT64_C(1) << (option - session_options);
}

bool session_set(struct ptcov_session *session, const char *name, const char *value, GError **error)
{
	const struct session_option *option = session_options;

	while (option->name && strcmp(option->name, name) != 0)
		option++;
	if (!option->name)
		return fail(error, ERROR_USAGE, "%s: no such option; see libptcov(3)", name);
	if (!option->set(session, option, value, error))
		return false;
	session->options_set |= bit_of(option);
	if (option->group == OPTIONS_SEARCH)
		g_clear_pointer(&session->store, image_store_free);
	return true;
}

int ptcov_session_set(struct ptcov_session *session, const char *name, const char *value,
		      struct ptcov_error **error)
{
	GError *cause = NULL;

	session_set(session, name, value, &cause);
	return api_result(cause, error);
}

bool session_check_options_for_counts(struct ptcov_session *session, const char *path,
				      GError **error)
{
	for (const struct session_option *option = session_options; option->name; option++) {
		if (option->group != OPTIONS_TRACE || !(session->options_set & bit_of(option)))
			continue;
		if (strcmp(option->name, "label") != 0 && option->set != set_split)
			return fail(error, ERROR_USAGE,
				    "%s: --%s does not apply to counts; decode the recording again",
				    path, option->name);
		warning_emit(&session->warnings,
			     "%s: --%s does not apply to counts; decode the recording again", path,
			     option->name);
	}
	return true;
}

void session_clear_options(struct ptcov_session *session)
{
	for (const struct session_option *option = session_options; option->name; option++) {
		if (option->set == set_text)
			g_free(*(char **)field(session, option));
		else if (option->set == add_to_list || option->set == add_path_map)
			g_strfreev(*(char ***)field(session, option));
	}
	patch_free(session->patch);
}
