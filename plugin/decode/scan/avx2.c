// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scanner's inner loop for AVX2, with no branch per packet and none per TIP. Each kind of
 * header becomes a mask with a bit for each byte; the masks give the packet boundaries, and pext
 * gathers the outcomes. The TIPs then go to avx2_tips.c.
 *
 * A CPU overlaps the turns of a short loop much better than those of a long one, so each step goes
 * over a whole batch before the next begins.
 */
#include "decode/scan/avx2.h"

#define WINDOW 64
#define FIRST_BATCH 256
#define LANE 16
#define LONGEST_COMMON_PACKET 7

bool cpu_has_avx2_and_bmi2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

#define HALF (WINDOW / 2)
#define BATCH_WINDOWS (LONGEST_BATCH / WINDOW)

/* A bit for each byte of four windows. */
typedef uint64_t masks_t __attribute__((vector_size(32)));

#define WINDOWS_AT_ONCE 4

/* So many rounds nearly always settle where packets start, and show that they have. */
#define ROUNDS 4

/* A bit for each byte of a batch. */
union batch_mask {
	uint32_t halves[2 * BATCH_WINDOWS];
	uint64_t windows[BATCH_WINDOWS];
	masks_t vectors[BATCH_WINDOWS / WINDOWS_AT_ONCE];
};

/* Each bit describes the packet that would start at its byte. */
struct headers {
	union batch_mask tips;			 /* with 2, 4 or 6 bytes of address */
	union batch_mask tnts;			 /* short TNTs and PADs */
	union batch_mask over_1, over_3, over_5; /* common, and longer than that many bytes */
	union batch_mask short_cycs, long_cycs;	 /* of one byte and of three */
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

VECTOR uint32_t bytes_with_bit(__m256i bytes, int bit)
{
	return _mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7 - bit));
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

VECTOR void classify_cycs(struct headers *headers, size_t half, const uint8_t *bytes)
{
	/* A CYC goes on while its bytes are odd. */
	uint32_t cycs = bytes_with_bit(load(bytes), 0) & bytes_with_bit(load(bytes), 1);
	uint32_t over_1 = cycs & bytes_with_bit(load(bytes), 2);
	uint32_t over_2 = over_1 & bytes_with_bit(load(bytes + 1), 0);
	/* Under erratum SKD007, an OVF may follow a CYC's first byte. */
	uint32_t uncommon = (over_2 & bytes_with_bit(load(bytes + 2), 0)) |
			    bytes_with_bit(precedes_ovf(bytes), 7);

	headers->short_cycs.halves[half] = cycs & ~over_1;
	headers->over_1.halves[half] |= over_1 & ~uncommon;
	headers->long_cycs.halves[half] = over_2 & ~uncommon;
}

VECTOR void classify(struct headers *headers, const uint8_t *bytes, size_t windows, bool has_cyc)
{
#pragma GCC unroll 2
	for (size_t half = 0; half < 2 * windows; half++, bytes += HALF) {
		__m256i traits = traits_of(load(bytes));

		if (half % 2)
			__builtin_prefetch(bytes + PREFETCH_DISTANCE, 0, 2);
		headers->tnts.halves[half] =
			bytes_with_bit(~(load(bytes) | _mm256_srli_epi16(traits, IS_EXTENDED)), 0);
		headers->tips.halves[half] = bytes_with_bit(traits, IS_TIP);
		headers->over_1.halves[half] = bytes_with_bit(traits, IS_OVER_1);
		headers->over_3.halves[half] = bytes_with_bit(traits, IS_OVER_3);
		headers->over_5.halves[half] = bytes_with_bit(traits, IS_OVER_5);
		if (has_cyc)
			classify_cycs(headers, half, bytes);
	}
}

/* Of four windows: where packets would be longer than so many bytes. */
struct lengths {
	masks_t over_1, over_2, over_3, over_5;
};

/* The payload bytes of the packets at @starts: those in their own window, and those in the next. */
VECTOR masks_t payloads_within(const struct lengths *lengths, masks_t starts)
{
	masks_t pairs = (starts & lengths->over_3) << 3 | (starts & lengths->over_5) << 5;

	return (starts & lengths->over_1) << 1 | (starts & lengths->over_2) << 2 | pairs |
	       pairs << 1;
}

VECTOR masks_t payloads_beyond(const struct lengths *lengths, masks_t starts)
{
	masks_t pairs = (starts & lengths->over_3) >> 60 | (starts & lengths->over_5) >> 58;
	masks_t beyond = (starts & lengths->over_1) >> 63 | (starts & lengths->over_2) >> 62 |
			 pairs | pairs >> 1;

	/* Each moves on by one window, and the last comes round to the first. */
	return (masks_t)_mm256_permute4x64_epi64((__m256i)beyond, _MM_SHUFFLE(2, 1, 0, 3));
}

VECTOR bool is_zero(masks_t masks)
{
	return _mm256_testz_si256((__m256i)masks, (__m256i)masks);
}

/*
 * A payload byte can look like a header. Assume that every byte starts a packet, strike out the
 * payloads that follow, and repeat: each round is right for at least one more packet, and a few
 * nearly always settle all. The first of @carried has the payload bytes of an earlier packet.
 */
VECTOR masks_t packet_starts(const struct lengths *lengths, masks_t *carried)
{
	masks_t starts = ~(masks_t){ 0 }, before, beyond;
	int round = 0;

#pragma GCC unroll 5
	do {
		before = starts;
		beyond = payloads_beyond(lengths, starts);
		starts = ~(payloads_within(lengths, starts) |
			   (masks_t)_mm256_blend_epi32((__m256i)beyond, (__m256i)*carried, 3));
	} while (++round < ROUNDS || !is_zero(starts ^ before));
	*carried = beyond;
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

/* For each byte: how many outcomes its lane has up to there. */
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
	return _mm256_add_epi8(sums, _mm256_slli_si256(sums, 8));
}

/* The numbers of the bits that are set, a byte for each. A lane has at most six TIPs. */
VECTOR __m128i bit_numbers(uint32_t bits)
{
	uint64_t nibbles = _pext_u64(0xfedcba9876543210, _pdep_u64(bits, 0x1111111111111111) * 15);

	return _mm_cvtsi64_si128(_pdep_u64(nibbles, 0x0f0f0f0f0f0f0f0f));
}

/* The first byte in @masks, which are not all 0. */
VECTOR size_t first_byte(masks_t masks)
{
	size_t window = _tzcnt_u32(~_mm256_movemask_pd((__m256d)(masks == 0)));

	return window * WINDOW + _tzcnt_u64(masks[window]);
}

/*
 * Narrows the TIPs and TNTs of @headers to those that start a packet. Returns the offset of the
 * first packet that is uncommon, or that starts at or after @size.
 */
VECTOR size_t find_packets(struct headers *headers, size_t size, bool has_cyc)
{
	masks_t carried = { 0 };
	size_t i = 0;

	for (; i * WINDOWS_AT_ONCE * WINDOW < size; i++) {
		const masks_t ends = (masks_t){ 0, WINDOW, 2 * WINDOW, 3 * WINDOW } +
				     i * WINDOWS_AT_ONCE * WINDOW;
		struct lengths lengths = { headers->over_1.vectors[i], headers->tips.vectors[i],
					   headers->over_3.vectors[i], headers->over_5.vectors[i] };
		masks_t common = headers->tnts.vectors[i] | lengths.over_1, starts;

		if (has_cyc) {
			lengths.over_2 |= headers->long_cycs.vectors[i];
			common |= headers->short_cycs.vectors[i];
		}
		common &= ~(masks_t)_mm256_sllv_epi64(
			WORDS(-1), _mm256_subs_epu16(_mm256_set1_epi64x(size), (__m256i)ends));
		starts = packet_starts(&lengths, &carried);
		headers->tips.vectors[i] &= starts;
		headers->tnts.vectors[i] &= starts;
		if (!is_zero(starts & ~common))
			return i * WINDOWS_AT_ONCE * WINDOW + first_byte(starts & ~common);
	}
	return i * WINDOWS_AT_ONCE * WINDOW + _mm_popcnt_u64(carried[0]);
}

/* The TNTs of a batch, byte by byte. */
struct outcomes {
	uint64_t bits[LONGEST_BATCH / 8], masks[LONGEST_BATCH / 8];
	uint8_t so_far[LONGEST_BATCH]; /* how many there are in the lane up to each byte */
};

VECTOR void spread_tnts(struct outcomes *outcomes, const uint8_t *bytes, const uint32_t *chosen,
			size_t halves)
{
	for (size_t i = 0; i < halves; i++) {
		__m256i tnts = keep_bytes(load(bytes + i * HALF), chosen[i]);

		spread_outcomes(tnts, &outcomes->bits[4 * i], &outcomes->masks[4 * i]);
		_mm256_storeu_si256((__m256i *)&outcomes->so_far[i * HALF], outcomes_so_far(tnts));
	}
}

VECTOR void append_outcomes(struct branch_log *log, const struct outcomes *outcomes, size_t halves)
{
	uint8_t *to = log->outcomes + log->outcome_count / 8;
	uint64_t used = log->outcome_count % 8, pending = _bzhi_u32(*to, used);

	for (size_t half = 0; half < halves; half++) {
#pragma GCC unroll 4
		for (size_t i = 4 * half; i < 4 * half + 4; i++) {
			pending |= _pext_u64(outcomes->bits[i], outcomes->masks[i]) << used;
			used += _mm_popcnt_u64(outcomes->masks[i]);
			memcpy(to, &pending, sizeof(pending));
			to += used / 8;
			pending >>= used & 56;
			used %= 8;
		}
	}
	log->outcome_count = (to - log->outcomes) * 8 + used;
}

VECTOR void list_tips(struct batch *batch, const struct outcomes *outcomes, const uint32_t *chosen,
		      size_t halves)
{
	struct tip *to = batch->tips;
	uint32_t lane = 0; /* where it begins, as a struct tip */

	for (size_t half = 0; half < halves; half++) {
#pragma GCC unroll 2
		for (size_t i = 0; i < 2; i++) {
			const uint8_t *so_far = &outcomes->so_far[half * HALF + i * LANE];
			const uint32_t tips = chosen[half] >> i * LANE & UINT16_MAX;
			const __m128i offsets = bit_numbers(tips);
			const __m128i pairs = _mm_unpacklo_epi8(
				offsets,
				_mm_shuffle_epi8(_mm_loadu_si128((const void *)so_far), offsets));

			_mm256_storeu_si256(
				(__m256i *)to,
				_mm256_add_epi16(_mm256_cvtepu8_epi16(pairs), WORDS(lane)));
			lane += LANE + (so_far[LANE - 1] << 16);
			to += _mm_popcnt_u32(tips);
		}
	}
	batch->tip_count = to - batch->tips;
}

/* Appends the outcomes in the first @size bytes to @log, and lists the TIPs there in @batch. */
VECTOR void gather(struct branch_log *log, struct batch *batch, struct headers *headers,
		   size_t size)
{
	const size_t halves = (size + HALF - 1) / HALF;
	struct outcomes outcomes;

	if (size % HALF) {
		headers->tnts.halves[size / HALF] &= (1u << size % HALF) - 1;
		headers->tips.halves[size / HALF] &= (1u << size % HALF) - 1;
	}
	batch->first_outcome = log->outcome_count;
	spread_tnts(&outcomes, batch->bytes, headers->tnts.halves, halves);
	append_outcomes(log, &outcomes, halves);
	list_tips(batch, &outcomes, headers->tips.halves, halves);
}

WITH_AVX2 void scan_avx2(struct scanner *scanner)
{
	struct packet_reader *reader = &scanner->reader;
	/* Packets must end within the period, and whole windows are read. */
	const size_t end =
		MIN(reader->size - MIN(reader->size, LONGEST_COMMON_PACKET),
		    scanner->readable - MIN(scanner->readable, WINDOW + LONGEST_COMMON_PACKET));
	struct headers headers;
	struct batch batch;

	/* What follows an uncommon packet is read in vain, so batches start short. */
	for (size_t size = FIRST_BATCH; reader->offset < end; size = MIN(2 * size, LONGEST_BATCH)) {
		const size_t wanted = MIN(size, end - reader->offset);
		const size_t windows = (wanted + WINDOW - 1) / WINDOW;
		size_t found;

		batch.bytes = reader->data + reader->offset;
		if (scanner->has_cyc) {
			classify(&headers, batch.bytes, windows, true);
			found = find_packets(&headers, wanted, true);
		} else {
			classify(&headers, batch.bytes, windows, false);
			found = find_packets(&headers, wanted, false);
		}
		reader->offset += found;
		gather(scanner->log, &batch, &headers, MIN(found, wanted));
		if ((batch.tip_count && !scan_avx2_tips(scanner, &batch)) || found < wanted)
			return;
	}
}
