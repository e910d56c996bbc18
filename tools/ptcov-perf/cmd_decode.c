// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "base/file.h"
#include "base/list.h"
#include "counts/describe.h"
#include "html.h"
#include "inputs.h"
#include "perfdata/series.h"
#include "raw.h"
#include "session.h"
#include "source_flags.h"

#include <errno.h>
#include <intel-pt.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
	char *prefix, *max_loss, *html;
	char *jobs, *decoder, *shard, *label, *split, *pid, *tid, *comm, *cpu, *time;
	gboolean counts_only, stats, version;
} flags;

static const GOptionEntry output_entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.prefix,
	  "Write PREFIX.counts, .covmap and .profdata (ptcov)", "PREFIX" },
	{ "counts-only", 0, 0, G_OPTION_ARG_NONE, &flags.counts_only,
	  "Write only the counts, which need no debug information", NULL },
	{ "html", 0, 0, G_OPTION_ARG_FILENAME, &flags.html, "Also write a report to browse",
	  "DIR" },
	{ "max-loss", 0, 0, G_OPTION_ARG_FILENAME, &flags.max_loss,
	  "Exit with 4 if more of the trace was lost", "PERCENT" },
	G_OPTION_ENTRY_NULL,
};

static const GOptionEntry engine_entries[] = {
	{ "jobs", 'j', 0, G_OPTION_ARG_FILENAME, &flags.jobs, "Use N threads (one for each CPU)",
	  "N" },
	{ "decoder", 0, 0, G_OPTION_ARG_FILENAME, &flags.decoder,
	  "Decode with the default engine, or the reference", "fast|libipt" },
	G_OPTION_ENTRY_NULL,
};

/* These have no effect on an operand that is a counts file. */
static const GOptionEntry trace_entries[] = {
	{ "shard", 0, 0, G_OPTION_ARG_FILENAME, &flags.shard, "Decode share I of N, to merge later",
	  "I/N" },
	{ "label", 0, 0, G_OPTION_ARG_FILENAME, &flags.label, "Name this run", "NAME" },
	{ "split-by", 0, 0, G_OPTION_ARG_FILENAME, &flags.split, "Label the parts of the run",
	  "process|thread|ptwrite" },
	{ "pid", 0, 0, G_OPTION_ARG_FILENAME, &flags.pid, "Count only these processes", "LIST" },
	{ "tid", 0, 0, G_OPTION_ARG_FILENAME, &flags.tid, "Count only these threads", "LIST" },
	{ "comm", 0, 0, G_OPTION_ARG_FILENAME, &flags.comm, "Count only threads with these names",
	  "LIST" },
	{ "cpu", 'C', 0, G_OPTION_ARG_FILENAME, &flags.cpu,
	  "Count only these CPUs, such as 0-3,8; with --raw, the CPU's FAMILY/MODEL/STEPPING",
	  "LIST" },
	{ "time", 0, 0, G_OPTION_ARG_FILENAME, &flags.time,
	  "Count only this span, in perf's seconds", "START,STOP" },
	G_OPTION_ENTRY_NULL,
};

static const GOptionEntry other_entries[] = {
	{ "stats", 0, 0, G_OPTION_ARG_NONE, &flags.stats, "Print the time of each stage", NULL },
	{ "version", 0, 0, G_OPTION_ARG_NONE, &flags.version, "Print our version and libipt's",
	  NULL },
	G_OPTION_ENTRY_NULL,
};

struct job {
	struct ptcov_session *session;
	char **operands;
	char *raw_cpu;
	const char *prefix;
	unsigned int outputs; /* enum ptcov_output */
	double max_loss;
};

static int print_version(void)
{
	struct pt_version libipt = pt_library_version();

	printf("ptcov-perf %s\nlibipt %u.%u.%u\n", ptcov_version(), libipt.major, libipt.minor,
	       libipt.patch);
	return STATUS_DONE;
}

static bool check_flags(struct job *job, GError **error)
{
	if (flags.max_loss && !cli_parse_percent(flags.max_loss, &job->max_loss))
		return fail(error, ERROR_USAGE,
			    "--max-loss: '%s' is not a percentage from 0 to 100", flags.max_loss);
	if (!*job->prefix || !strcmp(job->prefix, "-"))
		return fail(error, ERROR_USAGE,
			    "-o takes the prefix of the files' names; 'export' writes to a pipe");
	if (flags.html && flags.counts_only)
		return fail(error, ERROR_USAGE, "--html needs more than --counts-only gives");
	if (raw_flags.trace && *job->operands)
		return fail(error, ERROR_USAGE, "--raw decodes one trace, and takes no recording");
	if (!raw_flags.trace != !(raw_flags.elf || raw_flags.code || raw_flags.code32))
		return fail(error, ERROR_USAGE, "--raw goes together with --elf or --code");
	return true;
}

static bool is_counts_file(const char *path)
{
	g_autoptr(GBytes) bytes = strcmp(path, "-") != 0 ? file_map(path, NULL) : NULL;

	return bytes && counts_recognise(bytes);
}

static GPtrArray *list_inputs(const struct job *job)
{
	char **lists[] = { job->operands, image_search_flags.binaries, source_flags.scope.objects };
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		for (char **path = lists[i]; path && *path; path++)
			g_ptr_array_add(paths,
					g_strdup(strcmp(*path, "-") != 0 ? *path : "/dev/stdin"));
	raw_list_inputs(paths);
	return paths;
}

static bool spares_inputs(const struct job *job, const char *suffix, GError **error)
{
	g_autoptr(GPtrArray) inputs = list_inputs(job);

	for (size_t i = 0; i < inputs->len; i++)
		if (!output_spares(job->prefix, suffix, inputs->pdata[i], error))
			return false;
	return true;
}

static bool choose_outputs(struct job *job, GError **error)
{
	g_autofree char *counts_path = output_path(job->prefix, ".counts");
	bool maps_own_counts = !flags.counts_only && g_strv_length(job->operands) == 1 &&
			       file_is_same(counts_path, *job->operands) &&
			       is_counts_file(counts_path);

	job->outputs = (maps_own_counts ? 0 : PTCOV_OUTPUT_COUNTS) |
		       (flags.counts_only ? 0 : PTCOV_OUTPUT_LLVM);
	return (maps_own_counts || spares_inputs(job, ".counts", error)) &&
	       (flags.counts_only ||
		(spares_inputs(job, ".covmap", error) && spares_inputs(job, ".profdata", error))) &&
	       output_check(job->prefix, error);
}

static bool operands_exist(const struct job *job, GError **error)
{
	for (char **operand = job->operands; *operand; operand++)
		if (strcmp(*operand, "-") != 0 && !series_exists(*operand) &&
		    access(*operand, F_OK) && errno == ENOENT)
			return fail(
				error, ERROR_NOT_FOUND,
				"%s: %s; record with 'perf record -e intel_pt//u PROGRAM', or see "
				"'ptcov-perf --help'",
				*operand, g_strerror(errno));
	return true;
}

static struct ptcov_session *volatile reading_session;

static void stop_reading(int number G_GNUC_UNUSED)
{
	if (reading_session)
		ptcov_session_stop(reading_session);
}

/* What a pipe held cannot be read again, so the first signal ends it and keeps the counts. */
static void stop_on_signal_if_pipe(struct ptcov_session *session, const char *path)
{
	struct sigaction action = { .sa_handler = stop_reading, .sa_flags = SA_RESETHAND };
	struct stat status;

	if (strcmp(path, "-") != 0 && (stat(path, &status) || !S_ISFIFO(status.st_mode)))
		return;
	reading_session = session;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

static struct ptcov_counts *read_operand(struct ptcov_session *session, const char *operand,
					 struct ptcov_error **error)
{
	GError *cause = NULL;
	const char *path = cli_unbundle(operand, session_store(session), &cause);

	if (api_result(cause, error))
		return NULL;
	if (!is_counts_file(path)) {
		stop_on_signal_if_pipe(session, path);
		return ptcov_decode(session, path, error);
	}
	for (const GOptionEntry *option = trace_entries; option->long_name; option++)
		if (*(char **)option->arg_data)
			warning_emit(
				&session->warnings,
				"%s: --%s does not apply to counts; decode the recording again",
				operand, option->long_name);
	return ptcov_counts_load(path, error);
}

static struct ptcov_counts *read_operands(struct job *job, struct ptcov_error **error)
{
	AUTO(ptcov_counts) sum = read_operand(job->session, *job->operands, error);

	for (char **operand = job->operands + 1; sum && *operand; operand++) {
		AUTO(ptcov_counts) counts = NULL;

		if (job->session->stop) {
			sum->watch |= WATCH_INTERRUPTED;
			break;
		}
		counts = read_operand(job->session, *operand, error);
		if (!counts || ptcov_counts_merge(sum, counts, error))
			return NULL;
	}
	return g_steal_pointer(&sum);
}

static int check_loss(const struct job *job, const struct ptcov_counts *counts)
{
	double lost = ptcov_counts_loss_percent(counts);

	if (!flags.max_loss || lost <= job->max_loss)
		return STATUS_DONE;
	fprintf(stderr, "ptcov-perf: %.3g%% of the trace was lost, and --max-loss allows %g%%\n",
		lost, job->max_loss);
	return STATUS_LOSS;
}

static int run_job(struct job *job)
{
	AUTO(ptcov_coverage) coverage = NULL;
	AUTO(ptcov_counts) counts = NULL;
	AUTO(ptcov_error) error = NULL;
	g_autoptr(GError) cause = NULL;

	if (cli_session_set(job->session, image_search_entries, &error) ||
	    cli_session_set(job->session, source_scope_entries, &error) ||
	    cli_session_set(job->session, engine_entries, &error) ||
	    cli_session_set(job->session, trace_entries, &error))
		return cli_session_fail(error);
	if (!operands_exist(job, &cause) || !choose_outputs(job, &cause))
		return cli_fail(cause);
	cli_session_show_progress(job->session);
	counts = raw_flags.trace ? raw_decode(job->session, job->raw_cpu, &error)
				 : read_operands(job, &error);
	if (!counts ||
	    ptcov_write(job->session, counts, job->prefix, job->outputs, &coverage, &error))
		return cli_session_fail(error);
	if (flags.html && !cli_write_html(flags.html, coverage, counts, &cause))
		return cli_fail(cause);
	return check_loss(job, counts);
}

static int run(const struct command *command, int argc, char **argv)
{
	const GOptionEntry *const groups[] = {
		output_entries, image_search_entries, engine_entries, source_scope_entries,
		trace_entries,	raw_entries,	      other_entries,  NULL,
	};
	g_auto(GStrv) operands = cli_parse(command, argc, argv, groups);
	AUTO(ptcov_session) session = cli_session_new(flags.stats);
	g_autofree char *raw_cpu = raw_flags.trace ? g_steal_pointer(&flags.cpu) : NULL;
	struct job job = { .session = session,
			   .raw_cpu = raw_cpu,
			   .prefix = flags.prefix ?: "ptcov" };
	g_autoptr(GError) error = NULL;
	int status;

	if (flags.version)
		return print_version();
	if (!*operands && !raw_flags.trace)
		list_append(&operands, "perf.data");
	job.operands = operands;
	if (!check_flags(&job, &error))
		return cli_usage_error(command, "%s", error->message);
	status = run_job(&job);
	reading_session = NULL;
	return status;
}

static const struct command main_job = {
	.name = "",
	.operands = "[PERF_DATA|COUNTS|BUNDLE|-]...",
	.summary = "Turn Intel PT recordings (perf.data by default) into coverage for llvm-cov.",
	.example = "perf record -e intel_pt//u ./app && ptcov-perf perf.data",
	.run = run,
};
REGISTER_COMMAND(main_job);
