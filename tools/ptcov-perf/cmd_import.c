// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "import/import.h"

static char *output, *label, *directory;

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
	  "Write the counts to FILE (default: imported.counts)", "FILE" },
	{ "label", 0, 0, G_OPTION_ARG_FILENAME, &label, "Name this run", "NAME" },
	{ "base-directory", 0, 0, G_OPTION_ARG_FILENAME, &directory,
	  "Relative source paths start from DIR", "DIR" },
	G_OPTION_ENTRY_NULL,
};

static bool run(struct ptcov_session *session G_GNUC_UNUSED, char **paths, GError **error)
{
	g_autofree char *base = directory ? g_canonicalize_filename(directory, NULL) : NULL;
	const char *target = output ?: "imported.counts";
	AUTO(ptcov_counts) counts = counts_new();
	const struct import import = { counts, label, base, &cli_warnings };
	g_autoptr(GString) bytes = NULL;

	if (!*paths)
		return usage_error(error, "name a binary and its profile, or a tracefile");
	if (!import_files(&import, paths, error))
		return false;
	bytes = counts_serialize(counts, error);
	return bytes && cli_write(target, bytes, error);
}

static const struct command command = {
	.name = "import",
	.operands = "BINARY PROFILE... | TRACEFILE...",
	.summary = "Turn clang, rustc or lcov coverage into a counts file.",
	.example = "ptcov-perf import -o unit.counts ./unit-tests default.profraw",
	.options = { entries },
	.run = run,
};
REGISTER_COMMAND(command);
