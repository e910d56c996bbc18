// SPDX-License-Identifier: GPL-2.0-only
#include "bundle/bundle.h"

#include "base/array.h"
#include "base/file.h"
#include "bundle/layout.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_SIZE 65536
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

/* Members are unpacked into files without a name, which go when the process does. */
struct bundle_reader {
	struct image_store *store;
	GHashTable *kept; /* a set of struct kept_file */
	GPtrArray *aliases;
	char *input; /* the alias of the last bundle's recording or counts */
	int input_fd;
};

struct unpacking {
	struct bundle_reader *reader;
	const char *path;
	struct archive *archive;
	const char *expected; /* the manifest's lines for the members to come */
};

struct member {
	const char *name;
	uint64_t size;
	uint32_t crc;
};

struct kept_file {
	uint32_t crc;
	GBytes *contents;
	int fd;
};

static guint hash_kept(const void *file)
{
	return ((const struct kept_file *)file)->crc;
}

static gboolean equal_kept(const void *a, const void *b)
{
	return g_bytes_equal(((const struct kept_file *)a)->contents,
			     ((const struct kept_file *)b)->contents);
}

static void free_kept(void *data)
{
	struct kept_file *file = data;

	g_bytes_unref(file->contents);
	close(file->fd);
	g_free(file);
}

struct bundle_reader *bundle_reader_new(struct image_store *store)
{
	struct bundle_reader reader = {
		.store = store,
		.kept = g_hash_table_new_full(hash_kept, equal_kept, free_kept, NULL),
		.aliases = g_ptr_array_new_with_free_func(g_free),
	};

	return g_memdup2(&reader, sizeof(reader));
}

static void drop_input(struct bundle_reader *reader)
{
	if (!reader->input)
		return;
	file_set_alias(reader->input, -1);
	close(reader->input_fd);
	g_clear_pointer(&reader->input, g_free);
}

void bundle_reader_free(struct bundle_reader *reader)
{
	if (!reader)
		return;
	drop_input(reader);
	FOR_EACH_POINTER(const char, alias, reader->aliases)
		file_set_alias(alias, -1);
	g_ptr_array_unref(reader->aliases);
	g_hash_table_unref(reader->kept);
	g_free(reader);
}

static bool damaged(const struct unpacking *unpacking, const char *detail, GError **error)
{
	return fail(error, ERROR_MALFORMED,
		    "%s: the bundle is damaged or cut short (%s); copy it again", unpacking->path,
		    archive_error_string(unpacking->archive) ?: detail);
}

static bool cannot_write(const struct unpacking *unpacking, int number, GError **error)
{
	return fail(error, ERROR_IO, "%s: cannot unpack into %s: %s; %s", unpacking->path,
		    g_get_tmp_dir(), g_strerror(number),
		    number == EMFILE ? "allow more with 'ulimit -n'"
				     : "choose another place with TMPDIR");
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
static bool copy_member(struct unpacking *unpacking, const struct member *member, int fd,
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
		if (!file_write_at(fd, block, length, size))
			return cannot_write(unpacking, errno, error);
		crc = length ? crc32_z(crc, block, length) : crc;
		size += length;
	}
	return (status == ARCHIVE_EOF && size == member->size && crc == member->crc) ||
	       damaged(unpacking, "a member differs from the manifest", error);
}

static bool has_room(uint64_t size)
{
	struct statvfs space;

	return statvfs(g_get_tmp_dir(), &space) || size / space.f_frsize <= space.f_bavail;
}

/* Returns a descriptor of a new file with the member's contents, or -1. */
static int write_member(struct unpacking *unpacking, const struct member *member, GError **error)
{
	bool fits = has_room(member->size);
	int fd = fits ? file_open_temporary() : -1;

	if (fd < 0)
		cannot_write(unpacking, fits ? errno : ENOSPC, error);
	else if (copy_member(unpacking, member, fd, error))
		return fd;
	else
		close(fd);
	return -1;
}

/* Takes @fd. Bundles of one build hold the same binaries, of which one copy is enough. */
static bool keep(struct bundle_reader *reader, const char *alias, uint32_t crc, int fd,
		 GError **error)
{
	struct kept_file file = { crc, file_map_fd(fd, alias, error), fd };
	const struct kept_file *known =
		file.contents ? g_hash_table_lookup(reader->kept, &file) : NULL;

	if (!file.contents) {
		close(fd);
		return false;
	}
	file_set_alias(alias, known ? known->fd : fd);
	g_ptr_array_add(reader->aliases, g_strdup(alias));
	if (known) {
		g_bytes_unref(file.contents);
		close(fd);
	} else {
		g_hash_table_add(reader->kept, g_memdup2(&file, sizeof(file)));
		image_store_add_file(reader->store, alias);
	}
	return true;
}

static bool unpack_member(struct unpacking *unpacking, struct archive_entry *entry, GError **error)
{
	const char *name = archive_entry_pathname(entry) ?: "";
	struct member member = { .name = name, .size = archive_entry_size(entry) };
	g_autofree char *alias = g_build_filename(unpacking->path, name, NULL);
	bool is_input = !strcmp(name, BUNDLE_COUNTS) || !strcmp(name, BUNDLE_RECORDING);
	struct bundle_reader *reader = unpacking->reader;
	int fd;

	if (!bundle_name_is_safe(name) || archive_entry_filetype(entry) != AE_IFREG ||
	    archive_entry_hardlink(entry))
		return fail(error, ERROR_MALFORMED,
			    "%s: member '%s' is not a plain file inside the bundle; "
			    "make the bundle with 'ptcov-perf bundle'",
			    unpacking->path, name);
	if (!take_manifest_line(unpacking, &member))
		return damaged(unpacking, "a member differs from the manifest", error);
	if (is_input && reader->input)
		return damaged(unpacking, "more than one recording or counts file", error);
	fd = write_member(unpacking, &member, error);
	if (fd < 0 || !is_input)
		return fd >= 0 && keep(reader, alias, member.crc, fd, error);
	file_set_alias(alias, fd);
	reader->input = g_steal_pointer(&alias);
	reader->input_fd = fd;
	return true;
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

/* Each member holds a descriptor, and a build with split DWARF can have thousands. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

const char *bundle_reader_unpack(struct bundle_reader *reader, const char *path, GError **error)
{
	g_autofree char *root = g_build_filename(path, BUNDLE_ROOT, NULL);
	struct unpacking unpacking = { .reader = reader, .path = path };
	int fd = file_open_regular(path, error);
	bool ok;

	if (fd < 0)
		return NULL;
	allow_many_files();
	drop_input(reader);
	unpacking.archive = archive_read_new();
	ok = unpack(&unpacking, fd, error) &&
	     (reader->input || damaged(&unpacking, "neither counts nor a recording", error));
	archive_read_free(unpacking.archive);
	close(fd);
	image_store_set_root(reader->store, root);
	return ok ? reader->input : NULL;
}

const char *bundle_reader_open(struct bundle_reader *reader, const char *path, GError **error)
{
	g_autoptr(GBytes) bytes = strcmp(path, "-") != 0 ? file_map(path, NULL) : NULL;

	if (file_has_magic(bytes, ZSTD_MAGIC))
		return bundle_reader_unpack(reader, path, error);
	image_store_set_root(reader->store, NULL);
	return path;
}
