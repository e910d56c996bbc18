/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scanner turns the packets of one PSB period into a branch log, which either engine can
 * follow. Packets, errata, time and processes all end here: the locator turns each address into a
 * location in an image, by asking the clock when the packet was written and the timeline what was
 * mapped then. Trace that leads to no known code is tallied as loss. Each thread has a scanner of
 * its own.
 *
 * scan.c understands every packet. avx2.c and avx512.c take the common ones 64 bytes at a time.
 */
#ifndef PTCOV_DECODE_SCAN_SCAN_H
#define PTCOV_DECODE_SCAN_SCAN_H

#include "decode/engine/branch_log.h"
#include "decode/scan/locator.h"

struct scanner {
	struct locator locator;
	struct packet_reader reader;
	uint64_t last_ip;
	struct branch_log *log;
	size_t start;	 /* of the period in the slice */
	bool has_cyc;	 /* once one was seen */
	size_t readable; /* bytes of the slice, lookahead included */
	void (*scan_common_packets)(struct scanner *scanner); /* may be NULL */

	struct loss loss;
	GHashTable *missing; /* by struct mapped_file: how often it was entered */

	enum {
		TRACING_OFF,
		TRACING_OFF_OR_LOST, /* after an overflow */
		TRACING_STATED,	     /* a FUP said that it is on, which errata make unreliable */
		TRACING_KNOWN_CODE,
		TRACING_UNKNOWN_CODE,
	} state;
	uint64_t stated_ip;
	size_t state_offset;  /* of the FUP, or from where the code is unknown */
	struct place unknown; /* the code that is being passed over */

	bool in_psb;
	bool status_fup;  /* the next FUP is no interrupt */
	bool aborting;	  /* the next FUP is a TSX abort */
	bool interrupted; /* the next TIP is the target of an interrupt */
	unsigned int stack_loss;
	const struct address_space *stack_space; /* whose calls are on the return stack */
};

void scanner_init(struct scanner *scanner, struct traced_system *system,
		  enum decode_vectors vectors);
void scanner_clear(struct scanner *scanner);

/* Fills @log from the PSB period at @start in @slice, and returns where the period ends. */
size_t scan_period(struct scanner *scanner, const struct slice *slice, size_t start,
		   struct branch_log *log);

/* The vector scanners fetch one default PSB period ahead, since that is searched for a PSB next. */
#define PREFETCH_DISTANCE 16384

bool cpu_has_avx2_and_bmi2(void);
bool cpu_has_avx512(void);

/* In known code: takes the common packets, and stops at the first that needs the scanner proper. */
void scan_avx2(struct scanner *scanner);
void scan_avx512(struct scanner *scanner);

#endif /* PTCOV_DECODE_SCAN_SCAN_H */
