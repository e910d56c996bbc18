// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "llvm/profile/format.h"
#include "llvm/profile/profile.h"

#include <inttypes.h>
#include <string.h>

bool profile_name_fits_text(const char *name)
{
	size_t length = strlen(name);

	return name[strspn(name, G_CSET_DIGITS)] && !strchr("#:", name[0]) &&
	       !(name[0] == '$' && g_ascii_isdigit(name[1])) && !strpbrk(name, "\r\n") &&
	       !g_ascii_isspace(name[0]) && !g_ascii_isspace(name[length - 1]);
}

static void write_flags(GString *out, uint64_t flags)
{
	if (flags & PROFILE_CONTEXT_SENSITIVE)
		g_string_append(out, "# CSIR level Instrumentation Flag\n:csir\n");
	else if (flags & PROFILE_IR)
		g_string_append(out, "# IR level Instrumentation Flag\n:ir\n");
	if (flags & PROFILE_ENTRY_FIRST)
		g_string_append(out,
				"# Always instrument the function entry block\n:entry_first\n");
	if (flags & PROFILE_LOOP_ENTRIES)
		g_string_append(
			out,
			"# Always instrument the loop entry blocks\n:instrument_loop_entries\n");
	if (flags & PROFILE_BYTE_COUNTERS)
		g_string_append(out, "# Instrument block coverage\n:single_byte_coverage\n");
}

static void write_value(GString *out, const struct profile *profile,
			const struct profile_value *value)
{
	if (value->kind == VALUE_CALL_TARGET) {
		const struct profile_name *target = names_find(profile->names, value->value);

		g_string_append(out, target ? target->text : TEXT_UNKNOWN_TARGET);
	} else {
		g_string_append_printf(out, "%" PRIu64, value->value);
	}
	g_string_append_printf(out, ":%" PRIu64 "\n", value->count);
}

static void write_values(GString *out, const struct profile *profile,
			 const struct profile_record *record)
{
	static const char *const kind_names[] = { "IPVK_IndirectCallTarget", "IPVK_MemOPSize" };
	unsigned int kinds = 0;
	size_t next = 0;

	for (uint32_t kind = 0; kind < VALUE_KINDS; kind++)
		kinds += record->site_counts[kind] != 0;
	if (kinds)
		g_string_append_printf(out, "# Num Value Kinds:\n%u\n", kinds);
	for (uint32_t kind = 0; kind < VALUE_KINDS; kind++) {
		if (record->site_counts[kind])
			g_string_append_printf(out, "# ValueKind = %s:\n%u\n# NumValueSites:\n%u\n",
					       kind_names[kind], kind, record->site_counts[kind]);
		for (uint32_t site = 0; site < record->site_counts[kind]; site++) {
			size_t size = profile_record_site_size(record, next, kind, site);

			g_string_append_printf(out, "%zu\n", size);
			for (; size; size--, next++)
				write_value(
					out, profile,
					&g_array_index(record->values, struct profile_value, next));
		}
	}
}

static void write_record(GString *out, const struct profile *profile,
			 const struct profile_record *record)
{
	g_string_append_printf(
		out, "%s\n# Func Hash:\n%" PRIu64 "\n# Num Counters:\n%zu\n# Counter Values:\n",
		record->name->text, record->hash, record->counter_count);
	for (size_t i = 0; i < record->counter_count; i++)
		g_string_append_printf(out, "%" PRIu64 "\n", record->counters[i]);
	if (record->bitmap_size) {
		g_string_append_printf(out, "# Num Bitmap Bytes:\n$%zu\n# Bitmap Byte Values:\n",
				       record->bitmap_size);
		for (size_t i = 0; i < record->bitmap_size; i++)
			g_string_append_printf(out, "0x%x\n", record->bitmap[i]);
		g_string_append_c(out, '\n');
	}
	write_values(out, profile, record);
	g_string_append_c(out, '\n');
}

GString *profile_write_text(const struct profile *profile)
{
	GString *out = g_string_new(NULL);

	write_flags(out, profile->flags);
	FOR_EACH_POINTER(const struct profile_record, record, profile->records)
		write_record(out, profile, record);
	return out;
}
