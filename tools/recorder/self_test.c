// SPDX-License-Identifier: GPL-2.0-only
#include "counts/describe.h"
#include "counts/gaps.h"
#include "decode/decode.h"
#include "recorder/child.h"
#include "recorder/doctor.h"
#include "recorder/host.h"
#include "recorder/installed.h"

#include "base/array.h"
#include "base/text.h"

#include <intel-pt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PROGRAM "ptcov-self-test"

static void describe_machine(GString *out)
{
	static const struct {
		const char *name, *file, *pattern;
	} facts[] = {
		{ "kernel", "proc/sys/kernel/osrelease", "^(.+)" },
		{ "CPU", "proc/cpuinfo", "^model name\\s*: (.+)" },
		{ "family", "proc/cpuinfo", "^cpu family\\s*: (.+)" },
		{ "model", "proc/cpuinfo", "^model\\s*: (.+)" },
		{ "stepping", "proc/cpuinfo", "^stepping\\s*: (.+)" },
		{ "microcode", "proc/cpuinfo", "^microcode\\s*: (.+)" },
		{ "online CPUs", "sys/devices/system/cpu/online", "^(.+)" },
		{ "paranoid", "proc/sys/kernel/perf_event_paranoid", "^(.+)" },
		{ "lock limit", "proc/self/limits", "^Max locked memory\\s+(\\w+)" },
		{ "MTC periods", HOST_PT_DEVICE "caps/mtc_periods", "^(.+)" },
		{ "PSB periods", HOST_PT_DEVICE "caps/psb_periods", "^(.+)" },
	};
	g_autofree char *perf = child_version("perf");
	struct pt_version libipt = pt_library_version();

	g_string_append_printf(out, "%-12s %s, with libipt %u.%u.%u\n%-12s %s\n", "ptcov-perf",
			       PTCOV_VERSION, libipt.major, libipt.minor, libipt.patch, "perf",
			       perf ?: "none");
	for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
		g_autofree char *value = host_find(facts[i].file, facts[i].pattern);

		if (value)
			g_string_append_printf(out, "%-12s %s\n", facts[i].name, value);
	}
	g_string_append_c(out, '\n');
}

/* Appends another part's message, line by line, under the last finding. */
static void quote(const char *text, void *out)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (char **line = lines; *line; line++)
		if (**line)
			text_append_line(out, "%-20s %s", "", *line);
}

/* Runs "record" as a user would. Returns what the program printed, or NULL. */
static char *record(const char *recording, bool emulate, char **settings, GString *out)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *printed = NULL, *messages = NULL;
	g_autoptr(GError) error = NULL;
	g_autofree char *program = installed_file(PROGRAM, &error);
	g_auto(GStrv) words = NULL;
	int status;

	g_strv_builder_add_many(builder, "/proc/self/exe", "record", "-o", recording,
				emulate ? "--emulate" : NULL, NULL);
	for (; settings && *settings; settings++)
		g_strv_builder_add_many(builder, "--set", *settings, NULL);
	g_strv_builder_add_many(builder, "--", program, NULL);
	words = g_strv_builder_end(builder);
	if (program &&
	    g_spawn_sync(NULL, words, NULL, 0, NULL, NULL, &printed, &messages, &status, &error))
		g_spawn_check_wait_status(status, &error);
	if (error)
		doctor_note(out, VERDICT_PROBLEM, "recording", "%s",
			    messages ? "failed" : error->message);
	else
		doctor_note(out, VERDICT_OK, "recording", "made by %s",
			    emulate ? "the emulator" : "perf");
	quote(messages ?: "", out);
	return error ? NULL : g_steal_pointer(&printed);
}

static struct ptcov_counts *decode(const char *recording, enum decode_engine engine, GString *out)
{
	const struct warning_sink warnings = { quote, out };
	const struct decode_options options = { .engine = engine, .warnings = &warnings };
	AUTO(image_store) store = image_store_new(&(struct image_search){ 0 }, &warnings);
	g_autoptr(GError) error = NULL;
	struct ptcov_counts *counts = decode_recording(recording, store, &options, &error);

	if (!counts)
		doctor_note(out, VERDICT_PROBLEM, "decoding", "%s", error->message);
	return counts;
}

static bool check_loss(const struct ptcov_counts *counts, GString *out)
{
	g_autoptr(GString) loss = g_string_new(NULL);
	bool whole = !counts_have_gaps(counts);

	doctor_note(out, whole ? VERDICT_OK : VERDICT_PROBLEM, "trace",
		    whole ? "is whole" : "has gaps");
	counts_describe_loss(counts, loss);
	quote(whole ? "" : loss->str, out);
	return whole;
}

static bool check_engines(const struct ptcov_counts *fast, const struct ptcov_counts *libipt,
			  GString *out)
{
	g_autoptr(GString) first = counts_serialize(fast, NULL),
			   second = counts_serialize(libipt, NULL);
	bool equal = g_string_equal(first, second);

	return doctor_note(out, equal ? VERDICT_OK : VERDICT_PROBLEM, "decoders",
			   "fast and libipt %s", equal ? "agree" : "differ");
}

static uint64_t count_at(const struct ptcov_counts *counts, const char *file, uint64_t address)
{
	const struct address_range range = { address, address + 1 };

	FOR_EACH_POINTER(const struct counts_image, image, counts->images) {
		g_autoptr(GArray) found = counts_instructions_in(image, NULL, &range, 1);

		if (found->len && !strcmp(basename(image->path), file))
			return g_array_index(found, struct instruction_count, 0).count;
	}
	return 0;
}

/* The program prints a line for each function: subject, file, ELF address and number of calls. */
static bool check_counts(const struct ptcov_counts *counts, const char *expectations, GString *out)
{
	g_auto(GStrv) lines = g_strsplit(expectations, "\n", -1);
	bool right = true, any = false;

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, "\t", -1);
		uint64_t expected, found;

		if (g_strv_length(fields) != 4)
			continue;
		any = true;
		found = count_at(counts, fields[1], g_ascii_strtoull(fields[2], NULL, 16));
		expected = g_ascii_strtoull(fields[3], NULL, 10);
		right &= doctor_note(out, found == expected ? VERDICT_OK : VERDICT_PROBLEM,
				     fields[0], "%" PRIu64 " calls counted, %" PRIu64 " made",
				     found, expected);
	}
	return any ? right : doctor_note(out, VERDICT_PROBLEM, "program", "did not run to its end");
}

static bool record_and_check(const char *recording, bool emulate, char **settings, GString *out)
{
	g_autofree char *expectations = record(recording, emulate, settings, out);
	AUTO(ptcov_counts) fast = expectations ? decode(recording, ENGINE_FAST, out) : NULL;
	AUTO(ptcov_counts) libipt = fast ? decode(recording, ENGINE_LIBIPT, out) : NULL;
	bool passed;

	if (!libipt)
		return false;
	passed = check_loss(fast, out);
	passed &= check_engines(fast, libipt, out);
	return check_counts(fast, expectations, out) && passed;
}

bool doctor_self_test(bool emulate, char **settings, GString *out)
{
	g_autoptr(GError) no_pt = NULL, error = NULL;
	g_autofree char *folder = g_dir_make_tmp("ptcov-self-test-XXXXXX", &error);
	g_autofree char *recording = g_build_filename(folder ?: "", "perf.data", NULL);
	bool passed;

	describe_machine(out);
	if (!folder)
		return doctor_note(out, VERDICT_PROBLEM, "recording", "%s; set TMPDIR",
				   error->message);
	if (!emulate && !host_check_pt(&no_pt))
		doctor_note(out, VERDICT_WARNING, "Intel PT", "%s", no_pt->message);
	emulate |= no_pt != NULL;
	passed = record_and_check(recording, emulate, settings, out);
	if (passed)
		unlink(recording);
	if (!rmdir(folder))
		g_clear_pointer(&recording, g_free);

	if (!passed)
		g_string_append(out, "\nThe self-test failed.\n");
	else if (emulate)
		g_string_append(out, "\nThe self-test passed on the emulator, which proves nothing "
				     "about Intel PT on this machine.\n");
	else
		g_string_append(out, "\nThe self-test passed on this machine's Intel PT.\n");
	if (recording)
		g_string_append_printf(out,
				       "For a bug report, send this text and the result of: "
				       "ptcov-perf bundle -o self-test.tar.zst %s\n",
				       recording);
	return passed;
}
