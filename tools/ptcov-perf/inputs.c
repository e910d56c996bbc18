// SPDX-License-Identifier: GPL-2.0-only
#include "inputs.h"

#include "api/prefix.h"
#include "base/array.h"
#include "base/load.h"
#include "counts/label_filter.h"
#include "perfdata/switch_output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void guard_all(char *const *paths)
{
	for (; paths && *paths; paths++)
		output_guard_add(load_path(*paths));
}

bool inputs_check_outputs(const struct inputs *inputs, char *const *operands, GError **error)
{
	guard_all(operands);
	guard_all(inputs->session->search.binaries);
	guard_all(inputs->session->source.scope.objects);
	if (inputs->outputs)
		return prefix_check(inputs->prefix, inputs->outputs, NULL, error);
	return !inputs->output || !strcmp(inputs->output, "-") ||
	       output_check(inputs->output, error);
}

/* Worth knowing before the first of many operands has been decoded. */
static bool operands_exist(const struct inputs *inputs, char *const *operands, GError **error)
{
	for (; *operands; operands++)
		if (strcmp(*operands, "-") != 0 && access(*operands, F_OK) && errno == ENOENT &&
		    !switch_output_exists(*operands))
			return fail(error, ERROR_NOT_FOUND, "%s: %s; %s", *operands,
				    g_strerror(ENOENT),
				    inputs->expects_recordings
					    ? "record with 'perf record -e intel_pt//u PROGRAM', "
					      "or see 'ptcov-perf --help'"
					    : "name a recording, or the counts that "
					      "'ptcov-perf perf.data' writes");
	return true;
}

static bool is_pipe(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode));
}

static struct ptcov_session *volatile reading_session;

static void stop_reading(int number G_GNUC_UNUSED)
{
	if (reading_session)
		ptcov_session_stop(reading_session);
}

/* What a pipe held cannot be read again, so the first signal ends it and keeps the counts. */
static void stop_on_signal(struct ptcov_session *session)
{
	struct sigaction action = { .sa_handler = stop_reading, .sa_flags = SA_RESETHAND };

	reading_session = session;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

static struct ptcov_counts *read_operand(struct inputs *inputs, const char *operand, GError **error)
{
	struct ptcov_session *session = inputs->session;
	const char *path;

	inputs->bundles = inputs->bundles ?: bundle_reader_new(session_store(session));
	path = bundle_reader_open(inputs->bundles, operand, error);
	if (!path)
		return NULL;
	inputs->last_path = path;
	if (is_pipe(path))
		stop_on_signal(session);
	return session_read(session, path, error);
}

static bool add_operand(struct inputs *inputs, const char *operand, GError **error)
{
	AUTO(ptcov_counts) counts = read_operand(inputs, operand, error);

	if (!counts)
		return false;
	if (!inputs->counts)
		inputs->counts = g_steal_pointer(&counts);
	else if (!counts_merge(inputs->counts, counts, error))
		g_prefix_error(error, "%s: ", operand);
	return !*error;
}

bool inputs_load(struct inputs *inputs, char *const *operands, GError **error)
{
	static char *const default_operands[] = { "ptcov.counts", NULL };

	if (!*operands)
		operands = default_operands;
	if (!operands_exist(inputs, operands, error) ||
	    !inputs_check_outputs(inputs, operands, error))
		return false;
	for (; *operands; operands++) {
		if (inputs->counts && inputs->session->stop) {
			inputs->counts->watch |= WATCH_INTERRUPTED;
			break;
		}
		if (!add_operand(inputs, *operands, error))
			return false;
	}
	FOR_EACH_POINTER(const struct counts_image, image, inputs->counts->images)
		output_guard_add(image->path);
	return !inputs->labels || counts_keep_labels(inputs->counts, inputs->labels, error);
}

bool inputs_map(struct inputs *inputs, char *const *operands, GError **error)
{
	if (!inputs_load(inputs, operands, error))
		return false;
	inputs->view = session_view(inputs->session, inputs->counts, error);
	return inputs->view;
}

void inputs_clear(struct inputs *inputs)
{
	view_free(inputs->view);
	reading_session = NULL;
	ptcov_counts_free(inputs->counts);
	bundle_reader_free(inputs->bundles);
}
