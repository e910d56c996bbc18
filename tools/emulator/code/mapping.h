/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_CODE_MAPPING_H
#define PTCOV_EMULATOR_CODE_MAPPING_H

#include "emulator/code/binary.h"

#include <sys/types.h>

#define PAGE_BYTES 4096
#define VDSO_PATH "[vdso]"

struct mapping {
	uint64_t start, end, offset;
	uint32_t major, minor;
	uint64_t inode;
	uint32_t protection; /* PROT_* */
	bool shared;
	bool unrecorded;	     /* its MMAP2 was lost */
	const char *path;	     /* interned, and spelled as the kernel tells perf */
	const struct binary *binary; /* NULL if there is no ELF file behind it */
};

/* Every mapping of a live task, as an array of struct mapping without binaries. */
GArray *mappings_read(pid_t tid);

/* Narrows @mapping to [@start, @end). Returns whether anything is left. */
bool mapping_clip(struct mapping *mapping, uint64_t start, uint64_t end);

/* The last of @mappings that holds @address, or NULL. */
const struct mapping *mappings_find(const GArray *mappings, uint64_t address);

/* Adds @mapping in place of whatever it overlaps. */
void mappings_insert(GArray *mappings, const struct mapping *mapping);

/* Reads up to @size bytes, at most a page, of a live task. Returns how many could be read. */
size_t memory_read(pid_t tid, uint64_t address, void *buffer, size_t size);

/* The binaries of one recording: a hash table whose values are struct binary, or NULL. */
GHashTable *binaries_new(void);

/* The binary behind a mapping of the live task @tid, or NULL. @binaries owns it. */
const struct binary *binaries_get(GHashTable *binaries, pid_t tid, const struct mapping *mapping);

#endif /* PTCOV_EMULATOR_CODE_MAPPING_H */
