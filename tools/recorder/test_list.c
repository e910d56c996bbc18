// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/test_list.h"

#include "recorder/child.h"
#include "test-names/table.h"

#include <json.h>
#include <stdlib.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

struct test_list {
	GArray *entries;
	GString *strings; /* begins with an empty one */
	uint32_t longest_command, build_directory;
};

struct test_list *test_list_new(void)
{
	struct test_list *list = g_new0(struct test_list, 1);

	list->entries = g_array_new(FALSE, TRUE, sizeof(struct test_entry));
	list->strings = g_string_new_len("", 1);
	return list;
}

void test_list_free(struct test_list *list)
{
	g_array_unref(list->entries);
	g_string_free(list->strings, TRUE);
	g_free(list);
}

static uint32_t add_string(struct test_list *list, const char *text)
{
	uint32_t offset = list->strings->len;

	g_string_append_len(list->strings, text, strlen(text) + 1);
	return offset;
}

/* These take anything, and treat what is missing or of another type as empty. */

static json_object *member(json_object *object, const char *name)
{
	return json_object_object_get(object, name);
}

static size_t length_of(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static const char *text_of(json_object *value)
{
	return json_object_get_string(value) ?: "";
}

/* The test's environment is the strings from @environment on, which this ends. */
static void add_test(struct test_list *list, json_object *name, json_object *command,
		     json_object *directory, uint32_t environment)
{
	g_autofree char *real_directory = realpath(text_of(directory), NULL);
	struct test_entry entry = { COMMAND_HASH_START, .environment = environment };

	add_string(list, "");
	entry.name = add_string(list, text_of(name));
	entry.directory = add_string(list, real_directory ?: "");
	for (size_t i = 0; i < length_of(command); i++)
		entry.command_hash = command_hash_add(
			entry.command_hash, text_of(json_object_array_get_idx(command, i)));
	list->longest_command = MAX(list->longest_command, length_of(command));
	g_array_append_val(list->entries, entry);
}

static json_object *ctest_property(json_object *test, const char *name)
{
	json_object *properties = member(test, "properties");

	for (size_t i = 0; i < length_of(properties); i++) {
		json_object *property = json_object_array_get_idx(properties, i);

		if (!strcmp(text_of(member(property, "name")), name))
			return member(property, "value");
	}
	return NULL;
}

static void add_ctest_test(struct test_list *list, json_object *test)
{
	json_object *settings = ctest_property(test, "ENVIRONMENT");
	json_object *changes = ctest_property(test, "ENVIRONMENT_MODIFICATION");
	uint32_t environment = list->strings->len;

	for (size_t i = 0; i < length_of(settings); i++)
		add_string(list, text_of(json_object_array_get_idx(settings, i)));
	for (size_t i = 0; i < length_of(changes); i++) {
		g_autoptr(GString) change =
			g_string_new(text_of(json_object_array_get_idx(changes, i)));

		if (g_string_replace(change, "=set:", "=", 1))
			add_string(list, change->str);
	}
	add_test(list, member(test, "name"), member(test, "command"),
		 ctest_property(test, "WORKING_DIRECTORY"), environment);
}

bool test_list_ask_ctest(struct test_list *list, const char *const *command, GError **error)
{
	/* Other options only choose among the tests, or would have ctest do more than list them. */
	static const char *const kept[] = { "-C", "--build-config", "--test-dir", "--preset" };
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(json_object) root = NULL;
	g_autofree char *printed = NULL;
	g_auto(GStrv) words = NULL;
	json_object *tests;

	g_strv_builder_add_many(builder, command[0], "--show-only=json-v1", NULL);
	for (const char *const *word = command + 1; *word; word++)
		for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
			if (g_str_has_prefix(*word, kept[i]))
				g_strv_builder_add_many(builder, *word,
							strcmp(*word, kept[i]) ? NULL : word[1],
							NULL);
	words = g_strv_builder_end(builder);
	printed = child_output((const char *const *)words);
	/* With --test-dir, some releases print a line before the list. */
	root = json_tokener_parse(strstr(printed ?: "", "{\n") ?: "");
	tests = member(root, "tests");
	if (!length_of(tests))
		return fail(error, ERROR_EMPTY,
			    "'ctest --show-only=json-v1' lists none; configure and build first");
	for (size_t i = 0; i < length_of(tests); i++)
		add_ctest_test(list, json_object_array_get_idx(tests, i));
	return true;
}

static void add_meson_test(struct test_list *list, json_object *test)
{
	json_object *settings = member(test, "env");
	uint32_t environment = list->strings->len;
	json_object_iter setting;

	if (json_object_is_type(settings, json_type_object)) {
		json_object_object_foreachC(settings, setting)
		{
			g_autofree char *text =
				g_strconcat(setting.key, "=", text_of(setting.val), NULL);

			add_string(list, text);
		}
	}
	add_test(list, member(test, "name"), member(test, "cmd"), member(test, "workdir"),
		 environment);
}

bool test_list_read_meson(struct test_list *list, const char *directory, GError **error)
{
	g_autofree char *path = g_build_filename(directory, "meson-info/intro-tests.json", NULL);
	g_autoptr(json_object) tests = json_object_from_file(path);

	if (!length_of(tests))
		return fail(error, ERROR_EMPTY,
			    "%s: missing, or lists none; run 'meson setup' first", path);
	for (size_t i = 0; i < length_of(tests); i++)
		add_meson_test(list, json_object_array_get_idx(tests, i));
	return true;
}

void test_list_take_all_below(struct test_list *list, const char *directory)
{
	list->build_directory = add_string(list, directory);
}

static int compare_hashes(const void *a, const void *b)
{
	return COMPARE(((const struct test_entry *)a)->command_hash,
		       ((const struct test_entry *)b)->command_hash);
}

GByteArray *test_list_to_table(struct test_list *list)
{
	uint32_t count = list->entries->len;
	uint32_t base = sizeof(struct test_table) + count * sizeof(struct test_entry);
	const struct test_table header = { count, list->longest_command,
					   base + list->build_directory };
	GByteArray *table = g_byte_array_new();

	g_array_sort(list->entries, compare_hashes);
	g_byte_array_append(table, (const uint8_t *)&header, sizeof(header));
	for (uint32_t i = 0; i < count; i++) {
		struct test_entry entry = g_array_index(list->entries, struct test_entry, i);

		entry.name += base;
		entry.directory += base;
		entry.environment += base;
		g_byte_array_append(table, (const uint8_t *)&entry, sizeof(entry));
	}
	return g_byte_array_append(table, (const uint8_t *)list->strings->str, list->strings->len);
}
