// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/describe.h"

#include "base/array.h"
#include "base/text.h"
#include "llvm/profile/read.h"
#include "llvm/profile/summary.h"

#include <inttypes.h>

static void append_name(GString *out, const struct profile_name *name)
{
	g_autofree char *printable = text_printable(name ? name->text : "");

	g_string_append(out, printable);
}

static void append_hex(GString *out, const char *label, const uint8_t *bytes, size_t size)
{
	g_autofree char *hex = text_hex(bytes, size);

	g_string_append_printf(out, "%s%s\n", label, hex);
}

static void show_counters(GString *out, const struct profile *profile,
			  const struct profile_record *record)
{
	size_t first = profile->flags & PROFILE_IR ? 0 : 1;

	if (first)
		g_string_append_printf(out, "    Function count: %" PRIu64 "\n",
				       record->counters[0]);
	g_string_append(out, "    Block counts: [");
	for (size_t i = first; i < record->counter_count; i++)
		g_string_append_printf(out, "%s%" PRIu64, i > first ? ", " : "",
				       record->counters[i]);
	g_string_append(out, "]\n");
}

static void show_values(GString *out, const struct profile *profile, const GArray *values)
{
	const struct profile_value *value = (const struct profile_value *)values->data;

	for (size_t i = 0; i < values->len; i++) {
		bool is_call = value[i].kind == VALUE_CALL_TARGET;

		if (!i || value[i].kind != value[i - 1].kind)
			g_string_append_printf(out, "    %s Results:\n",
					       is_call ? "Indirect Target"
						       : "Memory Intrinsic Size");
		g_string_append_printf(out, "\t[ %2u, ", value[i].site);
		if (is_call)
			append_name(out, names_find(profile->names, value[i].value));
		else
			g_string_append_printf(out, "%4" PRIu64, value[i].value);
		g_string_append_printf(out, ", %10" PRIu64 " ]\n", value[i].count);
	}
}

static void show_record(GString *out, const struct profile *profile,
			const struct profile_record *record)
{
	text_append_line(out, "  %s:", record->name->text);
	g_string_append_printf(out, "    Hash: 0x%016" PRIx64 "\n    Counters: %zu\n", record->hash,
			       record->counter_count);
	show_counters(out, profile, record);
	if (record->bitmap_size)
		append_hex(out, "    MC/DC bitmap: ", record->bitmap, record->bitmap_size);
	if (record->values)
		show_values(out, profile, record->values);
}

static void show_kind(GString *out, const struct profile *profile)
{
	static const char *const formats[] = {
		[PROFILE_INDEXED] = "indexed",
		[PROFILE_RAW_64] = "raw 64-bit",
		[PROFILE_RAW_32] = "raw 32-bit",
		[PROFILE_TEXT] = "text",
	};

	g_string_append_printf(out, "Format: LLVM profile, %s", formats[profile->format]);
	if (profile->format != PROFILE_TEXT)
		g_string_append_printf(out, ", version %u", profile->version);
	g_string_append(out, "\nInstrumentation level: ");
	if (profile->flags & PROFILE_IR)
		g_string_append_printf(out, "IR  entry_first = %d\n",
				       !!(profile->flags & PROFILE_ENTRY_FIRST));
	else
		g_string_append(out, "Front-end\n");
}

static void show_summary(GString *out, const struct profile *profile, bool contextual, bool cutoffs)
{
	struct profile_summary summary;

	profile_summarise(profile, contextual, &summary);
	g_string_append_printf(out,
			       "Total functions: %" PRIu64 "\n"
			       "Maximum function count: %" PRIu64 "\n"
			       "Maximum internal block count: %" PRIu64 "\n"
			       "Total number of blocks: %" PRIu64 "\n"
			       "Total count: %" PRIu64 "\n",
			       summary.functions, summary.max_entry_count,
			       summary.max_internal_count, summary.counters, summary.total);
	if (!cutoffs)
		return;
	g_string_append(out, "Detailed summary:\n");
	for (size_t i = 0; i < SUMMARY_CUTOFFS; i++)
		g_string_append_printf(out,
				       "%" PRIu64 " blocks with count >= %" PRIu64
				       " account for %" PRIu64 ".%04" PRIu64
				       "%% of the total counts.\n",
				       summary.cutoffs[i].counters, summary.cutoffs[i].min_count,
				       summary.cutoffs[i].share / (SUMMARY_SCALE / 100),
				       summary.cutoffs[i].share % (SUMMARY_SCALE / 100));
}

static void show_totals(GString *out, const struct profile *profile, bool cutoffs)
{
	show_summary(out, profile, false, cutoffs);
	if (profile->flags & PROFILE_CONTEXT_SENSITIVE) {
		g_string_append(out, "Context-sensitive part:\n");
		show_summary(out, profile, true, cutoffs);
	}
	if (profile->binary_ids->len)
		g_string_append(out, "Binary IDs:\n");
	FOR_EACH_POINTER(GBytes, id, profile->binary_ids)
		append_hex(out, "", g_bytes_get_data(id, NULL), g_bytes_get_size(id));
}

bool profile_describe(const char *path, GString *out, GError **error)
{
	AUTO(profile) profile = profile_load(path, NULL, error);

	if (!profile)
		return false;
	show_kind(out, profile);
	show_totals(out, profile, false);
	return true;
}

bool profile_show(const char *path, const struct show_options *options, GString *out,
		  GError **error)
{
	AUTO(profile) profile = profile_load(path, NULL, error);
	size_t shown = 0;

	if (!profile)
		return false;
	FOR_EACH_POINTER(const struct profile_record, record, profile->records) {
		if (options->function && !strstr(record->name->text, options->function))
			continue;
		if (!shown++)
			g_string_append(out, "Counters:\n");
		show_record(out, profile, record);
	}
	show_kind(out, profile);
	g_string_append_printf(out, "Functions shown: %zu\n", shown);
	show_totals(out, profile, options->cutoffs);
	return true;
}
