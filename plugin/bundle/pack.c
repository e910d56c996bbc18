// SPDX-License-Identifier: GPL-2.0-only
#include "bundle/bundle.h"

#include "base/array.h"
#include "base/file.h"
#include "base/path.h"
#include "bundle/layout.h"
#include "image/split_search.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

struct packing {
	GTree *members;	     /* a name to its GBytes */
	GHashTable *folders; /* the names that members lie under */
	bool has_dwarf;
	struct image_store *store;
	const struct warning_sink *warnings;
};

static bool is_under_a_member(const struct packing *packing, const char *name)
{
	g_autofree char *folder = g_strdup(name);

	while (path_go_up(folder))
		if (g_tree_lookup(packing->members, folder))
			return true;
	return false;
}

/* Fails if @name is unsafe or holds something else. */
static bool place(struct packing *packing, const char *name, GBytes *contents)
{
	GBytes *present = g_tree_lookup(packing->members, name);

	if (present)
		return g_bytes_equal(present, contents);
	if (!bundle_name_is_safe(name) || g_hash_table_contains(packing->folders, name) ||
	    is_under_a_member(packing, name))
		return false;
	g_tree_insert(packing->members, g_strdup(name), g_bytes_ref(contents));
	for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
		g_hash_table_add(packing->folders, g_strndup(name, slash - name));
	return true;
}

/* Returns the new member's name: @wanted or, as files are found by their ids too, a free one. */
static char *place_anywhere(struct packing *packing, const char *wanted, GBytes *contents)
{
	char *name = g_strdup(wanted);

	for (int number = g_tree_nnodes(packing->members); !place(packing, name, contents);) {
		g_free(name);
		name = g_strdup_printf(BUNDLE_ROOT "/other-%d/%s", number++,
				       bundle_name_is_safe(basename(wanted)) ? basename(wanted)
									     : "file");
	}
	return name;
}

static GBytes *map_or_warn(const struct packing *packing, const char *path)
{
	g_autoptr(GError) error = NULL;
	GBytes *contents = file_map(path, &error);

	if (!contents)
		warning_emit(packing->warnings, "left out %s", error->message);
	return contents;
}

/* A debug link is followed beside @binary and in .debug. */
static void add_debug_file(struct packing *packing, const char *binary, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(binary);
	g_autofree char *beside = g_build_filename(folder, basename(path), NULL);
	g_autofree char *hidden = g_build_filename(folder, ".debug", basename(path), NULL);
	g_autoptr(GBytes) contents = map_or_warn(packing, path);

	if (contents && !place(packing, beside, contents))
		g_free(place_anywhere(packing, hidden, contents));
}

/* Their ids find these files wherever they lie; beside @binary, other tools find them too. */
static void add_split_files(struct packing *packing, struct image_debug *debug, const char *binary)
{
	g_autoptr(GPtrArray) paths = split_search_list(debug);

	FOR_EACH_POINTER(const char, path, paths) {
		g_autofree char *name = file_path_beside(binary, basename(path));
		g_autoptr(GBytes) contents = map_or_warn(packing, path);

		if (contents)
			g_free(place_anywhere(packing, name, contents));
	}
}

static void add_debug_files(struct packing *packing, const struct image *image,
			    const char *recorded_path, const char *binary)
{
	AUTO(image_debug) debug = image_debug_open(packing->store, image, recorded_path, NULL);

	if (!debug || !debug->dwarf)
		return;
	packing->has_dwarf = true;
	FOR_EACH_POINTER(const char, path, debug->files)
		add_debug_file(packing, binary, path);
	add_split_files(packing, debug, binary);
}

static void add_image(const char *recorded_path, const struct image *image, void *packing)
{
	g_autofree char *path = g_canonicalize_filename(recorded_path, "/");
	g_autofree char *wanted = g_build_filename(BUNDLE_ROOT, path, NULL);
	g_autofree char *name = place_anywhere(packing, wanted, image->contents);

	add_debug_files(packing, image, recorded_path, name);
}

static void add_images(struct packing *packing, const struct ptcov_counts *counts)
{
	FOR_EACH_POINTER(const struct counts_image, counted, counts->images) {
		g_autoptr(GError) error = NULL;

		if (!image_store_find(packing->store, counted->path, &counted->id, &error))
			warning_emit(packing->warnings, "left out %s", error->message);
	}
	/* The store knows each path of an image, which a recording without build ids needs. */
	image_store_foreach(packing->store, add_image, packing);
}

static bool write_member(struct archive *archive, const char *name, GBytes *contents, mode_t mode)
{
	struct archive_entry *entry = archive_entry_new();
	size_t left;
	const char *data = g_bytes_get_data(contents, &left);
	bool ok;

	archive_entry_copy_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | mode);
	archive_entry_set_size(entry, left);
	ok = archive_write_header(archive, entry) == ARCHIVE_OK;
	archive_entry_free(entry);
	while (ok && left) {
		la_ssize_t written = archive_write_data(archive, data, left);

		if (written <= 0)
			return false;
		data += written;
		left -= written;
	}
	return ok;
}

static GBytes *make_manifest(GTree *members)
{
	GString *manifest = g_string_new(BUNDLE_HEADING G_STRINGIFY(BUNDLE_VERSION) "\n");

	FOR_EACH_NODE(node, members) {
		size_t size;
		const void *data = g_bytes_get_data(g_tree_node_value(node), &size);

		bundle_append_manifest_line(manifest, g_tree_node_key(node), size,
					    crc32_z(0, data, size));
	}
	return g_string_free_to_bytes(manifest);
}

/* Takes from @out the readers that some input does not have, and returns the mode for members. */
static mode_t restrict_readers(const struct output_stream *out)
{
	struct stat status;

	if (!fstat(fileno(out->file), &status) && S_ISREG(status.st_mode))
		fchmod(fileno(out->file), status.st_mode & output_guard_widest_mode(status.st_gid));
	/* Whoever unpacks the bundle with tar has another group. */
	return 0644 & output_guard_widest_mode(-1);
}

static bool write_archive(GTree *members, struct output_stream *out, GError **error)
{
	g_autoptr(GBytes) manifest = make_manifest(members);
	mode_t mode = restrict_readers(out);
	struct archive *archive = archive_write_new();
	/* GNU tar keeps names as bytes, whatever the locale. */
	bool ok = !archive_write_set_format_gnutar(archive) &&
		  !archive_write_add_filter_zstd(archive) &&
		  !archive_write_set_bytes_in_last_block(archive, 1) &&
		  !archive_write_open_FILE(archive, out->file) &&
		  write_member(archive, BUNDLE_MANIFEST, manifest, mode);

	FOR_EACH_NODE(node, members)
		ok = ok &&
		     write_member(archive, g_tree_node_key(node), g_tree_node_value(node), mode);
	/* If the file is at fault, committing it gives the better message. */
	ok = (ok && !archive_write_close(archive)) || ferror(out->file) ||
	     fail(error, ERROR_IO, "cannot pack the bundle: %s", archive_error_string(archive));
	archive_write_free(archive);
	return ok && output_stream_commit(out, error);
}

static GBytes *input_or_counts(const char *path, const struct ptcov_counts *counts,
			       const struct warning_sink *warnings, GError **error)
{
	GBytes *input = strcmp(path, "-") != 0 ? file_map(path, NULL) : NULL;
	GString *saved;

	if (input)
		return input;
	warning_emit(warnings, "%s: not one plain file, so the bundle holds its counts instead",
		     path);
	saved = counts_serialize(counts, error);
	return saved ? g_string_free_to_bytes(saved) : NULL;
}

bool bundle_pack(const char *path, const struct ptcov_counts *counts, struct image_store *store,
		 const struct warning_sink *warnings, struct output_stream *out, GError **error)
{
	g_autoptr(GTree) members = string_tree_new((GDestroyNotify)g_bytes_unref);
	g_autoptr(GHashTable) folders =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GBytes) input = input_or_counts(path, counts, warnings, error);
	struct packing packing = { members, folders, false, store, warnings };

	if (!input)
		return false;
	place(&packing, counts_recognise(input) ? BUNDLE_COUNTS : BUNDLE_RECORDING, input);
	add_images(&packing, counts);
	if (!packing.has_dwarf && counts->images->len)
		warning_emit(warnings, "no debug information was found, so the bundle has none; "
				       "say where it is with --search-dir");
	return write_archive(members, out, error);
}
