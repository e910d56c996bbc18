// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "base/file.h"
#include "base/text.h"
#include "help.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_message(const char *kind, const char *message)
{
	g_autofree char *printable = text_printable(message);

	fprintf(stderr, "ptcov-perf: %s%s\n", kind, printable);
}

static void print_warning(const char *message, void *context G_GNUC_UNUSED)
{
	print_message("warning: ", message);
}

const struct warning_sink cli_warnings = { .emit = print_warning };

int cli_exit_with(enum exit_status status, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	print_message("", message);
	return status;
}

int cli_fail(const GError *error)
{
	print_message("", error->message);
	return g_error_matches(error, PTCOV_ERROR, ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

int cli_point_to_help(const struct command *command, int status)
{
	fprintf(stderr, "See 'ptcov-perf %s%s--help'.\n", command->name, *command->name ? " " : "");
	return status;
}

static int compare_commands(const void *a, const void *b)
{
	return strcmp((*(const struct command *const *)a)->name,
		      (*(const struct command *const *)b)->name);
}

GPtrArray *cli_commands(void)
{
	extern const struct command *const __start_ptcov_commands[];
	extern const struct command *const __stop_ptcov_commands[];
	GPtrArray *commands = g_ptr_array_new();

	for (const struct command *const *c = __start_ptcov_commands; c < __stop_ptcov_commands;
	     c++)
		g_ptr_array_add(commands, (void *)*c);
	g_ptr_array_sort(commands, compare_commands);
	return commands;
}

/* The number of insertions, deletions, changes and swaps of neighbours that turn @a into @b. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strlen(a) + 1, columns = strlen(b) + 1;
	g_autofree size_t *table = g_new(size_t, rows * columns);

	for (size_t i = 0; i < rows; i++) {
		for (size_t j = 0; j < columns; j++) {
			size_t *cell = &table[i * columns + j];

			*cell = i + j;
			if (!i || !j)
				continue;
			*cell = MIN(*(cell - 1), *(cell - columns)) + 1;
			*cell = MIN(*cell, *(cell - columns - 1) + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				*cell = MIN(*cell, *(cell - 2 * columns - 2) + 1);
		}
	}
	return table[rows * columns - 1];
}

const char *cli_nearest(const char *word, const char *const *names)
{
	size_t length = strlen(word), too_far = length / 3 + 2;
	const char *nearest = NULL;

	for (; *names; names++) {
		bool shortened = length > 2 && g_str_has_prefix(*names, word);
		size_t distance = shortened ? 1 : edit_distance(word, *names);

		if (distance < too_far && distance < length) {
			too_far = distance;
			nearest = *names;
		}
	}
	return nearest;
}

static int reject_option(const struct command *command, const GArray *options, const GError *error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *given = strstr(error->message, " -");
	g_autofree char *word = NULL;
	const char *nearest;

	if (!g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION) || !given)
		return cli_usage_error(command, "%s", error->message);
	given++;
	word = g_strndup(given, strcspn(given, "="));
	g_ptr_array_add(names, "help");
	for (size_t i = 0; i < options->len; i++)
		g_ptr_array_add(names, (void *)g_array_index(options, GOptionEntry, i).long_name);
	g_ptr_array_add(names, NULL);
	nearest = cli_nearest(word + strspn(word, "-"), (const char *const *)names->pdata);
	if (!nearest)
		return cli_usage_error(command, "unknown option %s", word);
	return cli_usage_error(command, "unknown option %s; did you mean --%s?", word, nearest);
}

/* GLib would convert text from the locale's character set, and fail on what is not in it. */
static GOptionEntry taking_bytes(GOptionEntry option)
{
	if (option.arg == G_OPTION_ARG_STRING)
		option.arg = G_OPTION_ARG_FILENAME;
	else if (option.arg == G_OPTION_ARG_STRING_ARRAY)
		option.arg = G_OPTION_ARG_FILENAME_ARRAY;
	else if (option.arg == G_OPTION_ARG_CALLBACK)
		option.flags |= G_OPTION_FLAG_FILENAME;
	return option;
}

/* Returns a new array of the options that help shows. */
static GArray *add_options(GOptionContext *context, const GOptionEntry *const *groups)
{
	GArray *shown = g_array_new(FALSE, FALSE, sizeof(GOptionEntry));

	for (; *groups; groups++) {
		for (const GOptionEntry *option = *groups; option->long_name; option++) {
			const GOptionEntry entries[] = { taking_bytes(*option),
							 G_OPTION_ENTRY_NULL };

			g_option_context_add_main_entries(context, entries, NULL);
			if (!(option->flags & G_OPTION_FLAG_HIDDEN))
				g_array_append_vals(shown, option, 1);
		}
	}
	return shown;
}

/* The option that @word names. @value gets what is joined to the name, or NULL. */
static const GOptionEntry *find_option(const GOptionEntry *const *groups, const char *word,
				       const char **value)
{
	bool is_long = g_str_has_prefix(word, "--");
	size_t length = is_long ? strcspn(word, "=") : strlen("-x");

	if (word[0] != '-' || !word[1])
		return NULL;
	*value = word[length] ? word + length + (word[length] == '=') : NULL;
	for (; *groups; groups++)
		for (const GOptionEntry *option = *groups; option->long_name; option++)
			if (is_long ? strlen(option->long_name) == length - 2 &&
					      g_str_has_prefix(word + 2, option->long_name)
				    : word[1] == option->short_name)
				return option;
	return NULL;
}

static bool takes_path(const GOptionEntry *option)
{
	return !g_strcmp0(option->arg_description, "FILE") ||
	       !g_strcmp0(option->arg_description, "DIR");
}

/* Does what GLib does not: it knows no -j1, and takes --flag=false for --flag. */
static bool spell_out(char **words, const GOptionEntry *const *groups, GError **error)
{
	for (char **word = words + 1; *word && strcmp(*word, "--") != 0; word++) {
		const char *value = NULL;
		const GOptionEntry *option = find_option(groups, *word, &value);

		if (!option || option->arg == G_OPTION_ARG_NONE) {
			if (option && strchr(*word, '='))
				return fail(error, ERROR_USAGE,
					    "--%s takes no value; give it or leave it out",
					    option->long_name);
			continue;
		}
		if (takes_path(option) && !g_strcmp0(value ?: word[1], ""))
			return fail(error, ERROR_USAGE, "--%s: the path is empty",
				    option->long_name);
		if (value) {
			char *spelled = g_strdup_printf("--%s=%s", option->long_name, value);

			g_free(*word);
			*word = spelled;
		} else if (word[1]) {
			word++;
		}
	}
	return true;
}

/* Takes @text. */
static int print_help(GString *text)
{
	g_autoptr(GString) owned = text;
	g_autoptr(GError) error = NULL;

	return cli_write(NULL, owned, &error) ? STATUS_DONE : cli_fail(error);
}

char **cli_parse(const struct command *command, char **argv, const GOptionEntry *const *groups)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GArray) options = add_options(context, groups);
	g_auto(GStrv) words = g_strdupv(argv);
	gboolean help = FALSE, help_all = FALSE, table = FALSE;
	g_autoptr(GError) error = NULL;
	char **operands = NULL;
	const GOptionEntry common[] = {
		{ "help", 'h', 0, G_OPTION_ARG_NONE, &help, NULL, NULL },
		{ "help-all", 0, 0, G_OPTION_ARG_NONE, &help_all, NULL, NULL },
		{ "help-table", 0, 0, G_OPTION_ARG_NONE, &table, NULL, NULL },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_add_main_entries(context, common, NULL);
	g_option_context_set_help_enabled(context, FALSE);
	if (!spell_out(words, groups, &error) ||
	    !g_option_context_parse_strv(context, &words, &error))
		exit(reject_option(command, options, error));
	if (help || help_all || table) {
		g_strfreev(operands);
		exit(print_help(table ? help_table(command, options)
				      : help_text(command, options, help_all)));
	}
	return operands ?: g_new0(char *, 1);
}

bool cli_parse_percent(const char *option, const char *text, double *percent, GError **error)
{
	char *end;

	*percent = g_ascii_strtod(text, &end);
	return (end != text && !end[*end == '%'] && *percent >= 0 && *percent <= 100) ||
	       fail(error, ERROR_USAGE, "%s: '%s' is not a percentage from 0 to 100", option, text);
}

bool cli_flush(GError **error)
{
	return (!ferror(stdout) && !fflush(stdout)) ||
	       fail(error, ERROR_IO, "standard output: %s; %s", g_strerror(errno),
		    errno == EPIPE ? "its reader stopped early, so the output is incomplete"
				   : "redirect it to a writable place with room");
}

bool cli_write(const char *path, const GString *content, GError **error)
{
	if (path && strcmp(path, "-") != 0)
		return file_replace(path, content, error);
	fwrite(content->str, 1, content->len, stdout);
	return cli_flush(error);
}
