/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_BARE_CODE_H
#define PTCOV_DECODE_SCAN_BARE_CODE_H

#include "decode/engine/options.h"

/*
 * The code of a bare trace comes in pieces, often single pages, and control flows freely between
 * them: by a direct branch, or by running off the end of one, even in the middle of an instruction.
 * The engines follow control only within an image, so this joins the pieces that are within reach
 * of each other into one image each, whose addresses and file offsets are the trace's addresses.
 *
 * Returns a new array of struct image, which borrow from the images of @raw.
 */
GPtrArray *bare_code_join(const struct raw_target *raw);

#endif /* PTCOV_DECODE_SCAN_BARE_CODE_H */
