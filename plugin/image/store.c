// SPDX-License-Identifier: GPL-2.0-only
#include "image/store.h"

#include "base/array.h"
#include "image/catalog.h"
#include "image/identity.h"

/* A pipe carries no build ids at all, and a test suite maps hundreds of files. */
#define UNVERIFIED_NAMED 3

struct image_store {
	struct image_search search;
	struct warning_sink warnings;
	struct catalog *binaries, *directories, *added;
	struct decompressor *decompressor;
	char *root; /* of the bundle that is being read */

	GMutex lock;	    /* guards the rest */
	GHashTable *images; /* by id; owns them */
	GTree *answers;	    /* a set of struct answer */
	unsigned int unverified;
};

struct answer {
	char *recorded_path;
	struct image_id wanted;
	const struct image *image;
	GError *error;
};

/* One search for an image, and what it has come across. */
struct lookup {
	const char *recorded_path;
	const struct image_id *wanted;
	const char *root; /* a bundle's, which the counts must not name; or NULL */
	struct image *found;
	GString *tried;
	GError *refusal; /* of the first file that was there but would not do */
};

static void answer_free(void *data)
{
	struct answer *answer = data;

	g_clear_error(&answer->error);
	g_free(answer->recorded_path);
	g_free(answer);
}

static int compare_answers(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct answer *first = a, *second = b;

	return strcmp(first->recorded_path, second->recorded_path)
		       ?: image_id_compare(&first->wanted, &second->wanted);
}

struct image_store *image_store_new(const struct image_search *search,
				    const struct warning_sink *warnings)
{
	struct image_store *store = g_new0(struct image_store, 1);

	if (search)
		store->search =
			(struct image_search){ g_strdup(search->symfs), g_strdupv(search->binaries),
					       g_strdupv(search->directories) };
	if (warnings)
		store->warnings = *warnings;
	if (store->search.symfs && !g_file_test(store->search.symfs, G_FILE_TEST_IS_DIR))
		warning_emit(&store->warnings, "%s: not a folder; check --symfs",
			     store->search.symfs);
	store->binaries = catalog_new(store->search.binaries, &store->warnings);
	store->directories = catalog_new(store->search.directories, &store->warnings);
	store->added = catalog_new(NULL, NULL);
	store->decompressor = decompressor_new();
	g_mutex_init(&store->lock);
	store->images = g_hash_table_new_full(identity_hash, identity_equal, NULL,
					      (GDestroyNotify)image_free);
	store->answers = g_tree_new_full(compare_answers, NULL, answer_free, NULL);
	return store;
}

void image_store_free(struct image_store *store)
{
	if (!store)
		return;
	g_tree_unref(store->answers);
	g_hash_table_unref(store->images);
	g_mutex_clear(&store->lock);
	g_free(store->root);
	decompressor_free(store->decompressor);
	catalog_free(store->added);
	catalog_free(store->directories);
	catalog_free(store->binaries);
	g_strfreev(store->search.directories);
	g_strfreev(store->search.binaries);
	g_free(store->search.symfs);
	g_free(store);
}

void image_store_set_root(struct image_store *store, const char *root)
{
	if (store->root || root)
		g_tree_remove_all(store->answers);
	g_free(store->root);
	store->root = g_strdup(root);
}

void image_store_add_file(struct image_store *store, const char *path)
{
	catalog_add(store->added, path);
}

struct decompressor *image_store_decompressor(const struct image_store *store)
{
	return store->decompressor;
}

bool image_store_has_unverified(const struct image_store *store)
{
	return store->unverified;
}

const struct image_search *image_store_search(const struct image_store *store)
{
	return &store->search;
}

static void add_cache_entry(GPtrArray *paths, const char *cache, const char *id, const char *name)
{
	g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s/%s", cache, id, id + 2, name));
}

/* Appends the places where perf keeps its file @name for @id. */
static void add_cache_paths(const struct image_store *store, const struct image_id *id,
			    const char *name, GPtrArray *paths)
{
	g_autofree char *home = g_build_filename(g_get_home_dir(), ".debug", NULL);
	const char *cache = g_getenv("PERF_BUILDID_DIR") ?: home;
	g_autofree char *text = build_id_text(&id->value);

	if (id->is_digest || !id->value.size)
		return;
	if (store->search.symfs) {
		g_autofree char *inside = g_build_filename(store->search.symfs, ".debug", NULL);

		add_cache_entry(paths, inside, text, name);
	}
	add_cache_entry(paths, cache, text, name);
}

GPtrArray *image_store_debug_candidates(struct image_store *store, const struct image_id *id)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	catalog_find(store->binaries, id, paths);
	add_cache_paths(store, id, "debug", paths);
	add_cache_paths(store, id, "elf", paths);
	catalog_find(store->added, id, paths);
	catalog_find(store->directories, id, paths);
	return paths;
}

static char *describe_id(const struct image_id *id)
{
	g_autofree char *text = build_id_text(&id->value);

	return g_strconcat(id->is_digest ? "digest " : "build id ", text, NULL);
}

static bool verify(const struct image *image, const struct image_id *wanted, GError **error)
{
	g_autofree char *found_text = NULL, *wanted_text = NULL;

	if (!wanted->value.size || identity_equal(&image->id, wanted))
		return true;
	found_text = describe_id(&image->id);
	wanted_text = describe_id(wanted);
	return fail(error, ERROR_MISMATCH,
		    "%s: not the build that ran: it has %s, and the recording has %s; "
		    "name that build with --binary or --search-dir, or record again",
		    image->path, found_text, wanted_text);
}

static bool try_path(struct lookup *lookup, const char *path)
{
	g_autoptr(GError) error = NULL;
	AUTO(image) image = image_open(path, &error);

	if (image && verify(image, lookup->wanted, &error)) {
		lookup->found = g_steal_pointer(&image);
		return true;
	}
	g_string_append_printf(lookup->tried, "%s%s", lookup->tried->len ? ", " : "",
			       lookup->root && g_str_has_prefix(path, lookup->root) ? "the bundle"
										    : path);
	if (!lookup->refusal && !g_error_matches(error, PTCOV_ERROR, ERROR_NOT_FOUND))
		lookup->refusal = g_steal_pointer(&error);
	return false;
}

/* Empties @paths. */
static bool try_paths(struct lookup *lookup, GPtrArray *paths)
{
	for (size_t i = 0; i < paths->len && !lookup->found; i++)
		try_path(lookup, paths->pdata[i]);
	g_ptr_array_set_size(paths, 0);
	return lookup->found;
}

static bool is_vdso(const char *recorded_path)
{
	return g_str_has_prefix(recorded_path, "[vdso");
}

static bool try_own_vdso(struct lookup *lookup)
{
	AUTO(image) image = image_open_vdso(NULL);

	if (image && verify(image, lookup->wanted, NULL))
		lookup->found = g_steal_pointer(&image);
	else
		g_string_append(lookup->tried, ", this kernel's");
	return lookup->found;
}

static void add_namesakes(const struct image_store *store, const char *path, GPtrArray *paths)
{
	for (char **binary = store->search.binaries; binary && *binary; binary++)
		if (!strcmp(basename(*binary), basename(path)))
			g_ptr_array_add(paths, g_strdup(*binary));
}

static void search_by_id(struct image_store *store, struct lookup *lookup)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const char *path = lookup->recorded_path;

	if (store->root)
		g_ptr_array_add(paths, g_build_filename(store->root, path, NULL));
	catalog_find(store->binaries, lookup->wanted, paths);
	/* These have another id, but the user meant them and should hear why they will not do. */
	add_namesakes(store, path, paths);
	if (store->search.symfs)
		g_ptr_array_add(paths, g_build_filename(store->search.symfs, path, NULL));
	if (!is_vdso(path))
		g_ptr_array_add(paths, g_strdup(path));
	add_cache_paths(store, lookup->wanted, is_vdso(path) ? "vdso" : "elf", paths);
	if (try_paths(lookup, paths) || (is_vdso(path) && try_own_vdso(lookup)))
		return;

	catalog_find(store->added, lookup->wanted, paths);
	catalog_find(store->directories, lookup->wanted, paths);
	if (try_paths(lookup, paths))
		return;
	if (store->search.binaries)
		g_string_append(lookup->tried, ", each --binary");
	if (store->search.directories)
		g_string_append(lookup->tried, ", each --search-dir");
}

/* With nothing to verify, only a file that the user has pointed at will do. */
static void search_by_name(struct image_store *store, struct lookup *lookup)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const char *path = lookup->recorded_path;

	if (store->root)
		g_ptr_array_add(paths, g_build_filename(store->root, path, NULL));
	add_namesakes(store, path, paths);
	if (store->search.symfs)
		g_ptr_array_add(paths, g_build_filename(store->search.symfs, path, NULL));
	else if (!is_vdso(path))
		g_ptr_array_add(paths, g_strdup(path));
	try_paths(lookup, paths);
}

static void explain_failure(struct lookup *lookup, GError **error)
{
	const char *path = lookup->recorded_path;

	if (lookup->refusal)
		g_propagate_error(error, g_steal_pointer(&lookup->refusal));
	else if (is_vdso(path) && !lookup->wanted->value.size)
		fail(error, ERROR_NOT_FOUND,
		     "%s: not found, as the recording has no build id for it; "
		     "decode on the machine that recorded, or record to a file, without -z and with "
		     "--no-buildid-mmap",
		     path);
	else
		fail(error, ERROR_NOT_FOUND, "%s: not found (tried %s); %s", path,
		     lookup->tried->str,
		     is_vdso(path) ? "copy it from the recording machine with 'perf archive'"
				   : "say where it is with --symfs, --binary or --search-dir");
}

static void warn_unverified(struct image_store *store, const struct image *image)
{
	if (++store->unverified <= UNVERIFIED_NAMED)
		warning_emit(&store->warnings,
			     "%s: could not be verified as the file that ran, for want of a build "
			     "id; %s",
			     image->path,
			     image->id.is_digest ? "link with -Wl,--build-id"
						 : "record with --buildid-mmap");
	else if (store->unverified == UNVERIFIED_NAMED + 1)
		warning_emit(&store->warnings, "more files could not be verified either");
}

/* Takes @image, and returns the store's one image with its id. */
static const struct image *keep(struct image_store *store, struct image *image)
{
	const struct image *known = g_hash_table_lookup(store->images, &image->id);

	if (known) {
		image_free(image);
		return known;
	}
	g_hash_table_insert(store->images, &image->id, image);
	return image;
}

static const struct image *search(struct image_store *store, const char *recorded_path,
				  const struct image_id *wanted, GError **error)
{
	g_autoptr(GString) tried = g_string_new(NULL);
	struct lookup lookup = { .recorded_path = recorded_path,
				 .wanted = wanted,
				 .root = store->root,
				 .tried = tried };

	if (wanted->value.size)
		search_by_id(store, &lookup);
	else
		search_by_name(store, &lookup);
	if (!lookup.found) {
		explain_failure(&lookup, error);
		return NULL;
	}
	g_clear_error(&lookup.refusal);
	if (!wanted->value.size)
		warn_unverified(store, lookup.found);
	return keep(store, lookup.found);
}

const struct image *image_store_find(struct image_store *store, const char *recorded_path,
				     const struct image_id *wanted, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
	struct answer key = { .recorded_path = (char *)recorded_path, .wanted = *wanted };
	struct answer *answer = g_tree_lookup(store->answers, &key);

	if (!answer) {
		answer = g_memdup2(&key, sizeof(key));
		answer->recorded_path = g_strdup(recorded_path);
		if (wanted->value.size)
			answer->image = g_hash_table_lookup(store->images, wanted);
		if (!answer->image)
			answer->image = search(store, recorded_path, wanted, &answer->error);
		g_tree_insert(store->answers, answer, answer);
	}
	if (answer->error)
		g_propagate_error(error, g_error_copy(answer->error));
	return answer->image;
}

void image_store_foreach(struct image_store *store,
			 void (*visit)(const char *recorded_path, const struct image *image,
				       void *context),
			 void *context)
{
	FOR_EACH_NODE(node, store->answers) {
		const struct answer *answer = g_tree_node_value(node);

		if (answer->image)
			visit(answer->recorded_path, answer->image, context);
	}
}
