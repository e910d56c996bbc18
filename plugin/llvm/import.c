// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/import.h"

#include "base/spare.h"
#include "llvm/describe.h"

#include <elf.h>
#include <string.h>

const char *import_function_name(const char *name)
{
	const char *colon = strrchr(name, ':');
	size_t length = colon ? colon - name : 0;

	/* Not the colons of a demangled C++ name or of an Objective-C selector. */
	if (!length || !colon[1] || colon[-1] == ':' || !memchr(name, '.', length) ||
	    strpbrk(colon, "])>"))
		return name;
	return colon + 1;
}

static bool import_tracefiles(const struct import *import, char **paths, const char *output,
			      GError **error)
{
	for (; *paths; paths++) {
		g_autoptr(GBytes) bytes =
			spare_input(*paths, output, error) ? file_map(*paths, error) : NULL;

		if (!bytes)
			return false;
		if (profile_recognise(bytes))
			return fail(error, ERROR_USAGE,
				    "%s: is a profile, which has no lines; name the binary first, "
				    "then its profiles",
				    *paths);
		if (!import_tracefile(import, *paths, bytes, error))
			return false;
	}
	return true;
}

bool import_files(const struct import *import, char **paths, const char *output, GError **error)
{
	const struct merge_inputs profiles = {
		.paths = paths + 1,
		.output = output,
		.warnings = import->warnings,
	};
	g_autoptr(GBytes) bytes = NULL;
	AUTO(profile_sum) sum = NULL;

	if (!spare_input(paths[0], output, error) || !(bytes = file_map(paths[0], error)))
		return false;
	if (g_bytes_get_size(bytes) < SELFMAG ||
	    memcmp(g_bytes_get_data(bytes, NULL), ELFMAG, SELFMAG) != 0)
		return import_tracefiles(import, paths, output, error);
	if (!paths[1])
		return fail(error, ERROR_USAGE,
			    "%s: is a binary, which has no counts; name its profiles after it",
			    paths[0]);
	sum = profile_sum_files(&profiles, error);
	return sum && import_instrumented(import, paths[0], bytes, sum, error);
}
