// SPDX-License-Identifier: GPL-2.0-only
/* Decompresses the TIPs that avx2.c has listed, and locates them eight at a time. */
#include "decode/scan/avx2.h"

/* The halves of eight addresses. */
struct addresses {
	__m256i low, high;
};

/*
 * By a set of the eight, and for each of them: the number of the last in the set up to there, or
 * -1.
 */
#define LAST(set, n) ((set) % (2 << (n)) ? 31 - __builtin_clz((set) % (2 << (n))) : -1)
#define ROW(set)                                                                                   \
	{                                                                                          \
		LAST(set, 0), LAST(set, 1), LAST(set, 2), LAST(set, 3), LAST(set, 4),              \
			LAST(set, 5), LAST(set, 6), LAST(set, 7)                                   \
	}
#define ROWS_4(set) ROW(set), ROW((set) + 1), ROW((set) + 2), ROW((set) + 3)
#define ROWS_16(set) ROWS_4(set), ROWS_4((set) + 4), ROWS_4((set) + 8), ROWS_4((set) + 12)
#define ROWS_64(set) ROWS_16(set), ROWS_16((set) + 16), ROWS_16((set) + 32), ROWS_16((set) + 48)
static const int8_t last_in_set[256][TIPS_AT_ONCE] = { ROWS_64(0), ROWS_64(64), ROWS_64(128),
						       ROWS_64(192) };

/* Each word's own value if it is in @given, else that of the last one that is, else @earlier's
 * last. */
VECTOR __m256i inherit(__m256i values, unsigned int given, __m256i earlier)
{
	__m256i from = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)last_in_set[given]));

	return (__m256i)_mm256_blendv_ps((__m256)_mm256_permutevar8x32_epi32(values, from),
					 (__m256)_mm256_permutevar8x32_epi32(earlier, from),
					 (__m256)from);
}

VECTOR __m256i own_lower_halves(__m256i own, __m256i inherited)
{
	return _mm256_blend_epi16(own, inherited, 0xaa);
}

/* The addresses of eight TIPs, which come after the last of @earlier. */
VECTOR struct addresses decompress(const uint8_t *bytes, const struct tip *tips,
				   struct addresses earlier)
{
	/* Of two packets: the low words of their addresses, then the rest below the header. */
	const __m256i arrange = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(1, 2, 3, 4, 9, 10, 11, 12, 5, 6, 0, -1, 13, 14, 8, -1));
	const void *packets[TIPS_AT_ONCE];
	__m256i first, second, low, rest, high;
	unsigned int from_32, from_48, keeps_top;
	struct pairs pairs;

#pragma GCC unroll 8
	for (int i = 0; i < TIPS_AT_ONCE; i++)
		packets[i] = bytes + tips[i].offset;
	pairs = load_pairs(packets);
	first = _mm256_shuffle_epi8(pairs.front, arrange);
	second = _mm256_shuffle_epi8(pairs.back, arrange);
	low = _mm256_unpacklo_epi64(first, second);
	rest = _mm256_unpackhi_epi64(first, second);

	/* The top three bits of a header are 1, 2, 3 or 4, for 16, 32, 48 and again 48 bits. */
	keeps_top = signs_of(_mm256_slli_epi32(rest, 8));
	from_32 = signs_of(_mm256_slli_epi32(rest, 9));
	from_48 = from_32 & signs_of(_mm256_slli_epi32(rest, 10));
	high = _mm256_srai_epi32(_mm256_slli_epi32(rest, 16), 16);
	if (G_UNLIKELY(keeps_top))
		high = own_lower_halves(high, inherit(high, from_48, earlier.high));
	return (struct addresses){
		.low = own_lower_halves(low, inherit(low, from_32 | keeps_top, earlier.low)),
		.high = inherit(high, from_48 | keeps_top, earlier.high),
	};
}

VECTOR uint64_t address_at(struct addresses addresses, size_t i)
{
	return (uint64_t)((__v8su)addresses.high)[i] << 32 | ((__v8su)addresses.low)[i];
}

/* The hot places, with their addresses in halves. One that crosses a multiple of 4 GiB is cut short
 * there. */
struct places {
	__m256i low[HOT_PLACES], high[HOT_PLACES], size[HOT_PLACES], offset[HOT_PLACES];
};

VECTOR void split_places(struct places *places, const struct hot_places *hot)
{
	for (int i = 0; i < HOT_PLACES; i++) {
		uint32_t low = hot->start[i];

		/* Flipping the sign bits makes the comparison unsigned. */
		places->low[i] = WORDS(low ^ INT32_MIN);
		places->size[i] = WORDS(MIN(hot->size[i], ~low) ^ INT32_MIN);
		places->high[i] = WORDS(hot->start[i] >> 32);
		places->offset[i] = WORDS(hot->offset[i]);
	}
}

VECTOR __m256i locate(const struct places *places, struct addresses addresses)
{
	const __m256i low = addresses.low, high = addresses.high;
	__m256i locations = WORDS(NOWHERE);

#pragma GCC unroll 4
	for (int i = 0; i < HOT_PLACES; i++) {
		__m256i inside =
			_mm256_cmpeq_epi32(high, places->high[i]) &
			_mm256_cmpgt_epi32(places->size[i], _mm256_sub_epi32(low, places->low[i]));

		locations |= _mm256_add_epi32(low, places->offset[i]) & inside;
	}
	return locations;
}

VECTOR void store_events(struct branch_event *to, __m256i outcomes, __m256i locations)
{
	__m128i *events = (__m128i *)to;

	_mm256_storeu2_m128i(events + 2, events, _mm256_unpacklo_epi32(outcomes, locations));
	_mm256_storeu2_m128i(events + 3, events + 1, _mm256_unpackhi_epi32(outcomes, locations));
}

/* Locates the TIPs in @missing, which lie outside the hot places. Returns the first that it cannot.
 */
WITH_AVX2 G_GNUC_NO_INLINE static size_t locate_others(struct locator *locator,
						       struct branch_event *events,
						       struct addresses addresses,
						       unsigned int missing)
{
	for (; missing; missing &= missing - 1) {
		size_t i = _tzcnt_u32(missing);

		events[i].location = locator_find_lasting(locator, address_at(addresses, i));
		if (events[i].location == NOWHERE)
			return i;
	}
	return TIPS_AT_ONCE;
}

WITH_AVX2 bool scan_avx2_tips(struct scanner *scanner, struct batch *batch)
{
	struct branch_log *log = scanner->log;
	const __m256i in_period = WORDS(batch->bytes - scanner->reader.data - scanner->start);
	const __m256i first_outcome = WORDS(batch->first_outcome);
	const uint8_t *const bytes = batch->bytes;
	const size_t count = batch->tip_count;
	const size_t eights = (count + TIPS_AT_ONCE - 1) / TIPS_AT_ONCE;
	struct addresses addresses[BATCH_TIPS / TIPS_AT_ONCE + 1],
		last = { WORDS(scanner->last_ip), WORDS(scanner->last_ip >> 32) };
	struct branch_event *events;
	struct places places;
	uint32_t *offsets;

	branch_log_reserve_events(log, BATCH_TIPS);
	events = log->events + log->event_count;
	offsets = log->offsets + log->event_count;
	split_places(&places, &scanner->locator.hot);
	/* Repeats of the last TIP fill up the last eight, and change no address. */
	_mm256_storeu_si256((void *)(batch->tips + count),
			    (__m256i)_mm256_broadcast_ss((const void *)(batch->tips + count - 1)));

	addresses[0] = last;
	for (size_t i = 0; i < eights; i++)
		addresses[i + 1] = last = decompress(bytes, batch->tips + i * TIPS_AT_ONCE, last);

	for (size_t i = 0; i < eights; i++) {
		const size_t done = i * TIPS_AT_ONCE;
		const __m256i tips = load(batch->tips + done);
		__m256i locations = locate(&places, addresses[i + 1]);
		unsigned int missing;
		size_t located;

		missing = signs_of(_mm256_cmpeq_epi32(locations, WORDS(NOWHERE)));
		store_events(events + done,
			     _mm256_add_epi32(_mm256_srli_epi32(tips, 16), first_outcome),
			     locations);
		_mm256_storeu_si256((void *)(offsets + done),
				    _mm256_add_epi32(tips & WORDS(0xffff), in_period));
		if (G_LIKELY(!missing))
			continue;

		located =
			locate_others(&scanner->locator, events + done, addresses[i + 1], missing);
		if (located < TIPS_AT_ONCE) {
			scanner->last_ip =
				address_at(addresses[i + !!located], (located - 1) % TIPS_AT_ONCE);
			scanner->reader.offset = scanner->start + offsets[done + located];
			log->outcome_count = events[done + located].outcomes;
			log->event_count += done + located;
			return false;
		}
		split_places(&places, &scanner->locator.hot);
	}
	scanner->last_ip = address_at(addresses[eights], TIPS_AT_ONCE - 1);
	log->event_count += count;
	return true;
}
