// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/code/filter.h"

#include "emulator/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool locate(struct filter *filter, const char *start, const char *size, GError **error)
{
	AUTO(binary) binary = binary_open(filter->path, filter->path);

	if (!binary)
		return fail(error, ERROR_USAGE, "--filter: %s: not an ELF file; check the path",
			    filter->path);
	if (!strcmp(start, "*"))
		filter->size = g_bytes_get_size(binary->content);
	else if (!parse_quantity(start, &filter->offset) &&
		 !binary_find_symbol(binary, start, &filter->offset, &filter->size))
		return fail(error, ERROR_USAGE, "--filter: %s has no function %s; check the name",
			    filter->path, start);
	if ((*size && !parse_quantity(size, &filter->size)) || !filter->size ||
	    filter->size > UINT64_MAX - filter->offset)
		return fail(error, ERROR_USAGE, "--filter: %s has no valid size; write START/SIZE",
			    start);
	return true;
}

static bool parse_one(struct filter *filter, const char *text, GError **error)
{
	enum {
		KIND = 1,
		START,
		SIZE,
		PATH,
		FIELDS = PATH + 2
	};
	g_auto(GStrv) fields = g_regex_split_simple(
		"^\\s*(filter|tracestop)\\s+([^\\s/@]+)\\s*/?\\s*([^\\s/@]*)\\s*@\\s*(\\S+)\\s*$",
		text, 0, 0);

	if (g_strv_length(fields) != FIELDS)
		return fail(error, ERROR_USAGE,
			    "--filter %s: write 'filter * @ FILE', 'filter FUNCTION @ FILE' or "
			    "'filter OFFSET/SIZE @ FILE', or the same with tracestop",
			    text);
	filter->stops = !strcmp(fields[KIND], "tracestop");
	filter->path = realpath(fields[PATH], NULL);
	if (!filter->path)
		return fail(error, ERROR_USAGE, "--filter: %s: no such file; check the path",
			    fields[PATH]);
	return locate(filter, fields[START], fields[SIZE], error);
}

bool filters_parse(struct filters *filters, const char *text, GError **error)
{
	g_auto(GStrv) list = g_strsplit(text, ",", -1);

	if (g_strv_length(list) > MAX_FILTERS)
		return fail(error, ERROR_USAGE,
			    "--filter: the CPU has %d address ranges; use fewer", MAX_FILTERS);
	for (char **item = list; *item; item++)
		if (!parse_one(&filters->list[filters->count++], *item, error))
			return false;
	return true;
}

void filters_clear(struct filters *filters)
{
	while (filters->count)
		free(filters->list[--filters->count].path);
}

/* As perf spells them for the kernel, which knows tracestop as "stop". */
GString *filters_format(const struct filters *filters)
{
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < filters->count; i++) {
		const struct filter *filter = &filters->list[i];

		g_string_append_printf(text, "%s%s 0x%" PRIx64 "/0x%" PRIx64 "@%s", i ? "," : "",
				       filter->stops ? "stop" : "filter", filter->offset,
				       filter->size, filter->path);
	}
	return text;
}

void filters_place(const struct filters *filters, const struct mapping *mapping,
		   struct filter_ranges *ranges)
{
	for (unsigned int i = 0; i < filters->count; i++) {
		const struct filter *filter = &filters->list[i];
		uint64_t first = MAX(filter->offset, mapping->offset);
		uint64_t end = MIN(filter->offset + filter->size,
				   mapping->offset + (mapping->end - mapping->start));

		if (first >= end || strcmp(filter->path, mapping->path) != 0)
			continue;
		ranges->list[i].start = mapping->start + (first - mapping->offset);
		ranges->list[i].end = mapping->start + (end - mapping->offset);
	}
}

enum filter_verdict filters_judge(const struct filters *filters, const struct filter_ranges *ranges,
				  uint64_t address)
{
	bool restricted = false, wanted = false;

	for (unsigned int i = 0; i < filters->count; i++) {
		bool inside = address >= ranges->list[i].start && address < ranges->list[i].end;

		if (filters->list[i].stops) {
			if (inside)
				return VERDICT_STOP;
		} else {
			restricted = true;
			wanted |= inside;
		}
	}
	return wanted || !restricted ? VERDICT_TRACE : VERDICT_SKIP;
}
