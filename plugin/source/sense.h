/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_SENSE_H
#define PTCOV_SOURCE_SENSE_H

#include "cfg/body.h"

/* Which way a conditional jump goes when the source's condition is true. */
enum sense {
	SENSE_UNKNOWN,
	SENSE_FALLS,
	SENSE_JUMPS
};

/* A new array with an element for each block. */
enum sense *senses_derive(const struct body *body);

#endif /* PTCOV_SOURCE_SENSE_H */
