// SPDX-License-Identifier: GPL-2.0-only
#include "arguments.h"

#include "base/array.h"
#include "spelling.h"

#include <stdio.h>

struct parser {
	GOptionContext *context;
	GArray *entries; /* a GOptionEntry for each option of the command, in any group */
};

static void add_entry(struct parser *parser, GOptionGroup *group, GOptionEntry entry)
{
	/* Unless told that a value is a file name, GLib fails on bytes outside the locale's. */
	if (entry.arg == G_OPTION_ARG_STRING)
		entry.arg = G_OPTION_ARG_FILENAME;
	else if (entry.arg == G_OPTION_ARG_STRING_ARRAY)
		entry.arg = G_OPTION_ARG_FILENAME_ARRAY;
	else if (entry.arg == G_OPTION_ARG_CALLBACK)
		entry.flags |= G_OPTION_FLAG_FILENAME;
	g_option_group_add_entries(group, (GOptionEntry[]){ entry, G_OPTION_ENTRY_NULL });
	g_array_append_val(parser->entries, entry);
}

static gboolean set_in_session(const char *option, const char *value, void *session, GError **error)
{
	return session_set(session, option + strspn(option, "-"), value, error);
}

static void add_session_options(struct parser *parser, GOptionGroup *group, unsigned int members)
{
	for (const struct session_option *option = session_options; option->name; option++)
		if (option->group & members)
			add_entry(parser, group,
				  (GOptionEntry){ option->name, option->short_name, 0,
						  G_OPTION_ARG_CALLBACK, set_in_session,
						  option->help, option->argument });
}

static void add_entries(struct parser *parser, GOptionGroup *group, const GOptionEntry *entries)
{
	for (; entries && entries->long_name; entries++)
		add_entry(parser, group, *entries);
}

static GOptionGroup *add_group(struct parser *parser, const char *heading, void *session)
{
	GOptionGroup *group = g_option_group_new(heading, heading, "", session, NULL);

	g_option_context_add_group(parser->context, group);
	return group;
}

/* Without @all, it knows only the options that --help shows. */
static struct parser parser_new(const struct command *command, void *session, bool all)
{
	struct parser parser = { g_option_context_new(NULL),
				 g_array_new(FALSE, FALSE, sizeof(GOptionEntry)) };
	GOptionGroup *first = add_group(&parser, "Options:", session);
	unsigned int groups = command->session_options;

	g_option_context_set_help_enabled(parser.context, FALSE);
	for (size_t i = 0; i < G_N_ELEMENTS(command->options); i++)
		add_entries(&parser, first, command->options[i]);
	add_session_options(&parser, first, groups & (OPTIONS_PATCH | OPTIONS_JOBS));
	if (!all)
		return parser;
	add_session_options(&parser, add_group(&parser, "Finding binaries:", session),
			    groups & OPTIONS_SEARCH);
	add_session_options(&parser, add_group(&parser, "Choosing sources:", session),
			    groups & OPTIONS_SCOPE);
	add_session_options(&parser, add_group(&parser, "Decoding:", session),
			    groups & (OPTIONS_TRACE | OPTIONS_DECODER));
	add_entries(&parser, add_group(&parser, "Other options:", session), command->rare_options);
	return parser;
}

static void parser_clear(struct parser *parser)
{
	g_option_context_free(parser->context);
	g_array_unref(parser->entries);
}

#define AUTO_PARSER __attribute__((cleanup(parser_clear))) struct parser

/* The option that @word begins with, or NULL. @value gets what is joined to its name, or NULL. */
static const GOptionEntry *find_entry(const GArray *entries, const char *word,
				      bool one_dash_is_long, const char **value)
{
	size_t dashes = strspn(word, "-"), length = strcspn(word, "=");
	g_autofree char *name = g_strndup(word + dashes, length - dashes);
	const GOptionEntry *found = NULL;

	FOR_EACH(const GOptionEntry, entry, entries) {
		if (dashes == 2 || (dashes == 1 && one_dash_is_long)) {
			if (!strcmp(entry->long_name, name)) {
				*value = word[length] ? word + length + 1 : NULL;
				return entry;
			}
		}
		if (dashes == 1 && word[1] && word[1] == entry->short_name) {
			*value = word[2] ? word + 2 + (word[2] == '=') : NULL;
			found = entry;
		}
	}
	return found;
}

static bool is_one_of(const char *value, const char *digit, const char *word)
{
	return !strcmp(value, digit) || !g_ascii_strcasecmp(value, word);
}

static bool takes_path(const GOptionEntry *entry)
{
	return !g_strcmp0(entry->arg_description, "FILE") ||
	       !g_strcmp0(entry->arg_description, "DIR");
}

/*
 * Copies @argv to @words, with each value as --name=value. GOption does not know -j4 or LLVM's
 * -sparse, and would silently take --flag=false for --flag.
 */
static bool respell(const struct command *command, const GArray *entries, char **argv,
		    GStrvBuilder *words, GError **error)
{
	bool llvm = command->has_llvm_spelling;

	g_strv_builder_add(words, *argv++);
	for (; *argv && strcmp(*argv, "--") != 0; argv++) {
		const char *value = NULL;
		const GOptionEntry *entry = find_entry(entries, *argv, llvm, &value);
		g_autofree char *word = NULL;

		if (entry && entry->arg != G_OPTION_ARG_NONE) {
			value = value ?: *++argv;
			if (!value)
				return usage_error(error, "--%s needs a value", entry->long_name);
			if (!*value && takes_path(entry))
				return usage_error(error, "--%s: the path is empty",
						   entry->long_name);
			word = g_strdup_printf("--%s=%s", entry->long_name, value);
		} else if (entry && llvm && (!value || is_one_of(value, "1", "true"))) {
			word = g_strconcat("--", entry->long_name, NULL);
		} else if (entry && llvm && is_one_of(value, "0", "false")) {
			continue;
		} else if (entry && strchr(*argv, '=')) {
			return usage_error(error, "--%s takes no value; give it or leave it out",
					   entry->long_name);
		}
		g_strv_builder_add(words, word ?: *argv);
	}
	g_strv_builder_addv(words, (const char **)argv);
	return true;
}

/* Rewords GOption's *@error for an unknown option, to suggest the nearest one. */
static void explain_error(const GArray *entries, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *given = strstr((*error)->message, " -");
	bool is_unknown = g_error_matches(*error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION);
	g_autofree char *word = NULL;
	const char *nearest;

	/* An option may name a file, such as a patch, that cannot be read. That is no misuse. */
	if ((*error)->domain == G_OPTION_ERROR || g_error_matches(*error, PTCOV_ERROR, ERROR_USAGE))
		blame_usage(error);
	if (!is_unknown || !given)
		return;

	word = g_strndup(given + 1, strcspn(given + 1, "="));
	g_ptr_array_add(names, "help");
	FOR_EACH(const GOptionEntry, entry, entries)
		if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
			g_ptr_array_add(names, (void *)entry->long_name);
	nearest = spelling_nearest(word + strspn(word, "-"), names);
	g_clear_error(error);
	g_set_error(error, CLI_USAGE_ERROR, 0,
		    nearest ? "unknown option %s; did you mean --%s?" : "unknown option %s", word,
		    nearest);
}

/* A new array of the commands under @command, as all are under the main job. */
static GPtrArray *subcommands(const struct command *command)
{
	g_autofree char *prefix = g_strconcat(command->name, *command->name ? " " : "", NULL);
	GPtrArray *commands = cli_commands();

	for (size_t i = commands->len; i--;) {
		const struct command *other = commands->pdata[i];

		if (other == command || !g_str_has_prefix(other->name, prefix))
			g_ptr_array_remove_index(commands, i);
	}
	return commands;
}

static void print_help(const struct command *command, bool all, size_t option_count)
{
	AUTO_PARSER shown = parser_new(command, NULL, all);
	g_autofree char *text = g_option_context_get_help(shown.context, FALSE, NULL);
	g_autoptr(GPtrArray) commands = subcommands(command);
	size_t listed = 0;

	printf("Usage: ptcov-perf %s%s[OPTION...] %s\n%s\n", command->name,
	       *command->name ? " " : "", command->operands, command->summary);
	/* Skip GLib's own usage paragraph, which knows nothing of commands. */
	if (shown.entries->len)
		printf("%s\n", g_strchomp(strstr(text, "\n\n") + 1));
	if (shown.entries->len < option_count)
		puts("  --help-all shows the other options too.");
	if (commands->len)
		fputs("\nCommands, each with its own --help:", stdout);
	FOR_EACH_POINTER(const struct command, other, commands) {
		if (all || *command->name)
			printf("\n  %-13s  %s", other->name, other->summary);
		else if (!strchr(other->name, ' '))
			printf("%s %s", listed++ % 7 ? "" : "\n ", other->name);
	}
	if (commands->len)
		putchar('\n');
	printf("\nExample:\n  %s\n", command->example);
}

/* Prints tab-separated rows, from which shell completion and the man page are made. */
static void print_table(const struct command *command, const GArray *entries)
{
	g_autoptr(GPtrArray) commands = subcommands(command);
	g_autoptr(GString) values = g_string_new(command->choice.values);

	g_string_replace(values, ", ", "|", 0);
	g_string_replace(values, " or ", "|", 0);
	printf("usage\t%s\t%s\t%s\n", command->operands, command->summary, command->example);
	FOR_EACH(const GOptionEntry, entry, entries)
		if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
			printf("option\t%s\t%.1s\t%s\t%s\n", entry->long_name, &entry->short_name,
			       !g_strcmp0(entry->long_name, command->choice.option) ? values->str : entry->arg_description ?: "", entry->description);
	FOR_EACH_POINTER(const struct command, other, commands)
		printf("command\t%s\t%s\n", other->name, other->summary);
}

char **arguments_parse(const struct command *command, struct ptcov_session *session, char **argv,
		       GError **error)
{
	AUTO_PARSER parser = parser_new(command, session, true);
	const GArray *entries = parser.entries;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) words = NULL, operands = NULL;
	gboolean help = FALSE, help_all = FALSE, table = FALSE;
	const GOptionEntry common[] = {
		{ "help", 'h', 0, G_OPTION_ARG_NONE, &help, NULL, NULL },
		{ "help-all", 0, 0, G_OPTION_ARG_NONE, &help_all, NULL, NULL },
		{ "help-table", 0, 0, G_OPTION_ARG_NONE, &table, NULL, NULL },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_add_main_entries(parser.context, common, NULL);
	if (respell(command, entries, argv, builder, error)) {
		words = g_strv_builder_end(builder);
		g_option_context_parse_strv(parser.context, &words, error);
	}
	if (*error)
		explain_error(entries, error);
	else if (table)
		print_table(command, entries);
	else if (help || help_all)
		print_help(command, help_all, entries->len);
	else
		return g_steal_pointer(&operands) ?: g_new0(char *, 1);
	return NULL;
}
