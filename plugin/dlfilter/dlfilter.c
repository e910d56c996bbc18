// SPDX-License-Identifier: GPL-2.0-only
/* The plugin's entry points. Unlike the library it prints, since perf cannot do that for it. */
#include "api/api.h"
#include "api/prefix.h"
#include "base/output_guard.h"
#include "dlfilter/recording.h"
#include "dlfilter/samples.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

struct plugin {
	struct ptcov_session *session;
	struct samples *samples;
	char *prefix;
	unsigned int outputs; /* enum ptcov_output */
	char *vmlinux;
	bool is_selected; /* perf decodes only some CPUs or times */
	bool has_samples;
	struct ptcov_counts *counts;
};

/* perf takes Ctrl-C as a request to stop decoding, and does not tell its plugin. */
static struct sigaction perfs_action;
static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
	interrupted = true;
	perfs_action.sa_handler(number);
}

/* perf sets its handler only after start(). */
static void watch_for_interrupt(void)
{
	struct sigaction action;

	sigaction(SIGINT, NULL, &perfs_action);
	action = perfs_action;
	action.sa_handler = note_interrupt;
	if (perfs_action.sa_handler != SIG_DFL && perfs_action.sa_handler != SIG_IGN &&
	    !(action.sa_flags & SA_SIGINFO))
		sigaction(SIGINT, &action, NULL);
}

static void plugin_free(struct plugin *plugin)
{
	g_clear_pointer(&plugin->samples, samples_free);
	ptcov_session_free(plugin->session);
	g_free(plugin->prefix);
	g_free(plugin->vmlinux);
	ptcov_counts_free(plugin->counts);
	g_free(plugin);
}

static void print_log(enum ptcov_log_level level, const char *line, void *context G_GNUC_UNUSED)
{
	if (level != PTCOV_LOG_STATS)
		fprintf(stderr, "%s%s\n", level == PTCOV_LOG_WARNING ? "ptcov: warning: " : "",
			line);
}

static void print_error(const struct ptcov_error *error)
{
	fprintf(stderr, "ptcov: %s\n", ptcov_error_message(error));
}

/* perf tells a plugin nothing of its own options, and we must use the files that it uses. */
static void read_perf_options(struct plugin *plugin)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	g_autofree char *line = NULL, *symfs = NULL, *cpus = NULL, *times = NULL, *ignored = NULL;
	const GOptionEntry entries[] = {
		{ "symfs", 0, 0, G_OPTION_ARG_FILENAME, &symfs, NULL, NULL },
		{ "vmlinux", 'k', 0, G_OPTION_ARG_FILENAME, &plugin->vmlinux, NULL, NULL },
		{ "cpu", 'C', 0, G_OPTION_ARG_FILENAME, &cpus, NULL, NULL },
		{ "time", 0, 0, G_OPTION_ARG_FILENAME, &times, NULL, NULL },
		{ "dlarg", 0, 0, G_OPTION_ARG_FILENAME, &ignored, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};
	size_t size = 0;
	char **argv;
	int argc;

	g_file_get_contents("/proc/self/cmdline", &line, &size, NULL);
	for (size_t i = 0; i < size; i += strlen(line + i) + 1)
		g_ptr_array_add(words, line + i);
	argc = words->len;
	argv = (char **)words->pdata;
	g_option_context_add_main_entries(context, entries, NULL);
	g_option_context_set_help_enabled(context, FALSE);
	g_option_context_set_ignore_unknown_options(context, TRUE);
	g_option_context_parse(context, &argc, &argv, NULL);
	plugin->is_selected = cpus || times;
	if (symfs)
		ptcov_session_set(plugin->session, "symfs", symfs, NULL);
}

static int set_option(struct plugin *plugin, const char *argument, struct ptcov_error **error)
{
	static const char *const known[] = { "symfs",	"binary",   "search-dir", "include",
					     "exclude", "path-map", "object",	  "jobs",
					     "label",	NULL };
	g_auto(GStrv) parts = g_strsplit(argument + strspn(argument, "-"), "=", 2);
	g_autofree char *names = g_strjoinv(", ", (char **)known);

	if (parts[0] && !parts[1] && !strcmp(parts[0], "counts-only")) {
		plugin->outputs = PTCOV_OUTPUT_COUNTS;
		return 0;
	}
	if (parts[0] && parts[1] && g_strv_contains(known, parts[0]))
		return ptcov_session_set(plugin->session, parts[0], parts[1], error);
	return api_result(g_error_new(PTCOV_ERROR, ERROR_USAGE,
				      "--dlarg %s: after the prefix come counts-only and "
				      "NAME=VALUE, for one of %s",
				      argument, names),
			  error);
}

static bool is_option(const char *argument)
{
	const char *name = argument + strspn(argument, "-");

	return name[strspn(name, G_CSET_a_2_z "-")] == '=' || !strcmp(name, "counts-only");
}

static int configure(struct plugin *plugin, void *perf, const char *input,
		     struct ptcov_error **error)
{
	int count = 0;
	char **arguments = perf_dlfilter_fns.args(perf, &count);
	bool has_prefix = count && !is_option(arguments[0]);
	GError *cause = NULL;

	plugin->prefix = g_strdup(has_prefix ? arguments[0] : "ptcov");
	plugin->outputs = PTCOV_OUTPUT_COUNTS | PTCOV_OUTPUT_LLVM;
	ptcov_session_on_log(plugin->session, print_log, NULL);
	read_perf_options(plugin);
	for (int i = has_prefix; i < count; i++)
		if (set_option(plugin, arguments[i], error))
			return -1;
	output_guard_enable();
	if (input)
		output_guard_add(input);
	prefix_check(plugin->prefix, plugin->outputs, NULL, &cause);
	return api_result(cause, error);
}

int start(void **data, void *ctx)
{
	struct plugin *plugin = g_new0(struct plugin, 1);
	g_autofree char *input = recording_find();
	AUTO(ptcov_error) error = NULL;

	plugin->session = ptcov_session_new();
	if (configure(plugin, ctx, input, &error)) {
		print_error(error);
		plugin_free(plugin);
		return -EINVAL;
	}
	/* Now, since perf closes the recording before it calls stop(). */
	plugin->counts = recording_survey(input, session_store(plugin->session));
	plugin->counts->watch |= plugin->is_selected ? WATCH_SELECTED : 0;
	if (!plugin->counts->trace_bytes) {
		plugin->counts->watch |= WATCH_UNKNOWN;
		warning_emit(
			&plugin->session->warnings,
			"the recording could not be read a second time, so the counts will not "
			"tell of filters, snapshots or truncation; give perf a file");
	}
	plugin->samples = samples_new(session_store(plugin->session), plugin->vmlinux);
	*data = plugin;
	return 0;
}

/* Early, because a sample that perf's own filters dropped would join two stretches. */
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	struct plugin *plugin = data;

	if (!plugin->has_samples)
		watch_for_interrupt();
	plugin->has_samples = true;
	samples_add(plugin->samples, sample, ctx);
	return 1;
}

static int finish(struct plugin *plugin, struct ptcov_error **error)
{
	struct ptcov_session *session = plugin->session;
	GError *cause = NULL;

	/* perf is about to unload this code. */
	if (plugin->has_samples)
		sigaction(SIGINT, &perfs_action, NULL);
	plugin->counts->watch |= interrupted ? WATCH_INTERRUPTED : 0;
	if (!samples_count(plugin->samples, plugin->counts, session->decode.label ?: "", &cause))
		return api_result(cause, error);
	return ptcov_write(session, plugin->counts, plugin->prefix, plugin->outputs, NULL, error);
}

int stop(void *data, void *ctx G_GNUC_UNUSED)
{
	AUTO(ptcov_error) error = NULL;
	int result;

	if (!data)
		return 0;
	result = finish(data, &error);
	plugin_free(data);
	if (!result)
		return 0;
	print_error(error);
	/* perf ignores what we return, and has nothing left to do but to exit with 0. */
	exit(EXIT_FAILURE);
}

const char *filter_description(const char **long_description)
{
	*long_description = "Use with --itrace=be. The first --dlarg is the prefix of the files to "
			    "write for llvm-cov. See ptcov-perf(1).";
	return "Source coverage from a branch trace";
}
