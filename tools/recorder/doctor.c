// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/doctor.h"

#include "base/text.h"
#include "recorder/child.h"
#include "recorder/host.h"
#include "recorder/probe.h"

#include <string.h>

#define OLDEST_LLVM 14
#define NEWEST_LLVM_TO_LOOK_FOR 30
#define LLVM_REMEDY "install LLVM " G_STRINGIFY(OLDEST_LLVM) " or later, or use 'ptcov-perf report'"

bool doctor_note(GString *out, enum verdict verdict, const char *subject, const char *format, ...)
{
	static const char *const names[] = { "ok", "warning", "problem" };
	g_autofree char *finding = NULL;
	g_auto(GStrv) parts = NULL;
	va_list arguments;

	va_start(arguments, format);
	finding = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	parts = g_strsplit(finding, "; ", 2);
	text_append_line(out, "%-8s %-11s %s", names[verdict], subject, parts[0] ?: "");
	if (parts[0] && parts[1])
		text_append_line(out, "%-20s %s", "", parts[1]);
	return verdict != VERDICT_PROBLEM;
}

static bool check_cpu(GString *out)
{
	g_autoptr(GError) error = NULL;

	if (!host_check_pt(&error))
		return doctor_note(out, VERDICT_PROBLEM, "Intel PT", "%s", error->message);
	return doctor_note(out, VERDICT_OK, "Intel PT", "present, with %d address filters",
			   (int)host_number(HOST_PT_DEVICE "nr_addr_filters", "", 0));
}

static bool check_perf(GString *out)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *version = probe_perf_version(&error);

	if (!version)
		return doctor_note(out, VERDICT_PROBLEM, "perf", "%s", error->message);
	return doctor_note(out, VERDICT_OK, "perf", "version %s", version);
}

static bool check_recording(GString *out)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *size = NULL;
	struct probe probe;

	if (!probe_run(&probe, &(struct record_request){ 0 }, &error))
		return doctor_note(out, VERDICT_PROBLEM,
				   error->code == ERROR_LIMIT ? "lock limit" : "permission", "%s",
				   error->message);
	doctor_note(out, VERDICT_OK, "permission", "perf has recorded 'true' with intel_pt//u");
	size = g_format_size_full(probe.trace_size, G_FORMAT_SIZE_IEC_UNITS);
	doctor_note(out, probe.advice ? VERDICT_WARNING : VERDICT_OK, "lock limit",
		    "allows %s of trace buffer on each of %u CPUs%s%s", size, host_count_cpus(),
		    probe.advice ? ", which may lose trace; " : "", probe.advice ?: "");
	probe_clear(&probe);
	return true;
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

static void check_llvm_cov(GString *out)
{
	g_autofree char *path = find_llvm_cov();
	g_autofree char *version = path ? child_version(path) : NULL;

	if (!version)
		doctor_note(out, VERDICT_WARNING, "llvm-cov",
			    "not found, or does not run; " LLVM_REMEDY);
	else if (g_ascii_strtoll(version, NULL, 10) < OLDEST_LLVM)
		doctor_note(out, VERDICT_WARNING, "llvm-cov", "version %s, at %s; " LLVM_REMEDY,
			    version, path);
	else
		doctor_note(out, VERDICT_OK, "llvm-cov", "version %s, at %s", version, path);
}

bool doctor_examine(GString *out)
{
	bool has_pt = check_cpu(out), has_perf = check_perf(out);
	bool ready = has_pt && has_perf && check_recording(out);

	check_llvm_cov(out);
	g_string_append(out,
			ready ? "\nReady: ptcov-perf record -- COMMAND\n"
				"To check the counts too, run: ptcov-perf doctor --self-test\n"
			      : "\nRecording will not work here yet. Decoding works anywhere.\n");
	return ready;
}
