// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/tracepoint.h"

#include <glib.h>
#include <traceevent/event-parse.h>

#define FORMAT_MAX 65536

struct sched_switch {
	struct tep_handle *parser;
	struct tep_format_field *next_pid;
};

static bool take_text(struct cursor *data, struct cursor *text)
{
	uint64_t size;

	return cursor_u64(data, &size) && cursor_take(data, size, text);
}

/* Passes a counted list of formats, and stores the one of sched_switch if it is among them. */
static bool scan_formats(struct cursor *data, struct cursor *wanted)
{
	static const char name[] = "name: sched_switch\n";
	struct cursor text;
	uint32_t count;

	if (!cursor_u32(data, &count))
		return false;
	while (count--) {
		if (!take_text(data, &text))
			return false;
		if (text.size >= strlen(name) && !memcmp(text.data, name, strlen(name)))
			*wanted = text;
	}
	return true;
}

static bool find_format(struct cursor data, struct cursor *format)
{
	struct cursor unused;
	uint32_t systems;

	/* Magic and version; byte order, word size and page size; two headers; ftrace's events. */
	if (!cursor_string(&data) || !cursor_skip(&data, 6) || !cursor_string(&data) ||
	    !take_text(&data, &unused) || !cursor_string(&data) || !take_text(&data, &unused) ||
	    !scan_formats(&data, &unused) || !cursor_u32(&data, &systems))
		return false;
	while (systems-- && !format->size)
		if (!cursor_string(&data) || !scan_formats(&data, format))
			return false;
	return format->size && format->size <= FORMAT_MAX;
}

/*
 * libtraceevent trusts its input, so it gets the one field that matters, spelled out again, and
 * none of the C expressions in "print fmt".
 */
static char *reduce_format(struct cursor format)
{
	g_autofree char *text = g_strndup((const char *)format.data, format.size);
	g_autoptr(GRegex) regex = g_regex_new(
		"\\A(name: sched_switch\nID: \\d{1,9}\nformat:\n)(?s:.*?)"
		"\tfield:\\w{1,16}( next_pid;\toffset:\\d{1,4};\tsize:4;\tsigned:[01];\n)",
		G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(regex, text, 0, &match))
		return NULL;
	return g_match_info_expand_references(
		match, "\\1\tfield:int\\2\n\tfield:int\\2\nprint fmt: \"\"\n", NULL);
}

struct sched_switch *sched_switch_new(struct cursor tracing_data)
{
	g_autofree char *text = NULL;
	struct sched_switch *format;
	struct cursor whole = { 0 };
	struct tep_event *event;

	if (!find_format(tracing_data, &whole))
		return NULL;
	text = reduce_format(whole);
	if (!text)
		return NULL;
	format = g_new0(struct sched_switch, 1);
	format->parser = tep_alloc();
	if (format->parser &&
	    !tep_parse_format(format->parser, &event, text, strlen(text), "sched"))
		format->next_pid = tep_find_field(event, "next_pid");
	if (!format->next_pid)
		g_clear_pointer(&format, sched_switch_free);
	return format;
}

void sched_switch_free(struct sched_switch *format)
{
	tep_free(format->parser);
	g_free(format);
}

uint64_t sched_switch_id(const struct sched_switch *format)
{
	return format->next_pid->event->id;
}

bool sched_switch_next(const struct sched_switch *format, struct cursor raw, int32_t *tid)
{
	struct tep_format_field *field = format->next_pid;
	unsigned long long value;

	/* libtraceevent takes no length. */
	if (!cursor_skip(&raw, field->offset + field->size) ||
	    tep_read_number_field(field, raw.data, &value))
		return false;
	*tid = value;
	return true;
}
