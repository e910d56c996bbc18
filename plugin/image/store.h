/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_STORE_H
#define PTCOV_IMAGE_STORE_H

#include "image/dwarf_file.h"
#include "image/image.h"

/*
 * An image is an ELF file that ran. A recorded path and a build id go in; the store looks for that
 * very build, and a verified struct image comes out, which the store owns. debug.h then finds the
 * image's DWARF and symbols, wherever they have been split off to.
 */

/* Where to look besides the recorded path and perf's build-id cache. Any member may be NULL. */
struct image_search {
	char *symfs;
	char **binaries;    /* --binary */
	char **directories; /* --search-dir */
};

/* Finds and verifies images, and opens each one once. Safe from many threads. */
struct image_store;

/* Copies @search. */
struct image_store *image_store_new(const struct image_search *search,
				    const struct warning_sink *warnings);
void image_store_free(struct image_store *store);
DEFINE_AUTO(image_store, image_store_free)

/*
 * These two serve bundles; no other thread may be using @store. Until the root is set again, which
 * may be to NULL, a recorded path P is looked for at @root/P first. An added file is found by its
 * id.
 */
void image_store_set_root(struct image_store *store, const char *root);
void image_store_add_file(struct image_store *store, const char *path);

/*
 * Returns the image that was at @recorded_path and has the id @wanted; the store owns it. Equal
 * contents give the same pointer. An id of size 0 accepts the file at the path, unverified. The
 * error names the places tried, or both ids, and the remedy.
 */
const struct image *image_store_find(struct image_store *store, const char *recorded_path,
				     const struct image_id *wanted, GError **error);

/*
 * Visits what was found since the root last changed, by recorded path and then id. No other
 * thread may be using @store.
 */
void image_store_foreach(struct image_store *store,
			 void (*visit)(const char *recorded_path, const struct image *image,
				       void *context),
			 void *context);

/* Whether it has accepted a file unverified, and so has warned. No other thread may be using it. */
bool image_store_has_unverified(const struct image_store *store);

const struct image_search *image_store_search(const struct image_store *store);
struct decompressor *image_store_decompressor(const struct image_store *store);

/* A new array of the paths of files that may hold the debug information of @id, best first. */
GPtrArray *image_store_debug_candidates(struct image_store *store, const struct image_id *id);

#endif /* PTCOV_IMAGE_STORE_H */
