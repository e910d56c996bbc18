// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/installed.h"

char *installed_file(const char *name, GError **error)
{
	static const char *const places[] = { ".", "../lib/ptcov-perf" };
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self ?: "");

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *path = g_build_filename(folder, places[i], name, NULL);

		if (g_file_test(path, G_FILE_TEST_EXISTS))
			return g_canonicalize_filename(path, NULL);
	}
	fail(error, ERROR_NOT_FOUND, "%s: not found beside ptcov-perf; install it again", name);
	return NULL;
}
