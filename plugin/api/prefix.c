// SPDX-License-Identifier: GPL-2.0-only
#include "api/prefix.h"

#include "base/output.h"

char *output_path(const char *prefix, const char *suffix)
{
	int length =
		strlen(prefix) - (g_str_has_suffix(prefix, ".profdata") ? strlen(".profdata") : 0);
	bool is_folder = !length || prefix[length - 1] == '/';

	return g_strdup_printf("%.*s%s%s", length, prefix, is_folder ? "ptcov" : "", suffix);
}

const struct prefix_suffix prefix_suffixes[PREFIX_FILES] = {
	{ ".counts", PTCOV_OUTPUT_COUNTS },
	{ ".covmap", PTCOV_OUTPUT_LLVM },
	{ ".profdata", PTCOV_OUTPUT_LLVM },
};

bool prefix_check(const char *prefix, unsigned int outputs, const char *input, GError **error)
{
	for (size_t i = 0; i < PREFIX_FILES; i++) {
		g_autofree char *path = output_path(prefix, prefix_suffixes[i].suffix);

		if ((outputs & prefix_suffixes[i].kind) &&
		    !(input ? output_must_differ(path, input, error) : output_check(path, error)))
			return false;
	}
	return true;
}
