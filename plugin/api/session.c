// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "base/array.h"
#include "base/text.h"

#define MAX_JOBS 1024

struct option {
	const char *name;
	bool (*set)(struct ptcov_session *session, const struct option *option, const char *value,
		    GError **error);
	size_t offset; /* of the text or the list that it owns in the session */
	bool finds_binaries, needs_trace;
};

static void *field(struct ptcov_session *session, const struct option *option)
{
	return (char *)session + option->offset;
}

static bool set_text(struct ptcov_session *session, const struct option *option, const char *value,
		     GError **error G_GNUC_UNUSED)
{
	char **text = field(session, option);

	g_free(*text);
	*text = g_strdup(value);
	return true;
}

static bool add_to_list(struct ptcov_session *session, const struct option *option,
			const char *value, GError **error G_GNUC_UNUSED)
{
	list_append(field(session, option), value);
	return true;
}

static bool refuse(const struct option *option, const char *value, const char *wanted,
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

static bool set_jobs(struct ptcov_session *session, const struct option *option, const char *value,
		     GError **error)
{
	if (!parse_number(value, MAX_JOBS, &session->decode.jobs))
		return refuse(option, value, "a number from 1 to " G_STRINGIFY(MAX_JOBS), error);
	session->source.jobs = session->decode.jobs;
	return true;
}

static bool set_shard(struct ptcov_session *session, const struct option *option, const char *value,
		      GError **error)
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

static bool set_decoder(struct ptcov_session *session, const struct option *option,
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

static bool set_split(struct ptcov_session *session, const struct option *option, const char *value,
		      GError **error)
{
	if (!strcmp(value, "process"))
		session->decode.split = SPLIT_PROCESS;
	else if (!strcmp(value, "thread"))
		session->decode.split = SPLIT_THREAD;
	else if (!strcmp(value, "ptwrite"))
		session->decode.split = SPLIT_PTWRITE;
	else
		return refuse(option, value, "process, thread or ptwrite", error);
	return true;
}

static bool add_path_map(struct ptcov_session *session, const struct option *option,
			 const char *value, GError **error)
{
	return strchr(value, '=') ? add_to_list(session, option, value, error)
				  : refuse(option, value, "OLD=NEW", error);
}

static bool set_patch(struct ptcov_session *session, const struct option *option G_GNUC_UNUSED,
		      const char *value, GError **error)
{
	struct patch *patch = patch_load(value, error);

	if (!patch)
		return false;
	patch_free(session->patch);
	session->patch = patch;
	return true;
}

#define AT(member) offsetof(struct ptcov_session, member)

static const struct option options[] = {
	{ "symfs", .set = set_text, .offset = AT(search.symfs), .finds_binaries = true },
	{ "binary", .set = add_to_list, .offset = AT(search.binaries), .finds_binaries = true },
	{ "search-dir", .set = add_to_list, .offset = AT(search.directories),
	  .finds_binaries = true },
	{ "include", .set = add_to_list, .offset = AT(source.scope.include) },
	{ "exclude", .set = add_to_list, .offset = AT(source.scope.exclude) },
	{ "path-map", .set = add_path_map, .offset = AT(source.scope.path_maps) },
	{ "object", .set = add_to_list, .offset = AT(source.scope.objects) },
	{ "label", .set = set_text, .offset = AT(decode.label), .needs_trace = true },
	{ "pid", .set = set_text, .offset = AT(decode.selection.pids), .needs_trace = true },
	{ "tid", .set = set_text, .offset = AT(decode.selection.tids), .needs_trace = true },
	{ "comm", .set = set_text, .offset = AT(decode.selection.comms), .needs_trace = true },
	{ "cpu", .set = set_text, .offset = AT(decode.selection.cpus), .needs_trace = true },
	{ "time", .set = set_text, .offset = AT(decode.selection.time), .needs_trace = true },
	{ "patch", .set = set_patch },
	{ "jobs", .set = set_jobs },
	{ "shard", .set = set_shard, .needs_trace = true },
	{ "decoder", .set = set_decoder },
	{ "split-by", .set = set_split, .needs_trace = true },
};

int ptcov_session_set(struct ptcov_session *session, const char *name, const char *value,
		      struct ptcov_error **error)
{
	const struct option *option = options;
	GError *cause = NULL;

	while (option < options + G_N_ELEMENTS(options) && strcmp(option->name, name) != 0)
		option++;
	if (option == options + G_N_ELEMENTS(options)) {
		fail(&cause, ERROR_USAGE, "%s: no such option; see libptcov(3)", name);
	} else if (option->set(session, option, value, &cause)) {
		session->trace_options |= (uint64_t)option->needs_trace << (option - options);
		if (option->finds_binaries)
			g_clear_pointer(&session->store, image_store_free);
	}
	return api_result(cause, error);
}

void session_warn_of_trace_options(struct ptcov_session *session, const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
		if (session->trace_options >> i & 1)
			warning_emit(
				&session->warnings,
				"%s: --%s does not apply to counts; decode the recording again",
				path, options[i].name);
}

static void log_warning(const char *message, void *session)
{
	session_log(session, PTCOV_LOG_WARNING, "%s", message);
}

struct ptcov_session *ptcov_session_new(void)
{
	struct ptcov_session *session = g_new0(struct ptcov_session, 1);

	g_mutex_init(&session->log_lock);
	session->warnings = (struct warning_sink){ log_warning, session };
	session->decode.warnings = session->source.warnings = &session->warnings;
	session->decode.stop = &session->stop;
	return session;
}

void ptcov_session_free(struct ptcov_session *session)
{
	if (!session)
		return;
	image_store_free(session->store);
	patch_free(session->patch);
	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		if (options[i].set == set_text)
			g_free(*(char **)field(session, &options[i]));
		else if (options[i].set == add_to_list || options[i].set == add_path_map)
			g_strfreev(*(char ***)field(session, &options[i]));
	}
	g_mutex_clear(&session->log_lock);
	g_free(session);
}

struct image_store *session_store(struct ptcov_session *session)
{
	if (!session->store)
		session->store = image_store_new(&session->search, &session->warnings);
	return session->store;
}

void session_log(struct ptcov_session *session, enum ptcov_log_level level, const char *format, ...)
{
	g_autofree char *message = NULL, *line = NULL;
	va_list arguments;

	if (!session->log)
		return;
	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	line = text_printable(message);
	g_mutex_lock(&session->log_lock);
	session->log(level, line, session->log_context);
	g_mutex_unlock(&session->log_lock);
}

void ptcov_session_on_log(struct ptcov_session *session,
			  void (*log)(enum ptcov_log_level level, const char *line, void *context),
			  void *context)
{
	session->log = log;
	session->log_context = context;
}

void ptcov_session_on_progress(struct ptcov_session *session,
			       void (*progress)(uint64_t done, uint64_t total, void *context),
			       void *context)
{
	session->decode.progress = progress;
	session->decode.progress_context = context;
}

void ptcov_session_stop(struct ptcov_session *session)
{
	session->stop = 1;
}

const char *ptcov_version(void)
{
	return PTCOV_VERSION;
}
