// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/code/mapping.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

static bool parse_mapping(const char *line, struct mapping *mapping)
{
	char rights[5];
	int path_at;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &mapping->end, rights, &mapping->offset, &mapping->major,
		   &mapping->minor, &mapping->inode, &path_at) != 7)
		return false;
	mapping->protection = (rights[0] == 'r' ? PROT_READ : 0) |
			      (rights[1] == 'w' ? PROT_WRITE : 0) |
			      (rights[2] == 'x' ? PROT_EXEC : 0);
	mapping->shared = rights[3] == 's';
	if (line[path_at]) {
		g_auto(GStrv) lines = g_strsplit(line + path_at, "\\012", -1);
		g_autofree char *path = g_strjoinv("\n", lines);

		mapping->path = g_intern_string(path);
	} else {
		mapping->path = "//anon";
		mapping->offset = mapping->start;
	}
	return true;
}

GArray *mappings_read(pid_t tid)
{
	GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", tid);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return mappings;
	for (char *rest = text; rest;) {
		struct mapping mapping = { 0 };

		if (parse_mapping(strsep(&rest, "\n"), &mapping))
			g_array_append_val(mappings, mapping);
	}
	return mappings;
}

bool mapping_clip(struct mapping *mapping, uint64_t start, uint64_t end)
{
	if (start > mapping->start) {
		mapping->offset += start - mapping->start;
		mapping->start = start;
	}
	mapping->end = MIN(mapping->end, end);
	return mapping->start < mapping->end;
}

const struct mapping *mappings_find(const GArray *mappings, uint64_t address)
{
	for (unsigned int i = mappings->len; i--;) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);

		if (address >= mapping->start && address < mapping->end)
			return mapping;
	}
	return NULL;
}

void mappings_insert(GArray *mappings, const struct mapping *mapping)
{
	for (unsigned int i = mappings->len; i--;) {
		struct mapping head = g_array_index(mappings, struct mapping, i), tail = head;

		if (head.end <= mapping->start || head.start >= mapping->end)
			continue;
		g_array_remove_index(mappings, i);
		if (mapping_clip(&head, 0, mapping->start))
			g_array_append_val(mappings, head);
		if (mapping_clip(&tail, mapping->end, UINT64_MAX))
			g_array_append_val(mappings, tail);
	}
	g_array_append_vals(mappings, mapping, 1);
}

size_t memory_read(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	/* In two pieces, because the second page may not be there. */
	size_t first = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
	const struct iovec local = { buffer, size };
	const struct iovec remote[] = { { (void *)address, first },
					{ (void *)(address + first), size - first } };
	ssize_t got = process_vm_readv(tid, &local, 1, remote, G_N_ELEMENTS(remote), 0);

	return MAX(got, 0);
}

GHashTable *binaries_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)binary_free);
}

static struct binary *read_vdso(pid_t tid, const struct mapping *mapping)
{
	size_t size = mapping->end - mapping->start;
	char *copy = g_malloc0(size);

	for (size_t at = 0; at < size; at += PAGE_BYTES)
		memory_read(tid, mapping->start + at, copy + at, PAGE_BYTES);
	return binary_new(VDSO_PATH, g_bytes_new_take(copy, size));
}

/* Only root may open map_files. Others look among the files that the process holds. */
static struct binary *read_deleted(pid_t tid, const struct mapping *mapping, const char *by_path)
{
	g_autofree char *held = g_strdup_printf("/proc/%d/{exe,fd/*}", tid);
	g_autofree char *mapped = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
						  mapping->start, mapping->end);
	struct binary *binary = binary_open(mapping->path, mapped);
	struct stat status;
	glob_t found = { 0 };

	glob(held, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; !binary && i <= found.gl_pathc; i++) {
		/* Last, the suffix may be part of the name. */
		const char *source = i < found.gl_pathc ? found.gl_pathv[i] : by_path;

		if (!stat(source, &status) && status.st_ino == mapping->inode)
			binary = binary_open(mapping->path, source);
	}
	globfree(&found);
	return binary;
}

static struct binary *read_binary(pid_t tid, const struct mapping *mapping)
{
	g_autofree char *by_path = g_strdup_printf("/proc/%d/root%s", tid, mapping->path);

	if (!strcmp(mapping->path, VDSO_PATH))
		return read_vdso(tid, mapping);
	if (!mapping->inode || g_str_has_prefix(mapping->path, "/memfd:"))
		return NULL;
	if (g_str_has_suffix(mapping->path, " (deleted)"))
		return read_deleted(tid, mapping, by_path);
	return binary_open(mapping->path, by_path);
}

const struct binary *binaries_get(GHashTable *binaries, pid_t tid, const struct mapping *mapping)
{
	/* The 32-bit vdso differs from the other in nothing here but its place. */
	bool vdso32 = !mapping->inode && mapping->start <= UINT32_MAX;
	g_autofree char *key =
		g_strdup_printf("%d %" PRIu64 " %s", vdso32, mapping->inode, mapping->path);
	void *binary;

	if (!g_hash_table_lookup_extended(binaries, key, NULL, &binary)) {
		binary = read_binary(tid, mapping);
		g_hash_table_insert(binaries, g_steal_pointer(&key), binary);
	}
	return binary;
}
