// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scanner's inner loop for AVX-512, with no branch per packet and none per TIP. A byte
 * permutation says where the next packet would start from each byte; composing it with itself
 * lists the packets. The TIPs among them are then decompressed and located sixteen at a time.
 */
#include "decode/scan/scan.h"

#include <immintrin.h>

#define FEATURES                                                                                   \
	target("avx512f,avx512cd,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,avx512bitalg,avx512vpopcntdq,gfni,bmi,bmi2,popcnt")
#define VECTOR static inline __attribute__((always_inline, FEATURES))

#define WINDOW 64
#define TIPS_AT_ONCE 16

bool cpu_has_avx512(void)
{
	return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg") &&
	       __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("gfni");
}

#define BYTES(value) _mm512_set1_epi8(value)
#define WORDS(value) _mm512_set1_epi32(value)
#define EIGHT(first) (UINT64_C(0x0706050403020100) + UINT64_C(0x0101010101010101) * (first))

VECTOR __m512i byte_indexes(void)
{
	return _mm512_setr_epi64(EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40),
				 EIGHT(48), EIGHT(56));
}

VECTOR __m512i cyc_sizes(const uint8_t *at, __m512i bytes)
{
	__m512i second = _mm512_loadu_si512(at + 1), third = _mm512_loadu_si512(at + 2);
	/* Under erratum SKD007, an OVF may follow a CYC's first byte. */
	__mmask64 not_ovf =
		_mm512_test_epi8_mask((second ^ BYTES(0x02)) | (third ^ BYTES(0xf3)), BYTES(0xff));
	__m512i two = _mm512_maskz_mov_epi8(not_ovf, BYTES(2));
	__m512i three = _mm512_maskz_mov_epi8(_mm512_testn_epi8_mask(third, BYTES(1)), BYTES(3));

	return _mm512_mask_mov_epi8(
		BYTES(1), _mm512_test_epi8_mask(bytes, BYTES(4)),
		_mm512_mask_mov_epi8(two, _mm512_test_epi8_mask(second, BYTES(1)), three));
}

/* The size of the packet that would start at each byte, or 0 if it is not a common one. */
VECTOR __m512i packet_sizes(const uint8_t *at, __m512i bytes, bool has_cyc)
{
	/* By half an odd header. */
	static const uint8_t odd_sizes[2 * WINDOW] = {
		[0x2d / 2] = 3, [0x4d / 2] = 5, [0x6d / 2] = 7, [0x8d / 2] = 7, [0x59 / 2] = 2,
	};
	__m512i if_odd =
		_mm512_permutex2var_epi8(_mm512_loadu_si512(odd_sizes), _mm512_srli_epi16(bytes, 1),
					 _mm512_loadu_si512(odd_sizes + WINDOW));
	__m512i if_even = _mm512_min_epu8(bytes ^ BYTES(2), BYTES(1));
	__m512i sizes =
		_mm512_mask_mov_epi8(if_even, _mm512_test_epi8_mask(bytes, BYTES(1)), if_odd);

	if (!has_cyc)
		return sizes;
	return _mm512_mask_mov_epi8(sizes, _mm512_testn_epi8_mask(~bytes, BYTES(3)),
				    cyc_sizes(at, bytes));
}

/* Byte n of each vector is about the window's n-th packet. */
struct packets {
	__m512i starts, headers;
	__m512i bytes;	  /* the window itself */
	__mmask64 whole;  /* all that come before the one at @end */
	unsigned int end; /* of the first that is uncommon or reaches the end of the window */
};

VECTOR struct packets list_packets(const uint8_t *at, bool has_cyc)
{
	static const uint64_t with_bit[] = { 0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc,
					     0xf0f0f0f0f0f0f0f0, 0xff00ff00ff00ff00,
					     0xffff0000ffff0000, 0xffffffff00000000 };
	__m512i bytes = _mm512_loadu_si512(at);
	__m512i next = _mm512_add_epi8(byte_indexes(), packet_sizes(at, bytes, has_cyc));
	__m512i starts = _mm512_setzero_si512();
	unsigned int end;

	/* The packet at the end leads to itself, so the list ends in repeats of it. */
	next = _mm512_mask_mov_epi8(next, _mm512_cmpge_epu8_mask(next, BYTES(WINDOW)),
				    byte_indexes());
#pragma GCC unroll 6
	for (size_t bit = 0; bit < G_N_ELEMENTS(with_bit); bit++) {
		starts = _mm512_mask_permutexvar_epi8(starts, with_bit[bit], starts, next);
		next = _mm512_permutexvar_epi8(next, next);
	}
	end = (uint8_t)_mm512_cvtsi512_si32(next);
	return (struct packets){
		.bytes = bytes,
		.starts = starts,
		.headers = _mm512_permutexvar_epi8(starts, bytes),
		.whole = _mm512_cmpneq_epi8_mask(starts, BYTES(end)),
		.end = end,
	};
}

/* Appends the outcomes of the TNTs, and returns how many each packet has. */
VECTOR __m512i append_outcomes(uint8_t *outcomes, uint32_t *count, const struct packets *packets)
{
	const __m512i mirror = _mm512_set1_epi64(0x8040201008040201);
	__mmask64 tnts = _mm512_mask_testn_epi8_mask(packets->whole, packets->headers, BYTES(1));
	/* Mirrored, the stop bit is the lowest, and x ^ -x has the bits above the lowest. */
	__m512i mirrored = _mm512_maskz_gf2p8affine_epi64_epi8(tnts, packets->headers, mirror, 0);
	__m512i is_outcome = (mirrored ^ _mm512_sub_epi8(BYTES(0), mirrored)) & BYTES(0x7f);
	uint64_t pending = _bzhi_u32(outcomes[*count / 8], *count % 8);
	uint64_t bits[WINDOW / 8], masks[WINDOW / 8];
	unsigned int used = *count % 8, groups = (_mm_popcnt_u64(tnts) + 7) / 8;
	uint8_t *to = outcomes + *count / 8;

	_mm512_storeu_si512(bits, _mm512_mask_compress_epi8(BYTES(0), tnts, mirrored));
	_mm512_storeu_si512(masks, _mm512_mask_compress_epi8(BYTES(0), tnts, is_outcome));
	for (unsigned int i = 0; i < groups; i++) {
		pending |= _pext_u64(bits[i], masks[i]) << used;
		memcpy(to, &pending, sizeof(pending));
		used += _mm_popcnt_u64(masks[i]);
		to += used / 8;
		pending >>= used & ~7u;
		used %= 8;
	}
	*to = pending;
	*count = (to - outcomes) * 8 + used;
	return _mm512_popcnt_epi8(is_outcome);
}

/* For each packet number in @numbers: the sum of @counts over the packets before it. */
VECTOR __m512i sums_before(__m512i counts, __m512i numbers)
{
	__m512i within = _mm512_mullo_epi64(counts, _mm512_set1_epi64(0x0101010101010100));
	__m512i groups = _mm512_alignr_epi64(_mm512_sad_epu8(counts, BYTES(0)), BYTES(0), 7);

	groups += _mm512_alignr_epi64(groups, BYTES(0), 7);
	groups += _mm512_alignr_epi64(groups, BYTES(0), 6);
	groups += _mm512_alignr_epi64(groups, BYTES(0), 4);
	return _mm512_add_epi32(
		_mm512_maskz_permutexvar_epi8(0x1111111111111111, numbers, within),
		_mm512_permutexvar_epi32(_mm512_srli_epi32(numbers, 2) & WORDS(14), groups));
}

/* Each word's own value if it is in @given, else that of the last one that is, else @earlier. */
VECTOR __m512i inherit(__m512i values, __mmask16 given, __m512i earlier)
{
	const __m512i up_to_own =
		_mm512_setr_epi32(0x1, 0x3, 0x7, 0xf, 0x1f, 0x3f, 0x7f, 0xff, 0x1ff, 0x3ff, 0x7ff,
				  0xfff, 0x1fff, 0x3fff, 0x7fff, 0xffff);
	__m512i rank = _mm512_popcnt_epi32(_mm512_broadcastmw_epi32(given) & up_to_own);

	return _mm512_permutex2var_epi32(_mm512_mask_compress_epi32(values, given, values),
					 _mm512_sub_epi32(rank, WORDS(1)), earlier);
}

/* Bits 0 to 31 and 32 to 47 of sixteen addresses. */
struct addresses {
	__m512i low, high;
};

VECTOR struct addresses decompress(__m512i bytes, __m512i starts, struct addresses last)
{
	__m512i spread = _mm512_mullo_epi32(starts, WORDS(0x01010101));
	__m512i low = _mm512_permutexvar_epi8(_mm512_add_epi8(spread, WORDS(0x04030201)), bytes);
	/* The header goes on top, where it orders the compressions. */
	__m512i high = _mm512_permutexvar_epi8(_mm512_add_epi8(spread, WORDS(0x00000605)), bytes);
	__m512i middle = inherit(low, _mm512_cmpge_epu32_mask(high, WORDS(0x4d000000)), last.low);

	return (struct addresses){
		.low = _mm512_mask_mov_epi16(low, 0xaaaaaaaa, middle),
		.high = inherit(high & WORDS(0xffff),
				_mm512_cmpge_epu32_mask(high, WORDS(0x6d000000)), last.high),
	};
}

/* The hot places in halves. One that crosses a multiple of 4 GiB is cut short there. */
struct places {
	__m512i low[HOT_PLACES], high[HOT_PLACES], size[HOT_PLACES], offset[HOT_PLACES];
};

VECTOR void split_places(struct places *places, const struct hot_places *hot)
{
	for (int i = 0; i < HOT_PLACES; i++) {
		uint32_t low = hot->start[i];

		places->low[i] = WORDS(low);
		places->high[i] = WORDS(hot->start[i] >> 32);
		/* From bit 47 on, an address would need its sign extended. */
		places->size[i] = WORDS(hot->start[i] >> 47 ? 0 : MIN(hot->size[i], ~low));
		places->offset[i] = WORDS(hot->offset[i]);
	}
}

VECTOR __m512i locate(const struct places *places, struct addresses addresses)
{
	__m512i locations = WORDS(NOWHERE);

#pragma GCC unroll 4
	for (int i = 0; i < HOT_PLACES; i++) {
		__mmask16 inside = _mm512_mask_cmplt_epu32_mask(
			_mm512_cmpeq_epi32_mask(addresses.high, places->high[i]),
			_mm512_sub_epi32(addresses.low, places->low[i]), places->size[i]);

		locations =
			_mm512_mask_add_epi32(locations, inside, addresses.low, places->offset[i]);
	}
	return locations;
}

VECTOR void store_events(struct branch_log *log, __m512i outcomes, __m512i locations,
			 __m512i offsets)
{
	const __m512i first =
		_mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
	const __m512i second = _mm512_add_epi32(first, WORDS(TIPS_AT_ONCE / 2));
	struct branch_event *events = log->events + log->event_count;

	_mm512_storeu_si512(events, _mm512_permutex2var_epi32(outcomes, first, locations));
	_mm512_storeu_si512(events + TIPS_AT_ONCE / 2,
			    _mm512_permutex2var_epi32(outcomes, second, locations));
	_mm512_storeu_si512(log->offsets + log->event_count, offsets);
}

VECTOR __m512i first_sixteen(__mmask64 chosen, __m512i bytes)
{
	return _mm512_cvtepu8_epi32(
		_mm512_castsi512_si128(_mm512_mask_compress_epi8(bytes, chosen, bytes)));
}

VECTOR uint32_t word_at(__m512i words, unsigned int index)
{
	return _mm512_cvtsi512_si32(_mm512_permutexvar_epi32(WORDS(index), words));
}

/* Ends the list before its seventeenth TIP, and returns the others. */
VECTOR __mmask64 limit_tips(struct packets *packets)
{
	__mmask64 tips = _mm512_mask_cmpeq_epi8_mask(packets->whole, packets->headers & BYTES(0x1f),
						     BYTES(0x0d));
	uint64_t excess = _pdep_u64(UINT64_C(1) << TIPS_AT_ONCE, tips);

	if (excess) {
		packets->whole = excess - 1;
		packets->end = (uint8_t)_mm512_cvtsi512_si32(
			_mm512_permutexvar_epi8(BYTES(_tzcnt_u64(excess)), packets->starts));
	}
	return tips & packets->whole;
}

__attribute__((FEATURES)) void scan_avx512(struct scanner *scanner)
{
	struct branch_log *log = scanner->log;
	const uint8_t *period = scanner->reader.data + scanner->start;
	size_t offset = scanner->reader.offset - scanner->start;
	size_t size = scanner->reader.size - scanner->start;
	struct addresses last = { WORDS(scanner->last_ip), WORDS(scanner->last_ip >> 32) };
	uint32_t count = log->outcome_count;
	const bool has_cyc = scanner->has_cyc;
	struct packets following;
	struct places places;

	if (scanner->last_ip >> 47 || offset + 2 * WINDOW + 2 > size)
		return;
	split_places(&places, &scanner->locator.hot);
	following = list_packets(period + offset, has_cyc);
	while (offset + 2 * WINDOW + 2 <= size) {
		struct packets packets = following;
		__mmask64 tips = limit_tips(&packets);

		/* Listing is one long chain of dependent steps, so start on it a window early. */
		following = list_packets(period + offset + packets.end, has_cyc);

		__m512i starts = first_sixteen(tips, packets.starts), outcomes = WORDS(count);
		struct addresses addresses = decompress(packets.bytes, starts, last);
		__m512i locations = locate(&places, addresses);
		unsigned int tip_count = _mm_popcnt_u64(tips);
		unsigned int located = _tzcnt_u32(_mm512_testn_epi32_mask(locations, locations) |
						  UINT32_C(1) << tip_count);

		__builtin_prefetch(period + offset + PREFETCH_DISTANCE, 0, 2);
		outcomes = _mm512_add_epi32(
			outcomes, sums_before(append_outcomes(log->outcomes, &count, &packets),
					      first_sixteen(tips, byte_indexes())));
		branch_log_reserve_events(log, TIPS_AT_ONCE);
		store_events(log, outcomes, locations, _mm512_add_epi32(starts, WORDS(offset)));
		log->event_count += located;
		/* Index -1 keeps what was there. */
		last.low = _mm512_permutex2var_epi32(addresses.low, WORDS(located - 1), last.low);
		last.high =
			_mm512_permutex2var_epi32(addresses.high, WORDS(located - 1), last.high);

		if (G_UNLIKELY(located < tip_count)) {
			count = word_at(outcomes, located);
			offset += word_at(starts, located);
			break;
		}
		offset += packets.end;
		if (G_UNLIKELY(packets.end < 3 * TIPS_AT_ONCE))
			break;
	}
	log->outcome_count = count;
	scanner->last_ip = (uint64_t)word_at(last.high, 0) << 32 | word_at(last.low, 0);
	scanner->reader.offset = scanner->start + offset;
}
