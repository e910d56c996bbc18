// SPDX-License-Identifier: GPL-2.0-only
#include "source_flags.h"

#include "cli.h"

struct image_search image_search_flags;
struct source_options source_flags = { .warnings = &cli_warnings };

const GOptionEntry image_search_entries[] = {
	{ "symfs", 0, 0, G_OPTION_ARG_FILENAME, &image_search_flags.symfs,
	  "Look for a recorded path P at DIR/P", "DIR" },
	{ "binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &image_search_flags.binaries,
	  "Use FILE for the image with its build id", "FILE" },
	{ "search-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &image_search_flags.directories,
	  "Look under DIR for binaries and debug files", "DIR" },
	G_OPTION_ENTRY_NULL,
};

const GOptionEntry source_scope_entries[] = {
	{ "include", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_flags.scope.include,
	  "Report only sources or images that match", "GLOB" },
	{ "exclude", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_flags.scope.exclude,
	  "Leave out sources or images that match", "GLOB" },
	{ "path-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_flags.scope.path_maps,
	  "Sources under OLD are now under NEW", "OLD=NEW" },
	{ "object", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_flags.scope.objects,
	  "Add a binary that never ran, at zero", "FILE" },
	G_OPTION_ENTRY_NULL,
};
