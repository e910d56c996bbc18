// SPDX-License-Identifier: GPL-2.0-only
#include "api/prefix.h"

#include "base/spare.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *output_path(const char *prefix, const char *suffix)
{
	int length =
		strlen(prefix) - (g_str_has_suffix(prefix, ".profdata") ? strlen(".profdata") : 0);
	bool is_folder = !length || prefix[length - 1] == '/';

	return g_strdup_printf("%.*s%s%s", length, prefix, is_folder ? "ptcov" : "", suffix);
}

bool output_check(const char *prefix, GError **error)
{
	g_autofree char *path = output_path(prefix, ".counts");
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *inside = g_build_filename(folder, ".", NULL);

	return !faccessat(AT_FDCWD, inside, W_OK, AT_EACCESS) ||
	       fail(error, ERROR_IO, "%s: cannot write: %s; choose a writable place with -o", path,
		    g_strerror(errno));
}

const struct prefix_suffix prefix_suffixes[PREFIX_FILES] = {
	{ ".counts", PTCOV_OUTPUT_COUNTS },
	{ ".covmap", PTCOV_OUTPUT_LLVM },
	{ ".profdata", PTCOV_OUTPUT_LLVM },
};

bool outputs_spare(const char *prefix, unsigned int outputs, const char *input, GError **error)
{
	for (size_t i = 0; i < PREFIX_FILES; i++) {
		g_autofree char *path = outputs & prefix_suffixes[i].kind
						? output_path(prefix, prefix_suffixes[i].suffix)
						: NULL;

		if (!spare_input(input, path, error))
			return false;
	}
	return true;
}
