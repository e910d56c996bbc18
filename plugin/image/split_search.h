/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_SPLIT_SEARCH_H
#define PTCOV_IMAGE_SPLIT_SEARCH_H

#include "image/debug.h"
#include "image/split_dwarf.h"

/* Finds the .dwo files and .dwp packages of an image that was built with -gsplit-dwarf. */

/* Opens the split unit that belongs to @skeleton. Returns NULL if no file has it. */
struct split_dwarf *split_search_open(struct image_debug *debug, Dwarf_Die *skeleton);

/* A new array of the paths of the files that hold the image's split units, each once. */
GPtrArray *split_search_list(struct image_debug *debug);

/* Fails if a .dwo file is a FIFO or a device, which would block libdw. */
bool split_search_check(struct image_debug *debug, GError **error);

#endif /* PTCOV_IMAGE_SPLIT_SEARCH_H */
