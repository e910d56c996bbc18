// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "bundle/bundle.h"
#include "info/info.h"

static gboolean all_blocks;

static const GOptionEntry entries[] = {
	{ "all-blocks", 0, 0, G_OPTION_ARG_NONE, &all_blocks, "List every PSB block of a recording",
	  NULL },
	G_OPTION_ENTRY_NULL,
};

static bool run(struct ptcov_session *session, char **paths, GError **error)
{
	struct info_options options = { .warnings = &cli_warnings, .all_blocks = all_blocks };
	g_autoptr(GString) out = g_string_new(NULL);
	AUTO(image_store) store = image_store_new(&session->search, NULL);
	AUTO(bundle_reader) bundles = bundle_reader_new(store);
	const char *path;

	if (g_strv_length(paths) != 1)
		return usage_error(error, "info takes one file");
	options.store = store;
	path = bundle_reader_open(bundles, paths[0], error);
	return path && info_describe(path, &options, out, error) && cli_write(NULL, out, error);
}

static const struct command command = {
	.name = "info",
	.operands = "FILE",
	.summary = "Describe a recording, a counts file or an LLVM profile.",
	.example = "ptcov-perf info perf.data",
	.options = { entries },
	.session_options = OPTIONS_SEARCH,
	.run = run,
};
REGISTER_COMMAND(command);
