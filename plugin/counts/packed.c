// SPDX-License-Identifier: GPL-2.0-only
#include "counts/packed.h"

#include "base/array.h"
#include "base/util.h"

/* The sizes, their number, and four numbers of up to ten bytes. */
#define LONGEST_PACKED_RUN (UINT8_MAX + 1 + 4 * 10)

void ranges_unite(GArray *ranges)
{
	struct address_range *range = (struct address_range *)ranges->data;
	size_t kept = 0;

	g_array_sort(ranges, array_compare_addresses);
	for (size_t i = 0; i < ranges->len; i++) {
		if (kept && range[i].start <= range[kept - 1].end)
			range[kept - 1].end = MAX(range[kept - 1].end, range[i].end);
		else if (range[i].start < range[i].end)
			range[kept++] = range[i];
	}
	g_array_set_size(ranges, kept);
}

/* Gathers adjacent instructions with one count into runs. Only a run's last may be a branch. */
struct packer {
	GString *out;
	size_t size;	   /* of what has been written to @out */
	uint64_t previous; /* the address of the last instruction that was written */
	uint64_t start;
	struct instruction_count last;
	uint8_t length;
	uint8_t sizes[UINT8_MAX];
};

static char *put_uleb(char *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	return to;
}

/* A large program has a million runs, so this writes in place. */
static void packer_flush(struct packer *packer)
{
	GString *out = packer->out;
	char *to;

	if (!packer->length)
		return;
	if (out->len - packer->size < LONGEST_PACKED_RUN)
		g_string_set_size(out, 2 * out->len + LONGEST_PACKED_RUN);
	to = put_uleb(out->str + packer->size, packer->start - packer->previous);
	*to++ = (char)packer->length;
	/* A fixed size is quicker to copy, and nearly always enough. */
	memcpy(to, packer->sizes, 16);
	if (packer->length > 16)
		memcpy(to, packer->sizes, packer->length);
	to = put_uleb(to + packer->length, packer->last.count);
	to = put_uleb(to, packer->last.taken);
	to = put_uleb(to, packer->last.not_taken);
	packer->size = to - out->str;
	packer->previous = packer->last.address;
	packer->length = 0;
}

static inline void packer_put(struct packer *packer, const struct instruction_count *next)
{
	const struct instruction_count *last = &packer->last;

	if (next->address != last->address + last->size || next->count != last->count ||
	    last->taken || last->not_taken || packer->length == UINT8_MAX)
		packer_flush(packer);
	if (!packer->length)
		packer->start = next->address;
	packer->sizes[packer->length++] = next->size;
	packer->last = *next;
}

struct packer *packer_new(void)
{
	struct packer *packer = g_new0(struct packer, 1);

	packer->out = g_string_new(NULL);
	return packer;
}

void packer_add(struct packer *packer, const struct instruction_run *run)
{
	struct instruction_count next = { run->address, run->count, .size = run->sizes[0] };

	packer_put(packer, &next);
	/* The others join the run of the first, for as long as that has room. */
	for (size_t i = 1; i < run->length; i++) {
		next.address += next.size;
		next.size = run->sizes[i];
		if (packer->length < UINT8_MAX) {
			packer->sizes[packer->length++] = next.size;
			continue;
		}
		packer->last.address = next.address - run->sizes[i - 1];
		packer_put(packer, &next);
	}
	packer->last.address = next.address;
	packer->last.size = next.size;
	packer->last.taken = run->taken;
	packer->last.not_taken = run->not_taken;
}

GBytes *packer_finish(struct packer *packer)
{
	size_t size;
	char *packed;

	packer_flush(packer);
	size = packer->size;
	packed = g_string_free(packer->out, FALSE);
	g_free(packer);
	/* A GString may hold twice the memory that it needs. */
	return g_bytes_new_take(g_realloc(packed, size), size);
}

/* Steps through the instructions of valid runs. */
struct unpacker {
	struct cursor in;
	struct packed_run run;
	uint8_t index; /* of the next instruction in the run */
	struct instruction_count current;
};

static bool unpacker_next(struct unpacker *unpacker)
{
	struct instruction_count *current = &unpacker->current;
	struct packed_run *run = &unpacker->run;

	if (unpacker->index < run->length) {
		current->address += current->size;
	} else {
		run->last_address = current->address;
		if (!packed_read_run(&unpacker->in, run))
			return false;
		*current = (struct instruction_count){ run->address, .count = run->counts.count };
		unpacker->index = 0;
	}
	current->size = run->sizes[unpacker->index++];
	if (unpacker->index == run->length) {
		current->taken = run->counts.taken;
		current->not_taken = run->counts.not_taken;
	}
	return true;
}

static void absorb(struct instruction_count *sum, const struct instruction_count *other)
{
	sum->count = saturating_add(sum->count, other->count);
	sum->taken = saturating_add(sum->taken, other->taken);
	sum->not_taken = saturating_add(sum->not_taken, other->not_taken);
	sum->size = MAX(sum->size, other->size);
}

GBytes *packed_add(GBytes *left, GBytes *right)
{
	struct unpacker a = { .in = cursor_of(left) }, b = { .in = cursor_of(right) };
	bool more_a = unpacker_next(&a), more_b = unpacker_next(&b);
	struct packer *packer = packer_new();

	while (more_a || more_b) {
		int order = more_a && more_b ? COMPARE(a.current.address, b.current.address)
					     : more_b - more_a;
		struct instruction_count sum = order <= 0 ? a.current : b.current;

		if (!order)
			absorb(&sum, &b.current);
		packer_put(packer, &sum);
		if (order <= 0)
			more_a = unpacker_next(&a);
		if (order >= 0)
			more_b = unpacker_next(&b);
	}
	return packer_finish(packer);
}

GBytes *packed_from(const struct instruction_count *instructions, size_t count)
{
	struct packer *packer = packer_new();

	for (size_t i = 0; i < count;) {
		struct instruction_count sum = instructions[i++];

		while (i < count && instructions[i].address == sum.address)
			absorb(&sum, &instructions[i++]);
		if (sum.count)
			packer_put(packer, &sum);
	}
	return packer_finish(packer);
}

bool packed_measure_run(struct packed_run *run)
{
	uint64_t last = run->address;
	bool has_empty = false;

	for (size_t i = 0; i + 1 < run->length; i++) {
		has_empty |= !run->sizes[i];
		last += run->sizes[i];
	}
	run->last_address = last;
	return !has_empty && last >= run->address;
}

bool packed_is_valid(GBytes *packed)
{
	struct cursor in = cursor_of(packed);
	struct packed_run run = { 0 };

	for (bool first = true; cursor_left(&in); first = false)
		if (!packed_read_run(&in, &run) || (!first && run.address <= run.last_address) ||
		    !packed_measure_run(&run) || !run.counts.count)
			return false;
	return true;
}

bool packed_is_too_long(GBytes *packed)
{
	struct cursor in = cursor_of(packed);
	struct packed_run run = { 0 };
	size_t instructions = 0;

	/* Each instruction takes more than a byte, so few need to be counted. */
	while (in.size > PACKED_MAX_INSTRUCTIONS && packed_read_run(&in, &run))
		instructions += run.length;
	return instructions > PACKED_MAX_INSTRUCTIONS;
}

uint64_t packed_executed(GBytes *packed)
{
	struct cursor in = cursor_of(packed);
	struct packed_run run = { 0 };
	uint64_t executed = 0, product;

	while (packed_read_run(&in, &run))
		executed = __builtin_mul_overflow(run.counts.count, run.length, &product)
				   ? UINT64_MAX
				   : saturating_add(executed, product);
	return executed;
}

void unpacked_add_run(struct unpacked *unpacked, const struct packed_run *run)
{
	struct instruction_count at = { run->address, .count = run->counts.count };

	for (size_t i = 0; i < run->length; i++, at.address += at.size) {
		const struct packed_run one = { at.address, .last_address = at.address };

		at.size = run->sizes[i];
		if (i + 1 == run->length) {
			at.taken = run->counts.taken;
			at.not_taken = run->counts.not_taken;
		}
		if (unpacked_wants(unpacked, &one))
			g_array_append_val(unpacked->instructions, at);
	}
}

void unpacked_add(struct unpacked *unpacked, GBytes *packed)
{
	struct cursor in = cursor_of(packed);
	struct packed_run run = { 0 };

	while (packed_read_run(&in, &run) && packed_measure_run(&run))
		if (unpacked_wants(unpacked, &run))
			unpacked_add_run(unpacked, &run);
}
