// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "api/prefix.h"
#include "base/file.h"
#include "inputs.h"
#include "loss.h"
#include "raw.h"
#include "report/html.h"

#include <intel-pt.h>
#include <stdio.h>
#include <string.h>

static struct {
	char *prefix, *html;
	gboolean counts_only, version;
} flags;

static const GOptionEntry output_entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.prefix,
	  "Write PREFIX.counts, .covmap and .profdata (ptcov)", "PREFIX" },
	{ "counts-only", 0, 0, G_OPTION_ARG_NONE, &flags.counts_only,
	  "Write only the counts, which need no DWARF", NULL },
	{ "html", 0, 0, G_OPTION_ARG_FILENAME, &flags.html, "Also write a report to browse",
	  "DIR" },
	G_OPTION_ENTRY_NULL,
};

static const GOptionEntry other_entries[] = {
	{ "stats", 0, 0, G_OPTION_ARG_NONE, &cli_prints_stats, "Print the time of each stage",
	  NULL },
	{ "version", 0, 0, G_OPTION_ARG_NONE, &flags.version, "Print our version and libipt's",
	  NULL },
	G_OPTION_ENTRY_NULL,
};

static bool check_flags(const struct ptcov_session *session, const char *prefix, char **operands,
			GError **error)
{
	if (!*prefix || !strcmp(prefix, "-"))
		return usage_error(
			error,
			"-o takes the prefix of the files' names; 'export' writes to a pipe");
	if (flags.counts_only && (flags.html || session->patch))
		return usage_error(error, "%s needs more than --counts-only gives",
				   flags.html ? "--html" : "--patch");
	if (raw_flags.trace && *operands)
		return usage_error(error, "--raw decodes one trace, and takes no recording");
	if (!raw_flags.trace != !(raw_flags.elf || raw_flags.code || raw_flags.code32))
		return usage_error(error, "--raw goes together with --elf or --code");
	return true;
}

/* "ptcov-perf ptcov.counts" maps the counts to source, and leaves them as they are. */
static unsigned int choose_outputs(const char *prefix, char **operands)
{
	g_autofree char *path = output_path(prefix, ".counts");
	g_autoptr(GBytes) bytes = NULL;

	if (flags.counts_only)
		return PTCOV_OUTPUT_COUNTS;
	if (g_strv_length(operands) == 1 && file_is_same(path, *operands))
		bytes = file_map(path, NULL);
	return PTCOV_OUTPUT_LLVM | (bytes && counts_recognise(bytes) ? 0 : PTCOV_OUTPUT_COUNTS);
}

static bool load_raw(struct inputs *inputs, GError **error)
{
	/* With --raw, --cpu names the model of the CPU and selects nothing. */
	g_autofree char *cpu = (char *)g_steal_pointer(&inputs->session->decode.selection.cpus);

	if (inputs_check_outputs(inputs, NULL, error))
		inputs->counts = raw_decode(inputs->session, cpu, error);
	return inputs->counts;
}

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	static char *default_operands[] = { "perf.data", NULL };
	AUTO_INPUTS inputs = { .session = session,
			       .prefix = flags.prefix ?: "ptcov",
			       .expects_recordings = true };
	struct pt_version libipt = pt_library_version();
	AUTO(ptcov_coverage) coverage = NULL;

	if (flags.version) {
		printf("ptcov-perf %s\nlibipt %u.%u.%u\n", ptcov_version(), libipt.major,
		       libipt.minor, libipt.patch);
		return true;
	}
	if (!check_flags(session, inputs.prefix, operands, error))
		return false;
	if (!*operands)
		operands = default_operands;
	inputs.outputs = choose_outputs(inputs.prefix, operands);

	if (raw_flags.trace ? !load_raw(&inputs, error) : !inputs_load(&inputs, operands, error))
		return false;
	if (!session_write(session, inputs.counts, inputs.prefix, inputs.outputs, &coverage,
			   error) ||
	    (flags.html && !report_html(coverage, inputs.counts, flags.html, error)))
		return false;
	loss_check(inputs.counts);
	return true;
}

static const struct command main_job = {
	.name = "",
	.operands = "[PERF_DATA|COUNTS|BUNDLE|-]...",
	.summary = "Turn Intel PT recordings (perf.data by default) into coverage for llvm-cov.",
	.example = "perf record -e intel_pt//u ./app && ptcov-perf perf.data",
	.options = { output_entries, loss_entries, other_entries },
	.rare_options = raw_entries,
	.session_options = OPTIONS_SEARCH | OPTIONS_JOBS | OPTIONS_DECODER | OPTIONS_SCOPE |
			   OPTIONS_PATCH | OPTIONS_TRACE,
	.run = run,
};
REGISTER_COMMAND(main_job);
