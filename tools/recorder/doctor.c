// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/doctor.h"

#include "base/text.h"
#include "recorder/child.h"
#include "recorder/host.h"

#include <string.h>

#define OLDEST_LLVM 14
#define NEWEST_LLVM_TO_LOOK_FOR 30

enum verdict {
	GOOD,
	DOUBTFUL,
	BAD
};

struct report {
	GString *out;
	bool has_problem;
};

static G_GNUC_PRINTF(5, 6) void note(struct report *report, const char *subject,
				     enum verdict verdict, const char *remedy, const char *format,
				     ...)
{
	static const char *const labels[] = { "ok", "warning", "problem" };
	g_autofree char *finding = NULL, *printable = NULL;
	va_list arguments;

	va_start(arguments, format);
	finding = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	printable = text_printable(finding);
	g_string_append_printf(report->out, "%-8s %-11s %s\n", labels[verdict], subject, printable);
	if (verdict != GOOD)
		g_string_append_printf(report->out, "%-20s %s\n", "", remedy);
	report->has_problem |= verdict == BAD;
}

static void check_cpu(struct report *report, const struct host *host)
{
	const struct obstacle *obstacle = host_pt_obstacle(host);

	if (obstacle)
		note(report, "Intel PT", BAD, obstacle->remedy, "%s", obstacle->cause);
	else
		note(report, "Intel PT", GOOD, NULL, "present, with %u address filters",
		     host->address_ranges);
}

static void check_permission(struct report *report, const struct host *host)
{
	const struct obstacle *obstacle = host_permission_obstacle(host, false, false);

	if (obstacle)
		note(report, "permission", BAD, obstacle->remedy, "%s (it is %d)", obstacle->cause,
		     host->paranoid);
	else
		note(report, "permission", GOOD, NULL, "perf_event_paranoid is %d%s",
		     host->paranoid, host->may_monitor ? ", and this user is privileged" : "");
}

static void check_lock_limit(struct report *report, const struct host *host)
{
	struct buffer_plan plan = host_plan_buffers(host, host->cpus, false);
	g_autofree char *advice = host_buffer_advice(host, plan);
	g_autofree char *size = g_format_size_full(plan.trace, G_FORMAT_SIZE_IEC_UNITS);

	if (!host_allows(host, plan))
		note(report, "lock limit", BAD, advice, "allows no trace buffer");
	else
		note(report, "lock limit", advice ? DOUBTFUL : GOOD, advice,
		     "allows %s of trace buffer on each of %u CPUs%s", size, host->cpus,
		     advice ? ", which may lose trace" : "");
}

static void check_perf(struct report *report)
{
	g_autofree char *version = child_version("perf");

	if (version)
		note(report, "perf", GOOD, NULL, "version %s", version);
	else
		note(report, "perf", BAD, PERF_REMEDY, "not found, or does not run");
}

/* Distributions often install it under a versioned name only. */
static char *find_llvm_cov(void)
{
	char *path = g_find_program_in_path("llvm-cov");

	for (int major = NEWEST_LLVM_TO_LOOK_FOR; !path && major >= OLDEST_LLVM; major--) {
		g_autofree char *name = g_strdup_printf("llvm-cov-%d", major);

		path = g_find_program_in_path(name);
	}
	return path;
}

static void check_llvm_cov(struct report *report)
{
	static const char remedy[] = "install LLVM " G_STRINGIFY(
		OLDEST_LLVM) " or later "
			     "(Debian: llvm), or use 'ptcov-perf report'";
	g_autofree char *path = find_llvm_cov();
	g_autofree char *version = path ? child_version(path) : NULL;

	if (!version)
		note(report, "llvm-cov", DOUBTFUL, remedy, "not found, or does not run");
	else
		note(report, "llvm-cov",
		     g_ascii_strtoll(version, NULL, 10) < OLDEST_LLVM ? DOUBTFUL : GOOD, remedy,
		     "version %s, at %s", version, path);
}

bool doctor_examine(GString *out)
{
	struct report report = { .out = out };
	struct host host;

	host_probe(&host);
	check_cpu(&report, &host);
	check_permission(&report, &host);
	check_lock_limit(&report, &host);
	check_perf(&report);
	check_llvm_cov(&report);
	g_string_append(out,
			report.has_problem
				? "\nRecording will not work here yet. Decoding works anywhere.\n"
				: "\nReady: ptcov-perf record -- COMMAND\n");
	return !report.has_problem;
}
