// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scanner's inner loop for AVX2, with no branch per packet and none per TIP. In a window of 64
 * bytes, each kind of header becomes a bit mask; the masks give the packet boundaries, and pext
 * gathers the outcomes. The TIPs of several windows go to avx2_tips.c as one batch.
 */
#include "decode/scan/avx2.h"

#define WINDOW 64
#define LANE 16
#define LONGEST_COMMON_PACKET 7

bool cpu_has_avx2_and_bmi2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

struct window {
	__m256i low, high;
};

VECTOR struct window load_window(const uint8_t *bytes)
{
	return (struct window){ load(bytes), load(bytes + 32) };
}

/* Bit n describes the packet that would start at byte n. */
struct headers {
	uint64_t tips;	 /* with 2, 4 or 6 bytes of address */
	uint64_t others; /* neither TNT, PAD, MTC, a short CYC nor one of those TIPs */
	uint64_t outcomes_or_pad;
	uint64_t over_1, over_2, over_3, over_5; /* longer than that many bytes */
};

VECTOR __m256i look_up(const uint8_t table[16], __m256i nibbles)
{
	return _mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)), nibbles);
}

VECTOR __m256i high_nibbles(__m256i bytes)
{
	return _mm256_srli_epi16(bytes, 4) & BYTES(0x0f);
}

VECTOR uint64_t bytes_with_bit(struct window window, int bit)
{
	return (uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(window.low, 7 - bit)) |
	       (uint64_t)_mm256_movemask_epi8(_mm256_slli_epi16(window.high, 7 - bit)) << 32;
}

/* The bits of a header's traits. */
enum {
	IS_EXTENDED = 3,
	IS_OVER_5,
	IS_OVER_3,
	IS_TIP,
	IS_OVER_1
};

VECTOR __m256i traits_of(__m256i bytes)
{
	/* No two of these headers share their high nibble. */
	static const uint8_t headers[16] = { 0x02, [2] = 0x2d, [4] = 0x4d, 0x59, 0x6d, [8] = 0x8d };
	static const uint8_t traits[16] = { 0x08, [2] = 0xc0, [4] = 0xe0, 0x80, 0xf0, [8] = 0xf0 };
	__m256i nibbles = high_nibbles(bytes);

	return look_up(traits, nibbles) & _mm256_cmpeq_epi8(bytes, look_up(headers, nibbles));
}

VECTOR __m256i precedes_ovf(const uint8_t *bytes)
{
	return _mm256_cmpeq_epi8(load(bytes + 1), BYTES(0x02)) &
	       _mm256_cmpeq_epi8(load(bytes + 2), BYTES(0xf3));
}

VECTOR void add_cycs(struct headers *headers, struct window window, const uint8_t *bytes)
{
	uint64_t odd = bytes_with_bit(window, 0);
	uint64_t cyc = odd & bytes_with_bit(window, 1);
	/* A CYC goes on while its bytes are odd; the two after the window count too. */
	uint64_t next_odd = odd >> 1 | (uint64_t)(bytes[WINDOW] & 1) << 63;
	uint64_t second_odd = next_odd >> 1 | (uint64_t)(bytes[WINDOW + 1] & 1) << 63;
	uint64_t over_1 = cyc & bytes_with_bit(window, 2), over_2 = over_1 & next_odd;
	/* Under erratum SKD007, an OVF may follow a CYC's first byte. */
	struct window before_ovf = { precedes_ovf(bytes), precedes_ovf(bytes + 32) };

	headers->others &= ~cyc;
	headers->others |= (over_2 & second_odd) | (over_1 & bytes_with_bit(before_ovf, 7));
	headers->over_1 |= over_1;
	headers->over_2 |= over_2;
}

VECTOR struct headers classify(const uint8_t *bytes, bool has_cyc)
{
	struct window window = load_window(bytes);
	struct window traits = { traits_of(window.low), traits_of(window.high) };
	struct window either = { window.low | _mm256_srli_epi16(traits.low, IS_EXTENDED),
				 window.high | _mm256_srli_epi16(traits.high, IS_EXTENDED) };
	uint64_t odd_or_extended = bytes_with_bit(either, 0);
	struct headers headers = {
		.tips = bytes_with_bit(traits, IS_TIP),
		.outcomes_or_pad = ~odd_or_extended,
		.over_1 = bytes_with_bit(traits, IS_OVER_1),
		.over_3 = bytes_with_bit(traits, IS_OVER_3),
		.over_5 = bytes_with_bit(traits, IS_OVER_5),
	};

	headers.over_2 = headers.tips;
	headers.others = odd_or_extended & ~headers.over_1;
	if (has_cyc)
		add_cycs(&headers, window, bytes);
	return headers;
}

/* The payload bytes of packets that start at @starts: within the window, or beyond it. */
VECTOR uint64_t payloads_within(const struct headers *headers, uint64_t starts)
{
	uint64_t pairs = (starts & headers->over_3) << 3 | (starts & headers->over_5) << 5;

	return (starts & headers->over_1) << 1 | (starts & headers->over_2) << 2 | pairs |
	       pairs << 1;
}

VECTOR uint64_t payloads_beyond(const struct headers *headers, uint64_t starts)
{
	uint64_t pairs = (starts & headers->over_3) >> 60 | (starts & headers->over_5) >> 58;

	return (starts & headers->over_1) >> 63 | (starts & headers->over_2) >> 62 | pairs |
	       pairs >> 1;
}

/*
 * A payload byte can look like a header. Assume that every byte starts a packet, strike out the
 * payloads that follow, and repeat: each round is right for at least one more packet, and two or
 * three nearly always settle the window.
 */
VECTOR uint64_t packet_starts(const struct headers *headers, uint64_t carried)
{
	uint64_t starts = ~carried, before;

#pragma GCC unroll 3
	for (int round = 0; round < 3; round++)
		starts = ~(payloads_within(headers, starts) | carried);
	do {
		before = starts;
		starts = ~(payloads_within(headers, starts) | carried);
	} while (starts != before);
	return starts;
}

/* The bytes that are in @chosen, and 0 for the others. */
VECTOR __m256i keep_bytes(__m256i bytes, uint32_t chosen)
{
	const __m256i own_byte =
		_mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
	const __m256i own_bit = _mm256_set1_epi64x(0x8040201008040201);

	return bytes &
	       _mm256_cmpeq_epi8(_mm256_shuffle_epi8(WORDS(chosen), own_byte) & own_bit, own_bit);
}

/* Mirrors each byte, so that outcomes run oldest lowest, and marks which of its bits they are. */
VECTOR void spread_outcomes(__m256i tnts, uint64_t *bits, uint64_t *masks)
{
	static const uint8_t mirror[16] = { 0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15 };
	__m256i mirrored = _mm256_slli_epi16(look_up(mirror, tnts & BYTES(0x0f)), 4) |
			   look_up(mirror, high_nibbles(tnts));
	/* The stop bit is now the lowest, and x ^ -x has the bits above the lowest. */
	__m256i above_stop = mirrored ^ _mm256_sub_epi8(BYTES(0), mirrored);

	_mm256_storeu_si256((__m256i *)bits, mirrored);
	_mm256_storeu_si256((__m256i *)masks, above_stop & BYTES(0x7f));
}

/* Writes bits one after another. */
struct appender {
	uint8_t *to;
	uint64_t pending, used; /* in the byte at @to */
};

/* @count is at most 56. */
VECTOR void append(struct appender *appender, uint64_t bits, uint64_t count)
{
	appender->pending |= bits << appender->used;
	memcpy(appender->to, &appender->pending, sizeof(appender->pending));
	appender->used += count;
	appender->to += appender->used / 8;
	appender->pending >>= appender->used & ~7u;
	appender->used %= 8;
}

VECTOR uint32_t appended(const struct appender *appender, const uint8_t *start)
{
	return (appender->to - start) * 8 + appender->used;
}

VECTOR void append_outcomes(struct appender *appender, __m256i tnts)
{
	uint64_t bits[4], masks[4];

	spread_outcomes(tnts, bits, masks);
	/* Loading them from memory is cheaper than what the compiler would do instead. */
	__asm__("" : "+m"(bits), "+m"(masks));
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		append(appender, _pext_u64(bits[i], masks[i]), _mm_popcnt_u64(masks[i]));
}

/* For each byte: how many outcomes there are up to there. */
VECTOR __m256i outcomes_so_far(__m256i tnts)
{
	static const uint8_t by_low[16] = {
		[4] = 1, [6] = 1, [8] = 2, [10] = 2, [12] = 2, [14] = 2
	};
	static const uint8_t by_high[16] = { 0, 3, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 6 };
	__m256i sums = _mm256_max_epu8(look_up(by_low, tnts & BYTES(0x0f)),
				       look_up(by_high, high_nibbles(tnts)));

	sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 1));
	sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 2));
	sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 4));
	sums = _mm256_add_epi8(sums, _mm256_slli_si256(sums, 8));
	return _mm256_add_epi8(
		sums,
		_mm256_shuffle_epi8(_mm256_permute2x128_si256(sums, sums, 0x08), BYTES(LANE - 1)));
}

/* The numbers of the bits that are set, a byte for each. A lane has at most six TIPs. */
VECTOR uint64_t bit_numbers(uint16_t bits)
{
	uint64_t nibbles = _pext_u64(0xfedcba9876543210, _pdep_u64(bits, 0x1111111111111111) * 15);

	return _pdep_u64(nibbles, 0x0f0f0f0f0f0f0f0f);
}

/* Widens eight @pairs of bytes, and adds @base to each. */
VECTOR void store_tips(struct tip *to, __m128i pairs, struct tip base)
{
	_mm256_storeu_si256((__m256i *)to,
			    _mm256_add_epi16(_mm256_cvtepu8_epi16(pairs),
					     WORDS(base.offset | base.outcomes << 16)));
}

/* Lists the @tips of half a window, which itself lies at @half. Returns the end of the list. */
VECTOR struct tip *list_tips(struct tip *to, uint32_t tips, __m256i tnts, struct tip half)
{
	__m256i offsets = _mm256_setr_m128i(_mm_cvtsi64_si128(bit_numbers(tips)),
					    _mm_cvtsi64_si128(bit_numbers(tips >> LANE)) |
						    _mm_set1_epi8(LANE));
	__m256i pairs =
		_mm256_unpacklo_epi8(offsets, _mm256_shuffle_epi8(outcomes_so_far(tnts), offsets));

	store_tips(to, _mm256_castsi256_si128(pairs), half);
	store_tips(to + _mm_popcnt_u32((uint16_t)tips), _mm256_extracti128_si256(pairs, 1), half);
	return to + _mm_popcnt_u32(tips);
}

/* Where the packets that matter start, window by window. */
struct layout {
	size_t windows;
	uint64_t tips[LONGEST_BATCH / WINDOW], tnts[LONGEST_BATCH / WINDOW];
};

/* Steps over the windows that start within @size bytes. Returns false at an uncommon packet. */
VECTOR bool find_packets(struct packet_reader *reader, size_t size, bool has_cyc,
			 struct layout *layout)
{
	const uint8_t *bytes = reader->data + reader->offset, *const end = bytes + size;
	uint64_t carried = 0; /* payload bytes of a packet that began in the window before */

	for (layout->windows = 0; bytes < end; bytes += WINDOW) {
		struct headers headers = classify(bytes, has_cyc);
		uint64_t starts = packet_starts(&headers, carried);
		uint64_t stops = starts & headers.others;

		__builtin_prefetch(bytes + PREFETCH_DISTANCE, 0, 2);
		carried = payloads_beyond(&headers, starts);
		starts &= ~stops & (stops - 1);
		layout->tips[layout->windows] = starts & headers.tips;
		layout->tnts[layout->windows++] = starts & headers.outcomes_or_pad;
		if (stops) {
			reader->offset = bytes - reader->data + _tzcnt_u64(stops);
			return false;
		}
	}
	reader->offset = bytes - reader->data + _mm_popcnt_u64(carried);
	return true;
}

/* Appends the outcomes to @log, and lists the TIPs in @batch. */
VECTOR void gather(struct branch_log *log, struct batch *batch, const struct layout *layout)
{
	uint8_t *const outcomes = log->outcomes;
	const uint8_t *const bytes = batch->bytes;
	const uint32_t first = log->outcome_count;
	struct tip *tip = batch->tips;
	struct appender appender = { outcomes + first / 8,
				     _bzhi_u32(outcomes[first / 8], first % 8), first % 8 };

	for (size_t i = 0; i < layout->windows; i++) {
		const uint64_t tips = layout->tips[i], chosen = layout->tnts[i];

#pragma GCC unroll 2
		for (size_t half = 0; half < WINDOW; half += WINDOW / 2) {
			const struct tip start = { i * WINDOW + half,
						   appended(&appender, outcomes) - first };
			__m256i tnts = keep_bytes(load(bytes + start.offset), chosen >> half);

			if (tips)
				tip = list_tips(tip, tips >> half, tnts, start);
			append_outcomes(&appender, tnts);
		}
	}
	batch->first_outcome = first;
	batch->tip_count = tip - batch->tips;
	log->outcome_count = appended(&appender, outcomes);
}

__attribute__((FEATURES)) void scan_avx2(struct scanner *scanner)
{
	struct packet_reader *reader = &scanner->reader;
	struct layout layout;
	struct batch batch;
	bool more = true;

	/* What follows a TIP into unknown code is read in vain, so batches start short. */
	for (size_t size = WINDOW; more; size = MIN(2 * size, LONGEST_BATCH)) {
		size_t left = reader->size - reader->offset;

		if (left <= WINDOW + LONGEST_COMMON_PACKET)
			return;
		batch.bytes = reader->data + reader->offset;
		more = find_packets(reader, MIN(size, left - WINDOW - LONGEST_COMMON_PACKET),
				    scanner->has_cyc, &layout);
		gather(scanner->log, &batch, &layout);
		if (batch.tip_count && !scan_avx2_tips(scanner, &batch))
			return;
	}
}
