// SPDX-License-Identifier: GPL-2.0-only
/* Decides whether a command is a test, and what the runner calls it. */
#include "test-names/table.h"
#include "test-names/test_names.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A runner may put a wrapper such as valgrind, with its options, in front of a test's command. */
#define MAX_WRAPPER_WORDS 32

static const struct test_table *table;

static __attribute__((constructor)) void map_table(void)
{
	int fd = open(getenv(TEST_NAMES_VARIABLE) ?: "", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *content;

	if (fd < 0)
		return;
	content = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
	table = content == MAP_FAILED ? NULL : content;
	close(fd);
}

static const char *string_at(uint32_t offset)
{
	return (const char *)table + offset;
}

static bool holds(char *const *strings, const char *wanted)
{
	while (*strings && strcmp(*strings, wanted) != 0)
		strings++;
	return *strings;
}

/* Tests may share a command, and differ in their directory or environment. */
static int score(const struct test_entry *entry, const char *directory, char *const *environment)
{
	int points = !strcmp(string_at(entry->directory), directory);

	for (const char *setting = string_at(entry->environment); *setting;
	     setting += strlen(setting) + 1)
		points += holds(environment, setting) ? 2 : -2;
	return points;
}

static const struct test_entry *first_with_hash(uint64_t hash)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (table->entries[middle].command_hash < hash)
			low = middle + 1;
		else
			high = middle;
	}
	return low < table->count && table->entries[low].command_hash == hash ? &table->entries[low]
									      : NULL;
}

/* The first entry of the longest listed command that @argv holds, or NULL. */
static const struct test_entry *find_command(char *const *argv)
{
	const struct test_entry *found = NULL;
	size_t found_words = 0;

	for (size_t first = 0; first <= MAX_WRAPPER_WORDS && argv[first]; first++) {
		uint64_t hash = COMMAND_HASH_START;

		for (size_t i = 0; i < table->longest_command && argv[first + i]; i++) {
			hash = command_hash_add(hash, argv[first + i]);
			if (i >= found_words && first_with_hash(hash)) {
				found = first_with_hash(hash);
				found_words = i + 1;
			}
		}
	}
	return found;
}

/* Of two tests that fit equally well, neither is named: a wrong name would hide the other test. */
static const char *listed_test(char *const *argv, char *const *environment)
{
	const struct test_entry *first = find_command(argv), *end = table->entries + table->count;
	const char *name = NULL;
	char directory[PATH_MAX] = "";
	int best = INT_MIN;

	if (!first || !getcwd(directory, sizeof(directory)))
		return NULL;
	for (const struct test_entry *entry = first;
	     entry < end && entry->command_hash == first->command_hash; entry++) {
		int points = score(entry, directory, environment);

		if (points > best)
			name = string_at(entry->name);
		else if (points == best && name && strcmp(name, string_at(entry->name)) != 0)
			name = "";
		best = points > best ? points : best;
	}
	return name;
}

/* Automake runs each test as: sh test-driver --test-name NAME ... */
static const char *automake_test(char *const *argv)
{
	for (size_t i = 1; i <= MAX_WRAPPER_WORDS && argv[i - 1] && argv[i]; i++)
		if (!strcmp(argv[i], "--test-name"))
			return argv[i + 1];
	return NULL;
}

static bool is_elf(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char magic[SELFMAG];
	bool elf = read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);

	close(fd);
	return elf;
}

/* A plain makefile has no names for its tests, so each goes by its command line. */
static bool name_by_command(const char *path, char *const *argv, char *name)
{
	const char *root = string_at(table->build_directory);
	size_t root_length = strlen(root), length;
	char real[PATH_MAX];

	if (!*root || !strchr(path, '/') || !realpath(path, real) ||
	    strncmp(real, root, root_length) != 0 || real[root_length] != '/' || !is_elf(real))
		return false;
	length = snprintf(name, TEST_NAME_MAX, ".%s", real + root_length);
	for (size_t i = 1; argv[0] && argv[i] && length < TEST_NAME_MAX; i++)
		length += snprintf(name + length, TEST_NAME_MAX - length, " %s", argv[i]);
	return true;
}

bool recognize_test(const char *path, char *const *argv, char *const *environment, char *name)
{
	const char *known;

	if (!table)
		return false;
	known = listed_test(argv, environment) ?: automake_test(argv);
	if (!known)
		return !is_cargo_test_program(path) && name_by_command(path, argv, name);
	snprintf(name, TEST_NAME_MAX, "%s", known);
	return true;
}
