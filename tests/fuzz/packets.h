/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_FUZZ_PACKETS_H
#define PTCOV_FUZZ_PACKETS_H

#include "../unit/support/engines.h"

#define PACKETS_PROGRAMS 8

/* What precedes the trace in an input of the packets target. */
struct packets_header {
	uint8_t program; /* the seed of program_new(), modulo PACKETS_PROGRAMS */
	uint8_t cpu_model;
	uint8_t missing_images; /* modulo PROGRAM_IMAGES */
};

#endif /* PTCOV_FUZZ_PACKETS_H */
