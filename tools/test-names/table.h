/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_TEST_NAMES_TABLE_H
#define PTCOV_TEST_NAMES_TABLE_H

/*
 * The tests that the runner has listed, as "record" passes them to the library: the file that
 * TEST_NAMES_VARIABLE names. Strings follow the entries, and are given by their file offsets.
 */

#include <stdint.h>

struct test_entry {
	uint64_t command_hash;
	uint32_t name, directory;
	uint32_t environment; /* NAME=VALUE strings, up to an empty one */
};

struct test_table {
	uint32_t count;
	uint32_t longest_command;    /* in words */
	uint32_t build_directory;    /* if not empty, every program below it is a test */
	struct test_entry entries[]; /* sorted by hash */
};

#define COMMAND_HASH_START 0xcbf29ce484222325

/* FNV-1a over the words of a command, each with its NUL. */
static inline uint64_t command_hash_add(uint64_t hash, const char *word)
{
	do
		hash = (hash ^ (uint8_t)*word) * 0x100000001b3;
	while (*word++);
	return hash;
}

#endif /* PTCOV_TEST_NAMES_TABLE_H */
