// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/host.h"

#include <perf/cpumap.h>

#define OR_EMULATE ", or here with 'ptcov-perf record --emulate'"

char *host_find(const char *file, const char *pattern)
{
	g_autofree char *path = g_build_filename(g_getenv("PTCOV_HOST_ROOT") ?: "/", file, NULL);
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
		return NULL;
	return g_match_info_fetch(match, 1);
}

int64_t host_number(const char *file, const char *label, int64_t fallback)
{
	g_autofree char *pattern = g_strconcat("^", label, "\\s*(-?\\d{1,15})\\b", NULL);
	g_autofree char *found = host_find(file, pattern);

	return found ? g_ascii_strtoll(found, NULL, 10) : fallback;
}

static bool cpuinfo_has(const char *pattern)
{
	g_autofree char *found = host_find("proc/cpuinfo", pattern);

	return found;
}

bool host_check_pt(GError **error)
{
	const char *message;

	if (host_number(HOST_PT_DEVICE "type", "", 0))
		return true;
	if (cpuinfo_has("^flags.* (intel_pt)\\b"))
		message = "the CPU has Intel PT, but the kernel offers no intel_pt event; "
			  "use Linux 4.1 or later with CONFIG_PERF_EVENTS, and mount /sys";
	else if (!cpuinfo_has("^vendor_id\\s*: (GenuineIntel)"))
		message = "this CPU is not Intel's, and has no Intel PT; "
			  "record on an Intel machine" OR_EMULATE;
	else if (cpuinfo_has("^flags.* (hypervisor)\\b"))
		message =
			"this virtual machine is not given Intel PT; record on bare metal" OR_EMULATE;
	else
		message = "this CPU has no Intel PT; record on a Broadwell or later" OR_EMULATE;
	return fail(error, ERROR_UNSUPPORTED, "%s", message);
}

unsigned int host_count_cpus(void)
{
	g_autofree char *list = host_find("sys/devices/system/cpu/online", "^([\\d,-]+)");
	struct perf_cpu_map *map = perf_cpu_map__new(list);
	int count = map ? perf_cpu_map__nr(map) : 1;

	perf_cpu_map__put(map);
	return count;
}

uint64_t host_count_threads(const char *pids)
{
	g_auto(GStrv) list = g_strsplit(pids, ",", -1);
	uint64_t count = 0;

	for (char **pid = list; *pid; pid++) {
		g_autofree char *status = g_build_filename("proc", *pid, "status", NULL);

		count += host_number(status, "Threads:", 1);
	}
	return MAX(count, 1);
}
