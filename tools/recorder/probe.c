// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/probe.h"

#include "recorder/child.h"
#include "recorder/host.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/*
 * Sizes of the trace buffer, as powers of two. At 100 MB of trace a second, the largest lasts about
 * 600 ms without perf running, and the smallest safe one 40 ms. perf takes nothing below 8 KiB.
 */
#define LARGEST_ORDER 26
#define SAFE_ORDER 22
#define SMALLEST_ORDER 13

#define KIB 1024
#define TRACE_TO_RECORDS 16
#define SMALLEST_RECORD_BUFFER (128 * KIB)
#define SHARE_OF_MEMORY 4

#define GIVE_PERF_CAPABILITIES "give perf cap_perfmon and cap_ipc_lock with setcap"

static uint64_t record_buffer_size(uint64_t trace)
{
	return MIN(trace, MAX(trace / TRACE_TO_RECORDS, SMALLEST_RECORD_BUFFER));
}

static char *mmap_pages_for(int order)
{
	uint64_t trace = 1ULL << order;

	return g_strdup_printf("%" PRIu64 "K,%" PRIu64 "K", record_buffer_size(trace) / KIB,
			       trace / KIB);
}

/* The memory that all buffers lock. Each pair also has a page for control. */
static uint64_t locked_bytes(const struct record_request *request, int order)
{
	uint64_t count = !request->per_thread ? host_count_cpus()
			 : request->pids      ? host_count_threads(request->pids)
					      : 1;

	return count * ((1ULL << order) + record_buffer_size(1ULL << order) + getpagesize());
}

static char *lock_advice(const struct record_request *request)
{
	return g_strdup_printf(
		"raise 'ulimit -l' to %" PRIu64 " (memlock in "
		"/etc/security/limits.conf, or docker's --ulimit), or " GIVE_PERF_CAPABILITIES,
		locked_bytes(request, LARGEST_ORDER) / KIB);
}

/* Returns NULL if perf succeeds, and else what it printed. */
static char *try_perf(const struct record_request *request, const char *mmap_pages)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *sizes = g_strdup(mmap_pages), *printed = NULL;
	struct record_request trial = *request;
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) words = NULL;
	int status;

	trial.mmap_pages = sizes;
	trial.kcore = false;
	trial.switch_output = NULL;
	trial.no_buildid_cache = true;
	g_strv_builder_add_many(builder, "perf", "record", NULL);
	request_add_perf_options(&trial, builder);
	/* Waiting for the thread that collects BPF events would take a second. */
	g_strv_builder_add_many(builder, "--no-buildid", "--no-bpf-event", "-o", "/dev/null", "--",
				"/bin/true", NULL);
	words = g_strv_builder_end(builder);
	if (!g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL,
			  NULL, NULL, &printed, &status, &error))
		return g_strdup(error->message);
	return status ? g_steal_pointer(&printed) : NULL;
}

static bool says(const char *printed, const char *pattern)
{
	return g_regex_match_simple(pattern, printed, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool is_about_buffers(const char *printed)
{
	return printed &&
	       says(printed, "error mapping pages|failed to mmap|Cannot allocate memory");
}

/* The kernel itself answers a call without arguments with EFAULT, or with EACCES if paranoid. */
static bool system_call_is_filtered(void)
{
	return syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0) < 0 &&
	       (errno == EPERM || errno == ENOSYS);
}

/* @events may be a list or a group, whose modifiers add to those of each member. */
static bool traces_kernel(const char *events)
{
	return says(events, "intel_pt/[^/]*/(\\w*|[^{}]*}:\\w*)k") ||
	       !says(events, "intel_pt/[^/]*/(\\w*|[^{}]*}:\\w*)u");
}

static bool explain_denial(const struct record_request *request, GError **error)
{
	int level = host_number("proc/sys/kernel/perf_event_paranoid", "", 2);
	int needed = request_is_system_wide(request)		? 0
		     : traces_kernel(request_pt_event(request)) ? 1
								: 2;

	/* Levels above 2 are Debian's and Ubuntu's, and yield only to CAP_SYS_ADMIN. */
	if (level > needed)
		return fail(error, ERROR_UNSUPPORTED,
			    "perf was denied the event, as perf_event_paranoid is %d; "
			    "run 'sudo sysctl kernel.perf_event_paranoid=%d'%s",
			    level, needed, level <= 2 ? ", or " GIVE_PERF_CAPABILITIES : "");
	return fail(error, ERROR_UNSUPPORTED,
		    "perf was denied the event, though perf_event_paranoid (%d) allows it; %s"
		    "look for a denial by SELinux or AppArmor in the kernel's log",
		    level, request->pids ? "attach only to this user's processes, or " : "");
}

static bool explain_failure(const struct record_request *request, char *printed, GError **error)
{
	g_autofree char *advice = lock_advice(request), *version = NULL;

	version = probe_perf_version(error);
	if (!version)
		return false;
	if (system_call_is_filtered())
		return fail(error, ERROR_UNSUPPORTED,
			    "a seccomp filter denies perf_event_open, as containers do by default; "
			    "start the container with --cap-add PERFMON --cap-add IPC_LOCK");
	if (is_about_buffers(printed))
		return fail(error, ERROR_LIMIT, "the lock limit allows %s; %s",
			    request->mmap_pages ? "no buffers as large as -m asks for"
						: "no trace buffer",
			    advice);
	if (says(printed, "perf_event_paranoid|Permission denied|not permitted|No permission"))
		return explain_denial(request, error);
	/* The first paragraph has the cause, and a page of usage may follow. */
	*(strstr(g_strstrip(printed), "\n\n") ?: strchr(printed, 0)) = 0;
	return fail(error, ERROR_UNSUPPORTED, "perf %s cannot record this: %s", version,
		    *printed ? g_strdelimit(printed, "\n\t", ' ') : "it failed without a message");
}

char *probe_perf_version(GError **error)
{
	char *version = child_version("perf");

	if (!version)
		fail(error, ERROR_NOT_FOUND,
		     "perf is not found, or does not run; install linux-perf (Debian), "
		     "linux-tools-$(uname -r) (Ubuntu) or perf (Fedora)");
	return version;
}

static char *try_order(const struct record_request *request, int order)
{
	g_autofree char *mmap_pages = mmap_pages_for(order);

	return try_perf(request, mmap_pages);
}

/* Tries @order, and bisects if perf cannot map that much. Returns as try_perf(). */
static char *find_order(const struct record_request *request, int *order)
{
	int good = SMALLEST_ORDER - 1, bad = *order + 1;
	g_autofree char *failure = NULL;

	for (int next = *order; next > good; next = (good + bad) / 2) {
		g_free(failure);
		failure = try_order(request, next);
		if (failure && !is_about_buffers(failure))
			return g_steal_pointer(&failure);
		*(failure ? &bad : &good) = next;
	}
	*order = good;
	return good < SMALLEST_ORDER ? g_steal_pointer(&failure) : NULL;
}

bool probe_run(struct probe *probe, const struct record_request *request, GError **error)
{
	uint64_t memory = host_number("proc/meminfo", "MemAvailable:", INT32_MAX) * KIB;
	int affordable = LARGEST_ORDER, order;
	g_autofree char *failure = NULL;

	*probe = (struct probe){ 0 };
	if (request->mmap_pages) {
		failure = try_perf(request, request->mmap_pages);
		probe->mmap_pages = g_strdup(request->mmap_pages);
		return !failure || explain_failure(request, failure, error);
	}
	while (affordable > SMALLEST_ORDER &&
	       locked_bytes(request, affordable) > memory / SHARE_OF_MEMORY)
		affordable--;
	order = affordable;
	failure = find_order(request, &order);
	if (failure)
		return explain_failure(request, failure, error);
	probe->mmap_pages = mmap_pages_for(order);
	probe->trace_size = 1ULL << order;
	if (order < SAFE_ORDER)
		probe->advice =
			order == affordable ? g_strdup("free some memory") : lock_advice(request);
	return true;
}

void probe_clear(struct probe *probe)
{
	g_free(probe->mmap_pages);
	g_free(probe->advice);
}
