// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/text_read.h"

#include "llvm/profile/fields.h"
#include "llvm/profile/format.h"

#define RECOGNITION_WINDOW (64 << 10)

struct text {
	struct input *input;
	struct profile *profile;
	GString *line; /* the one that is next to be parsed */
	bool has_line;
};

static const struct flag {
	const char *name;
	uint64_t set, clear;
} flags[] = {
	{ ":fe", 0, 0 },
	{ ":ir", PROFILE_IR, 0 },
	{ ":csir", PROFILE_IR | PROFILE_CONTEXT_SENSITIVE, 0 },
	{ ":entry_first", PROFILE_ENTRY_FIRST, 0 },
	{ ":not_entry_first", 0, PROFILE_ENTRY_FIRST },
	{ ":instrument_loop_entries", PROFILE_LOOP_ENTRIES, 0 },
	{ ":single_byte_coverage", PROFILE_BYTE_COUNTERS, 0 },
	{ ":temporal_prof_traces", PROFILE_TEMPORAL, 0 },
};

static const struct flag *find_flag(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
		if (!g_ascii_strcasecmp(name, flags[i].name))
			return &flags[i];
	return NULL;
}

bool looks_like_text(struct input input)
{
	g_autoptr(GString) line = g_string_new(NULL);
	uint64_t hash;

	input.cursor.size = MIN(input.cursor.size, RECOGNITION_WINDOW);
	if (memchr(input_here(&input), 0, input_left(&input)) || !input_line(&input, line))
		return false;
	return find_flag(line->str) || (input_line(&input, line) && parse_u64(line->str, 0, &hash));
}

static void advance(struct text *text)
{
	text->has_line = input_line(text->input, text->line);
}

static bool fail_expecting(const struct text *text, const char *what)
{
	if (!text->has_line)
		return input_fail(text->input, "the file ends before %s", what);
	return input_fail(text->input, "expected %s, not '%.60s'", what, text->line->str);
}

static bool take_number(struct text *text, unsigned int base, uint64_t lowest, uint64_t highest,
			uint64_t *value, const char *what)
{
	if (!text->has_line || !parse_u64(text->line->str, base, value) || *value < lowest ||
	    *value > highest)
		return fail_expecting(text, what);
	advance(text);
	return true;
}

static bool read_flags(struct text *text)
{
	for (; text->has_line && text->line->str[0] == ':'; advance(text)) {
		const struct flag *flag = find_flag(text->line->str);

		if (!flag)
			return fail_expecting(text, "a known flag");
		if (flag->set & PROFILE_TEMPORAL)
			return refuse_feature(text->input, FEATURE_TEMPORAL);
		text->profile->flags = (text->profile->flags | flag->set) & ~flag->clear;
	}
	return true;
}

static bool read_value(struct text *text, struct profile_value *value)
{
	char *target = text->line->str, *colon = text->has_line ? strrchr(target, ':') : NULL;

	if (!colon || colon == target || !parse_u64(colon + 1, 10, &value->count))
		return fail_expecting(text, "VALUE:COUNT");
	*colon = '\0';
	if (value->kind != VALUE_CALL_TARGET)
		return take_number(text, 10, 0, UINT64_MAX, &value->value, "a size");
	value->value = strcmp(target, TEXT_UNKNOWN_TARGET) != 0
			       ? names_add(text->profile->names, target, colon - target)->hash
			       : 0;
	advance(text);
	return true;
}

static bool read_sites(struct text *text, struct profile_record *record, uint32_t kind)
{
	uint64_t sites, size;

	if (!take_number(text, 10, 0, UINT32_MAX, &sites, "the number of value sites"))
		return false;
	record->site_counts[kind] = sites;
	for (uint32_t site = 0; site < sites; site++) {
		if (!take_number(text, 10, 0, UINT32_MAX, &size, "the number of values"))
			return false;
		for (; size; size--) {
			struct profile_value value = { .kind = kind, .site = site };

			if (!read_value(text, &value))
				return false;
			profile_record_add_value(record, &value);
		}
	}
	return true;
}

static bool read_text_values(struct text *text, struct profile_record *record)
{
	uint64_t kinds, kind, lowest = 0;

	/* Only a number opens a value profile; any other line is the next name. */
	if (!text->has_line || !parse_u64(text->line->str, 10, &kinds))
		return true;
	if (!take_number(text, 10, 1, VALUE_VTABLE + 1, &kinds,
			 "a function's name or the number of value kinds"))
		return false;
	for (; kinds; kinds--, lowest = kind + 1) {
		if (!take_number(text, 10, lowest, VALUE_VTABLE, &kind, "the next value kind"))
			return false;
		if (kind == VALUE_VTABLE)
			return refuse_feature(text->input, FEATURE_VTABLES);
		if (!read_sites(text, record, kind))
			return false;
	}
	return true;
}

static bool read_numbers(struct text *text, uint64_t count, unsigned int base, uint64_t highest,
			 GArray *numbers, const char *what)
{
	for (uint64_t number; count; count--) {
		if (!take_number(text, base, 0, highest, &number, what))
			return false;
		g_array_append_val(numbers, number);
	}
	return true;
}

static bool read_bitmap(struct text *text, GArray *bytes)
{
	uint64_t size;

	if (!text->has_line || text->line->str[0] != '$' ||
	    !parse_u64(text->line->str + 1, 0, &size))
		return true;
	advance(text);
	return read_numbers(text, size, 0, UINT8_MAX, bytes, "a byte of the bitmap");
}

static bool read_record(struct text *text)
{
	const struct profile_name *name =
		names_add(text->profile->names, text->line->str, text->line->len);
	g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct profile_record *record;
	uint64_t hash, count;

	advance(text);
	if (!take_number(text, 0, 0, UINT64_MAX, &hash, "a function's hash") ||
	    !take_number(text, 10, 1, UINT32_MAX, &count, "the number of counters") ||
	    !read_numbers(text, count, 10, UINT64_MAX, numbers, "a counter") ||
	    !read_bitmap(text, numbers))
		return false;
	record = profile_add(text->profile, name, hash, count, numbers->len - count);
	memcpy(record->counters, numbers->data, count * sizeof(uint64_t));
	for (size_t i = 0; i < record->bitmap_size; i++)
		record->bitmap[i] = g_array_index(numbers, uint64_t, count + i);
	return read_text_values(text, record);
}

bool read_text(struct input *input, struct profile *profile)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct text text = { .input = input, .profile = profile, .line = line };

	profile->format = PROFILE_TEXT;
	profile->version = 0;
	advance(&text);
	if (!read_flags(&text))
		return false;
	while (text.has_line)
		if (!read_record(&text))
			return false;
	return true;
}
