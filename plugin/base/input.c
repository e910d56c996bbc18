// SPDX-License-Identifier: GPL-2.0-only
#include "base/input.h"

#include "base/text.h"

#include <errno.h>

#define LINE_SIZE_MAX (16U << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct input input_of(const char *path, GBytes *bytes, const char *remedy, GError **error)
{
	struct input input = { .path = path, .remedy = remedy, .error = error };

	input.cursor.data = g_bytes_get_data(bytes, &input.cursor.size) ?: "";
	return input;
}

bool input_fail(const struct input *input, const char *format, ...)
{
	g_autofree char *line = input->line ? g_strdup_printf("line %zu, ", input->line) : NULL;
	g_autofree char *cause = NULL;
	va_list arguments;

	va_start(arguments, format);
	cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return fail(input->error, ERROR_MALFORMED, "%s: %soffset 0x%zx: %s; %s", input->path,
		    line ?: "", input->item, cause, input->remedy);
}

static bool fail_short(const struct input *input, const char *what)
{
	return input_fail(input, "the data ends inside %s", what);
}

bool input_read(struct input *input, void *out, size_t size, const char *what)
{
	input->item = input->cursor.offset;
	return cursor_read(&input->cursor, out, size) || fail_short(input, what);
}

bool input_u32(struct input *input, uint32_t *value, const char *what)
{
	return input_read(input, value, sizeof(*value), what);
}

bool input_u64(struct input *input, uint64_t *value, const char *what)
{
	return input_read(input, value, sizeof(*value), what);
}

bool input_uleb(struct input *input, uint64_t *value, const char *what)
{
	input->item = input->cursor.offset;
	return cursor_uleb(&input->cursor, value) || fail_short(input, what);
}

bool input_take(struct input *input, uint64_t count, size_t size, struct input *part,
		const char *what)
{
	input->item = input->cursor.offset;
	*part = *input;
	if (count > input_left(input) / size)
		return fail_short(input, what);
	input->cursor.offset += count * size;
	part->cursor.size = input->cursor.offset;
	return true;
}

bool input_skip(struct input *input, uint64_t size, const char *what)
{
	struct input skipped;

	return input_take(input, size, 1, &skipped, what);
}

bool input_skip_padding(struct input *input, uint64_t size, const char *what)
{
	return input_skip(input, -size % 8, what);
}

bool input_check_lines(const struct input *input)
{
	const char *start = (const char *)input_here(input), *limit = start + input_left(input);

	for (const char *end; limit - start > LINE_SIZE_MAX; start = end + 1) {
		end = memrchr(start, '\n', LINE_SIZE_MAX) ?: memrchr(start, '\r', LINE_SIZE_MAX);
		if (!end)
			return fail(
				input->error, ERROR_LIMIT,
				"%s: a line is over 16 MiB long; check that it is the right file",
				input->path);
	}
	return true;
}

bool input_line(struct input *input, GString *line)
{
	input->item = input->cursor.offset;
	for (struct text_line next; text_next_line(&input->cursor, &next);
	     input->item = input->cursor.offset) {
		const char *start = next.bytes, *end = start + next.length;

		input->line++;
		if (end - start >= 3 && !memcmp(start, BYTE_ORDER_MARK, 3))
			start += 3;
		while (start < end && g_ascii_isspace(*start))
			start++;
		while (start < end && g_ascii_isspace(end[-1]))
			end--;
		if (start < end && *start != '#') {
			g_string_append_len(g_string_truncate(line, 0), start, end - start);
			/* A NUL would hide the rest of the line from the parser. */
			for (size_t i = 0; i < line->len; i++)
				line->str[i] = line->str[i] ?: '?';
			return true;
		}
	}
	return false;
}

bool parse_u64(const char *text, unsigned int base, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = g_ascii_strtoull(text, &end, base);
	return g_ascii_isdigit(*text) && !*end && !errno;
}
