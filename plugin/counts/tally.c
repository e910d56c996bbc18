// SPDX-License-Identifier: GPL-2.0-only
#include "counts/tally.h"

#include "base/cursor.h"
#include "base/util.h"

/* The sizes, their number, and four numbers of up to ten bytes. */
#define LONGEST_PACKED_RUN (UINT8_MAX + 1 + 4 * 10)

struct tally {
	/*
	 * GBytes, each less than half the size of the one before. Adding a small piece to a large
	 * tally thus does not rewrite the whole.
	 */
	GPtrArray *pieces;
};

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

struct unpacker {
	struct cursor input, sizes;
	uint64_t taken, not_taken; /* of the run's last instruction */
	struct instruction_count current;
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
	struct instruction_count next = { .address = run->address, .count = run->count };

	for (size_t i = 0; i < run->length; i++, next.address += next.size) {
		next.size = run->sizes[i];
		packer_put(packer, &next);
	}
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

static struct unpacker unpacker_start(GBytes *packed)
{
	struct unpacker unpacker = { 0 };

	unpacker.input.data = g_bytes_get_data(packed, &unpacker.input.size);
	return unpacker;
}

/* Consumes nothing unless a whole run is there. */
static bool read_run(struct unpacker *unpacker)
{
	struct cursor input = unpacker->input;
	uint64_t distance;
	uint8_t length;

	if (!cursor_uleb(&input, &distance) || !cursor_u8(&input, &length) || !length ||
	    !cursor_take(&input, length, &unpacker->sizes) ||
	    !cursor_uleb(&input, &unpacker->current.count) ||
	    !cursor_uleb(&input, &unpacker->taken) || !cursor_uleb(&input, &unpacker->not_taken))
		return false;
	unpacker->current.address += distance;
	unpacker->input = input;
	return true;
}

static bool unpacker_next(struct unpacker *unpacker)
{
	struct instruction_count *current = &unpacker->current;

	if (cursor_left(&unpacker->sizes))
		current->address += current->size;
	else if (!read_run(unpacker))
		return false;
	cursor_u8(&unpacker->sizes, &current->size);
	current->taken = cursor_left(&unpacker->sizes) ? 0 : unpacker->taken;
	current->not_taken = cursor_left(&unpacker->sizes) ? 0 : unpacker->not_taken;
	return true;
}

static void absorb(struct instruction_count *sum, const struct instruction_count *other)
{
	sum->count = saturating_add(sum->count, other->count);
	sum->taken = saturating_add(sum->taken, other->taken);
	sum->not_taken = saturating_add(sum->not_taken, other->not_taken);
	sum->size = MAX(sum->size, other->size);
}

static GBytes *add_packed(GBytes *left, GBytes *right)
{
	struct unpacker a = unpacker_start(left), b = unpacker_start(right);
	struct packer *packer = packer_new();
	bool more_a = unpacker_next(&a), more_b = unpacker_next(&b);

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

GBytes *tally_pack(const struct instruction_count *instructions, size_t count)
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

bool tally_is_valid(GBytes *packed)
{
	struct unpacker unpacker = unpacker_start(packed);
	uint64_t previous = 0;

	for (size_t seen = 0; unpacker_next(&unpacker); seen++) {
		if (seen == TALLY_MAX_INSTRUCTIONS || !unpacker.current.count ||
		    (seen && unpacker.current.address <= previous))
			return false;
		previous = unpacker.current.address;
	}
	return !cursor_left(&unpacker.input);
}

struct tally *tally_new(void)
{
	struct tally *tally = g_new(struct tally, 1);

	tally->pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	return tally;
}

void tally_free(struct tally *tally)
{
	g_ptr_array_unref(tally->pieces);
	g_free(tally);
}

/* Replaces *@sum by its sum with @piece. */
static void add_into(GBytes **sum, GBytes *piece)
{
	g_autoptr(GBytes) before = *sum;

	*sum = before ? add_packed(piece, before) : g_bytes_ref(piece);
}

void tally_add(struct tally *tally, GBytes *packed)
{
	GPtrArray *pieces = tally->pieces;
	GBytes *sum = g_bytes_ref(packed);

	while (pieces->len &&
	       g_bytes_get_size(pieces->pdata[pieces->len - 1]) <= 2 * g_bytes_get_size(sum)) {
		add_into(&sum, pieces->pdata[pieces->len - 1]);
		g_ptr_array_remove_index(pieces, pieces->len - 1);
	}
	g_ptr_array_add(pieces, sum);
}

GBytes *tally_packed(const struct tally *tally)
{
	GBytes *sum = NULL;

	for (size_t i = tally->pieces->len; i--;)
		add_into(&sum, tally->pieces->pdata[i]);
	return sum ?: g_bytes_new(NULL, 0);
}

uint64_t tally_executed(const struct tally *tally)
{
	uint64_t executed = 0, product;

	for (size_t i = 0; i < tally->pieces->len; i++) {
		struct unpacker unpacker = unpacker_start(tally->pieces->pdata[i]);

		while (read_run(&unpacker))
			executed = __builtin_mul_overflow(unpacker.current.count,
							  unpacker.sizes.size, &product)
					   ? UINT64_MAX
					   : saturating_add(executed, product);
	}
	return executed;
}

GArray *tally_instructions(const struct tally *tally)
{
	GArray *instructions = g_array_new(FALSE, FALSE, sizeof(struct instruction_count));
	g_autoptr(GBytes) packed = tally_packed(tally);
	struct unpacker unpacker = unpacker_start(packed);

	while (unpacker_next(&unpacker))
		g_array_append_val(instructions, unpacker.current);
	return instructions;
}
