// SPDX-License-Identifier: GPL-2.0-only
#include "decode/scan/selection.h"

#include "timeline/timeline.h"

#include <string.h>

#define NANOSECOND_DIGITS 9

/* One end of a range. An empty one leaves *@value alone. */
typedef bool bound_parser(const char *text, uint64_t *value);

static bool parse_id(const char *text, uint64_t *value)
{
	return g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, value, NULL);
}

/* A double would round the nanoseconds of a machine that has been up for months. */
static bool parse_seconds(const char *text, uint64_t *value)
{
	const char *point = strchrnul(text, '.');
	const char *fraction = *point ? point + 1 : "";
	int digits = strlen(fraction);
	g_autofree char *whole = NULL;

	if (!*text)
		return true;
	if (digits > NANOSECOND_DIGITS)
		return false;
	whole = g_strdup_printf("%.*s%s%.*s", (int)(point - text), text, fraction,
				NANOSECOND_DIGITS - digits, "000000000");
	return g_ascii_string_to_unsigned(whole, 10, 0, UINT64_MAX, value, NULL);
}

static const struct list_syntax {
	const char *between_items, *between_bounds;
	bound_parser *parse;
	const char *example;
} id_list = { ",", "-", parse_id, "numbers such as 3,5 or 0-7" },
  time_list = { " ", ",", parse_seconds, "seconds as START,STOP, such as 12.5,13 or 12.5," };

static bool parse_range(const char *text, const struct list_syntax *syntax, struct interval *range)
{
	g_auto(GStrv) bounds = g_strsplit(text, syntax->between_bounds, 2);

	*range = (struct interval){ 0, TIME_END };
	if (!syntax->parse(g_strstrip(bounds[0]), &range->from))
		return false;
	if (!bounds[1] && syntax == &id_list)
		range->to = range->from;
	return (!bounds[1] || syntax->parse(g_strstrip(bounds[1]), &range->to)) &&
	       range->from <= range->to;
}

static bool parse_list(GArray **list, const char *flag, const char *text,
		       const struct list_syntax *syntax, GError **error)
{
	g_auto(GStrv) items = NULL;
	bool valid = true;

	if (!text)
		return true;
	*list = g_array_new(FALSE, FALSE, sizeof(struct interval));
	items = g_strsplit(text, syntax->between_items, -1);
	for (char **item = items; *item; item++) {
		struct interval range;

		if (!*g_strstrip(*item))
			continue;
		valid &= parse_range(*item, syntax, &range);
		g_array_append_val(*list, range);
	}
	return (valid && (*list)->len) ||
	       fail(error, ERROR_USAGE, "%s '%s': give %s", flag, text, syntax->example);
}

bool selection_parse(struct selection *selection, const struct decode_selection *text,
		     GError **error)
{
	*selection = (struct selection){
		.comms = text->comms ? g_strsplit(text->comms, ",", -1) : NULL,
	};
	for (char **comm = selection->comms; comm && *comm; comm++)
		g_strstrip(*comm);
	return parse_list(&selection->pids, "--pid", text->pids, &id_list, error) &&
	       parse_list(&selection->tids, "--tid", text->tids, &id_list, error) &&
	       parse_list(&selection->cpus, "--cpu", text->cpus, &id_list, error) &&
	       parse_list(&selection->times, "--time", text->time, &time_list, error);
}

void selection_clear(struct selection *selection)
{
	g_clear_pointer(&selection->pids, g_array_unref);
	g_clear_pointer(&selection->tids, g_array_unref);
	g_clear_pointer(&selection->cpus, g_array_unref);
	g_clear_pointer(&selection->times, g_array_unref);
	g_clear_pointer(&selection->comms, g_strfreev);
}

bool selection_list_holds(const GArray *list, uint64_t value)
{
	for (size_t i = 0; list && i < list->len; i++) {
		const struct interval *range = &g_array_index(list, struct interval, i);

		if (value >= range->from && value <= range->to)
			return true;
	}
	return !list;
}
