// SPDX-License-Identifier: GPL-2.0-only
#include "bundle/bundle.h"

#include "base/file.h"
#include "bundle/layout.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_SIZE 65536

struct unpacking {
	const char *path, *folder;
	struct archive *archive;
	const char *expected; /* the manifest's lines for the members to come */
};

struct member {
	const char *name;
	uint64_t size;
	uint32_t crc;
};

bool bundle_recognise(const char *path)
{
	g_autoptr(GBytes) bytes = file_map(path, NULL);

	return bytes && g_bytes_get_size(bytes) >= 4 &&
	       !memcmp(g_bytes_get_data(bytes, NULL), "\x28\xb5\x2f\xfd", 4);
}

static bool damaged(const struct unpacking *unpacking, const char *detail, GError **error)
{
	return fail(error, ERROR_MALFORMED,
		    "%s: the bundle is damaged or cut short (%s); copy it again", unpacking->path,
		    archive_error_string(unpacking->archive) ?: detail);
}

static bool cannot_write(const struct unpacking *unpacking, int number, GError **error)
{
	return fail(error, ERROR_IO,
		    "%s: cannot unpack into %s: %s; choose another place with TMPDIR",
		    unpacking->path, unpacking->folder, g_strerror(number));
}

static char *read_manifest(struct unpacking *unpacking)
{
	struct archive_entry *entry;
	g_autofree char *text = NULL;
	uint64_t size;

	if (archive_read_next_header(unpacking->archive, &entry) ||
	    g_strcmp0(archive_entry_pathname(entry), BUNDLE_MANIFEST) != 0)
		return NULL;
	size = archive_entry_size(entry);
	if (size > BUNDLE_MAX_MANIFEST)
		return NULL;
	text = g_malloc0(size + 1);
	if (archive_read_data(unpacking->archive, text, size) != (la_ssize_t)size)
		return NULL;
	return g_str_has_prefix(text, BUNDLE_HEADING) ? g_steal_pointer(&text) : NULL;
}

static bool check_heading(struct unpacking *unpacking, const char *manifest, GError **error)
{
	uint64_t version;
	char *end;

	if (!manifest)
		return fail(error, ERROR_MALFORMED,
			    "%s: compressed, but not a bundle, or a damaged one; "
			    "unpack it with zstd, or make one with 'ptcov-perf bundle'",
			    unpacking->path);
	version = g_ascii_strtoull(manifest + strlen(BUNDLE_HEADING), &end, 10);
	if (version > BUNDLE_VERSION)
		return fail(error, ERROR_UNSUPPORTED,
			    "%s: bundle format version %" G_GUINT64_FORMAT " is newer than version "
			    "%d, which ptcov-perf " PTCOV_VERSION " reads; upgrade ptcov-perf",
			    unpacking->path, version, BUNDLE_VERSION);
	if (!version || *end != '\n')
		return damaged(unpacking, "no version", error);
	unpacking->expected = end + 1;
	return true;
}

/* Passes the manifest's next line if it describes @member, whose CRC it then supplies. */
static bool take_manifest_line(struct unpacking *unpacking, struct member *member)
{
	g_autoptr(GString) line = g_string_new(NULL);

	member->crc = g_ascii_strtoull(unpacking->expected, NULL, 16);
	bundle_append_manifest_line(line, member->name, member->size, member->crc);
	if (strncmp(unpacking->expected, line->str, line->len) != 0)
		return false;
	unpacking->expected += line->len;
	return true;
}

/* Stops at a hole: with a sparse member, a few bytes of header could fill the disk. */
static bool copy_member(struct unpacking *unpacking, const struct member *member, FILE *out,
			GError **error)
{
	uint64_t size = 0;
	uint32_t crc = 0;
	const void *block;
	la_int64_t offset;
	size_t length;
	int status;

	while (!(status = archive_read_data_block(unpacking->archive, &block, &length, &offset)) &&
	       (uint64_t)offset == size && length <= member->size - size) {
		if (!length)
			continue;
		if (fwrite(block, length, 1, out) != 1)
			return cannot_write(unpacking, errno, error);
		crc = crc32_z(crc, block, length);
		size += length;
	}
	if (fflush(out))
		return cannot_write(unpacking, errno, error);
	return (status == ARCHIVE_EOF && size == member->size && crc == member->crc) ||
	       damaged(unpacking, "a member differs from the manifest", error);
}

static bool has_room(const char *folder, uint64_t size)
{
	struct statvfs space;

	return statvfs(folder, &space) || size / space.f_frsize <= space.f_bavail;
}

/* Only plain files are made, so no link can lead a later member out of the folder. */
static bool unpack_member(struct unpacking *unpacking, struct archive_entry *entry, GError **error)
{
	const char *name = archive_entry_pathname(entry) ?: "";
	struct member member = { .name = name, .size = archive_entry_size(entry) };
	g_autofree char *path = g_build_filename(unpacking->folder, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);
	FILE *out;
	bool ok;

	if (!bundle_name_is_safe(name) || archive_entry_filetype(entry) != AE_IFREG ||
	    archive_entry_hardlink(entry))
		return fail(error, ERROR_MALFORMED,
			    "%s: member '%s' is not a plain file inside the bundle; "
			    "make the bundle with 'ptcov-perf bundle'",
			    unpacking->path, name);
	if (!take_manifest_line(unpacking, &member))
		return damaged(unpacking, "a member differs from the manifest", error);
	if (!has_room(unpacking->folder, member.size))
		return cannot_write(unpacking, ENOSPC, error);
	out = g_mkdir_with_parents(parent, 0700) ? NULL : fopen(path, "wxe");
	if (!out)
		return errno == EEXIST || errno == ENOTDIR
			       ? damaged(unpacking, "two members have one name", error)
			       : cannot_write(unpacking, errno, error);
	ok = copy_member(unpacking, &member, out, error);
	fclose(out);
	return ok;
}

static bool unpack(struct unpacking *unpacking, int fd, GError **error)
{
	g_autofree char *manifest = NULL;
	struct archive_entry *entry;
	int status;

	archive_read_support_filter_zstd(unpacking->archive);
	archive_read_support_format_tar(unpacking->archive);
	if (!archive_read_open_fd(unpacking->archive, fd, BLOCK_SIZE))
		manifest = read_manifest(unpacking);
	if (!check_heading(unpacking, manifest, error))
		return false;
	while (!(status = archive_read_next_header(unpacking->archive, &entry)))
		if (!unpack_member(unpacking, entry, error))
			return false;
	return (status == ARCHIVE_EOF && !*unpacking->expected) ||
	       damaged(unpacking, "a member is missing", error);
}

static char *find_input(const struct unpacking *unpacking, GError **error)
{
	static const char *const names[] = { BUNDLE_COUNTS, BUNDLE_RECORDING };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = g_build_filename(unpacking->folder, names[i], NULL);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
	}
	damaged(unpacking, "neither counts nor a recording", error);
	return NULL;
}

char *bundle_open(const char *path, const char *folder, struct image_store *store, GError **error)
{
	g_autofree char *root = g_build_filename(folder, BUNDLE_ROOT, NULL);
	struct unpacking unpacking = { .path = path, .folder = folder };
	int fd = file_open_regular(path, error);
	char *input;

	if (fd < 0)
		return NULL;
	unpacking.archive = archive_read_new();
	input = unpack(&unpacking, fd, error) ? find_input(&unpacking, error) : NULL;
	archive_read_free(unpacking.archive);
	close(fd);
	if (input && store && g_file_test(root, G_FILE_TEST_IS_DIR))
		image_store_add_root(store, root);
	return input;
}
