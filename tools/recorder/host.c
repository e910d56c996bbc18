// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/host.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <perf/cpumap.h>

#define MIB (KIB * KIB)
#define PMU "sys/bus/event_source/devices/intel_pt/"

/* The kernel's defaults. */
#define DEFAULT_PARANOID 2
#define DEFAULT_MLOCK_KB 516

/* At 100 MB of trace a second, these last about 600 ms and 40 ms without perf running. */
#define LARGEST_TRACE_BUFFER (64 * MIB)
#define SAFE_TRACE_BUFFER (4 * MIB)
#define SMALLEST_TRACE_BUFFER (8 * KIB) /* that perf takes */
#define LARGEST_BLOCK (4 * MIB)		/* that the kernel allocates in one piece */
#define TRACE_TO_RECORDS 16
#define SMALLEST_RECORD_BUFFER (128 * KIB)
#define SHARE_OF_MEMORY 4

static char *read_text(const char *name)
{
	g_autofree char *path = g_build_filename(g_getenv("PTCOV_HOST_ROOT") ?: "/", name, NULL);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* The first group of @pattern in a file, or NULL. */
static char *find(const char *name, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autofree char *text = read_text(name);
	g_autoptr(GMatchInfo) match = NULL;

	return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool contains(const char *name, const char *pattern)
{
	g_autofree char *found = find(name, pattern);

	return found;
}

static int64_t number_after(const char *name, const char *label, int64_t fallback)
{
	g_autofree char *pattern = g_strconcat("^", label, "\\s*(-?\\d{1,15})\\b", NULL);
	g_autofree char *found = find(name, pattern);

	return found ? g_ascii_strtoll(found, NULL, 10) : fallback;
}

static unsigned int count_cpus(void)
{
	g_autofree char *list = find("sys/devices/system/cpu/online", "^([\\d,-]+)");
	struct perf_cpu_map *map = perf_cpu_map__new(list);
	int count = perf_cpu_map__nr(map);

	perf_cpu_map__put(map);
	return count;
}

/* perf's checks go by the first user namespace, where the whole range of ids is mapped. */
static uint64_t capabilities(void)
{
	g_autofree char *bits = find("proc/self/status", "^CapEff:\\s*(\\w+)");

	if (!bits ||
	    number_after("proc/self/uid_map", "\\s*\\d+\\s+\\d+", UINT32_MAX) != UINT32_MAX)
		return 0;
	return g_ascii_strtoull(bits, NULL, 16);
}

void host_probe(struct host *host)
{
	uint64_t allowed = capabilities();

	*host = (struct host){
		.is_intel = contains("proc/cpuinfo", "^vendor_id\\s*: (GenuineIntel)"),
		.is_virtual = contains("proc/cpuinfo", "^flags.* (hypervisor)\\b"),
		.cpu_has_pt = contains("proc/cpuinfo", "^flags.* (intel_pt)\\b"),
		.has_pmu = number_after(PMU "type", "", 0),
		.scatters = number_after(PMU "caps/topa_multiple_entries", "", 1),
		.address_ranges = number_after(PMU "nr_addr_filters", "", 0),
		.cpus = count_cpus(),
		.paranoid =
			number_after("proc/sys/kernel/perf_event_paranoid", "", DEFAULT_PARANOID),
		.memory = number_after("proc/meminfo", "MemAvailable:", INT32_MAX) * KIB,
		.free_lock_per_cpu =
			number_after("proc/sys/kernel/perf_event_mlock_kb", "", DEFAULT_MLOCK_KB) *
			KIB,
		.lock_limit = number_after("proc/self/limits", "Max locked memory", -1),
	};
	/* Debian's level 3 yields to CAP_SYS_ADMIN alone. */
	host->may_monitor = allowed >> CAP_SYS_ADMIN & 1 ||
			    (allowed >> CAP_PERFMON & 1 && host->paranoid <= DEFAULT_PARANOID);
	if (allowed >> CAP_IPC_LOCK & 1 || host->paranoid < 0)
		host->lock_limit = HOST_UNLIMITED;
}

const struct obstacle *host_pt_obstacle(const struct host *host)
{
	static const struct obstacle not_intel = {
		"this CPU is not Intel's, and has no Intel PT",
		"record on an Intel machine, or here with 'ptcov-perf record --emulate'",
	}, hidden = {
		"this virtual machine is not given Intel PT",
		"record on bare metal, or here with 'ptcov-perf record --emulate'",
	}, too_old = {
		"this CPU has no Intel PT",
		"record on a Broadwell or later, or here with 'ptcov-perf record --emulate'",
	}, no_driver = {
		"the CPU has Intel PT, but the kernel offers no intel_pt event",
		"use Linux 4.1 or later with CONFIG_PERF_EVENTS, and mount /sys",
	};

	if (host->has_pmu)
		return NULL;
	if (host->cpu_has_pt)
		return &no_driver;
	if (!host->is_intel)
		return &not_intel;
	return host->is_virtual ? &hidden : &too_old;
}

const struct obstacle *host_permission_obstacle(const struct host *host, bool whole_cpus,
						bool kernel)
{
	static const struct obstacle by_highest_level[] = {
		{ "perf_event_paranoid keeps this user from tracing whole CPUs",
		  "run 'sudo sysctl kernel.perf_event_paranoid=0', or drop -a, -C and -G" },
		{ "perf_event_paranoid keeps this user from tracing the kernel",
		  "run 'sudo sysctl kernel.perf_event_paranoid=1', or use -e intel_pt//u" },
		{ "perf_event_paranoid keeps this user from using perf",
		  "run 'sudo sysctl kernel.perf_event_paranoid=2'" },
	};
	int highest = whole_cpus ? 0 : kernel ? 1 : 2;

	return host->may_monitor || host->paranoid <= highest ? NULL : &by_highest_level[highest];
}

uint64_t host_count_threads(const char *pids)
{
	g_auto(GStrv) list = g_strsplit(pids, ",", -1);
	uint64_t count = 0;

	for (char **pid = list; *pid; pid++) {
		g_autofree char *status = g_build_filename("proc", *pid, "status", NULL);

		count += number_after(status, "Threads:", 1);
	}
	return MAX(count, 1);
}

static struct buffer_plan plan_for(uint64_t count, uint64_t trace)
{
	return (struct buffer_plan){
		.count = count,
		.records = MIN(trace, MAX(trace / TRACE_TO_RECORDS, SMALLEST_RECORD_BUFFER)),
		.trace = trace,
	};
}

/* What @plan locks beyond the free allowance. Each pair also has a page for control. */
static uint64_t locked_bytes(const struct host *host, struct buffer_plan plan)
{
	uint64_t total = plan.count * (plan.records + plan.trace + HOST_PAGE);
	uint64_t allowance = host->cpus * (host->free_lock_per_cpu / HOST_PAGE * HOST_PAGE);

	return total - MIN(total, allowance);
}

bool host_allows(const struct host *host, struct buffer_plan plan)
{
	return locked_bytes(host, plan) <= host->lock_limit;
}

struct buffer_plan host_plan_buffers(const struct host *host, uint64_t count, bool overwritten)
{
	uint64_t limit = MIN(host->lock_limit, host->memory / SHARE_OF_MEMORY);
	uint64_t trace = overwritten && !host->scatters ? LARGEST_BLOCK : LARGEST_TRACE_BUFFER;

	while (trace > SMALLEST_TRACE_BUFFER && locked_bytes(host, plan_for(count, trace)) > limit)
		trace /= 2;
	return plan_for(count, trace);
}

char *host_buffer_advice(const struct host *host, struct buffer_plan plan)
{
	if (plan.trace >= SAFE_TRACE_BUFFER)
		return NULL;
	if (host_allows(host, plan_for(plan.count, SAFE_TRACE_BUFFER)))
		return g_strdup("free some memory");
	return g_strdup_printf(
		"raise 'ulimit -l' to %" PRIu64 " (memlock in /etc/security/limits.conf)",
		locked_bytes(host, plan_for(plan.count, LARGEST_TRACE_BUFFER)) / KIB);
}
