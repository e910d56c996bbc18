// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/qemu/locate.h"

#include "emulator/qemu/api.h"
#include "recorder/child.h"

#include <string.h>

/* Returns 0 for a qemu that is too old, or that was built without plugins. */
static int api_version_of(const char *path)
{
	static const struct {
		const char *release;
		enum qemu_api api;
	} firsts[] = {
		{ "11.1", QEMU_API_NO_IDS },
		{ "9.1", QEMU_API_COPIED_CODE },
		{ "9.0", QEMU_API_NO_INLINE_ADD },
		{ "7.2", QEMU_API_FIRST },
	};
	g_autofree char *help = child_output((const char *[]){ path, "-h", NULL });
	g_autofree char *version = child_version(path);

	if (!help || !version || !strstr(help, "\n-plugin "))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++)
		if (strverscmp(version, firsts[i].release) >= 0)
			return firsts[i].api;
	return 0;
}

bool qemu_locate(struct qemu *qemu, GError **error)
{
	g_autofree char *system = g_find_program_in_path("qemu-x86_64");
	g_autofree char *cached =
		g_build_filename(g_get_user_cache_dir(), "ptcov-perf/qemu/qemu-x86_64", NULL);
	const char *const candidates[] = { system, cached };

	for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
		qemu->api_version = candidates[i] ? api_version_of(candidates[i]) : 0;
		if (qemu->api_version) {
			qemu->folder = g_path_get_dirname(candidates[i]);
			return true;
		}
	}
	if (!system)
		return fail(error, ERROR_NOT_FOUND, "qemu-x86_64: not found; install qemu-user");
	return fail(error, ERROR_UNSUPPORTED,
		    "%s: loads no plugins, or is older than 7.2; run scripts/build-qemu in "
		    "ptcov-perf's source tree",
		    system);
}
