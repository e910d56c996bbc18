// SPDX-License-Identifier: GPL-2.0-only
#include "import/import.h"

#include "base/file.h"
#include "base/load.h"
#include "import/lcov.h"
#include "import/llvm.h"
#include "llvm/profile/merge.h"
#include "llvm/profile/read.h"

#include <elf.h>
#include <string.h>

static bool add_tracefile(const struct import *import, const char *path, GBytes *bytes,
			  GError **error)
{
	if (profile_recognise(bytes))
		return fail(error, ERROR_USAGE,
			    "%s: is a profile, which has no lines; name the binary first, "
			    "then its profiles",
			    path);
	return import_tracefile(import, path, bytes, error);
}

static bool add_binary(const struct import *import, char **paths, GBytes *bytes, GError **error)
{
	const struct merge_inputs profiles = {
		.paths = paths + 1,
		.warnings = import->warnings,
	};
	AUTO(profile_sum) sum = NULL;

	if (!paths[1])
		return fail(error, ERROR_USAGE,
			    "%s: is a binary, which has no counts; name its profiles after it",
			    paths[0]);
	sum = profile_sum_files(&profiles, error);
	return sum && import_instrumented(import, paths[0], bytes, sum, error);
}

bool import_files(const struct import *import, char **paths, GError **error)
{
	for (; *paths; paths++) {
		g_autoptr(GBytes) bytes = load_file(*paths, error);

		if (file_has_magic(bytes, ELFMAG))
			return add_binary(import, paths, bytes, error);
		if (!bytes || !add_tracefile(import, *paths, bytes, error))
			return false;
	}
	return true;
}
