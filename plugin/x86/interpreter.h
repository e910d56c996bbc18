/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_X86_INTERPRETER_H
#define PTCOV_X86_INTERPRETER_H

/*
 * Works out which way some code would jump if one register or variable had a given value. It knows
 * the few instructions that compilers make comparisons and switches from. Whatever any other
 * instruction writes becomes unknown.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A general register, or memory as an instruction addresses it. */
struct storage {
	int64_t displacement;
	uint8_t base, index; /* registers, numbered from 1; 0 for none */
	uint8_t scale;
	bool is_memory; /* otherwise it is the register @base itself */
};

struct interpreter;

struct interpreter *interpreter_new(bool is_64_bit);

/*
 * Makes the instruction at @code the one that the functions below apply to. The bytes must not
 * change while @interpreter lives.
 */
void interpreter_load(struct interpreter *interpreter, const uint8_t *code, size_t size);

/* Finds what the instruction compares with a constant, or uses as the index into a table. */
bool interpreter_find_subject(const struct interpreter *interpreter, struct storage *subject);

/* What an instruction puts into some storage. */
enum value_origin {
	ORIGIN_EARLIER, /* nothing */
	ORIGIN_COPY,
	ORIGIN_ADJUSTED, /* a copy with a constant added, or with some bits set or cleared */
	ORIGIN_TRUTH,	 /* the outcome of a comparison */
	ORIGIN_OTHER,
};

/* For a copy, adjusted or not, this also moves @storage to the original. */
enum value_origin interpreter_trace_back(const struct interpreter *interpreter,
					 struct storage *storage);

/* Forgets everything but that @subject holds @value. */
void interpreter_assume(struct interpreter *interpreter, const struct storage *subject,
			int64_t value);
void interpreter_run(struct interpreter *interpreter);

/* Whether it is known which way the conditional jump goes. If so, sets @is_taken. */
bool interpreter_decides(const struct interpreter *interpreter, bool *is_taken);

/* Whether the last look-up in a table of addresses had a known index. If so, sets @index. */
bool interpreter_table_index(const struct interpreter *interpreter, uint64_t *index);

#endif /* PTCOV_X86_INTERPRETER_H */
