// SPDX-License-Identifier: GPL-2.0-only
/* Decompresses the TIPs that avx2.c has listed, and locates them eight at a time. */
#include "decode/scan/avx2.h"

VECTOR void decompress(uint64_t *addresses, const struct batch *batch, uint64_t ip)
{
	/* By compression. */
	static const uint64_t given[] = { 0, 0xffff, 0xffffffff, UINT64_MAX, 0xffffffffffff };
	static const uint64_t kept[] = { 0, ~UINT64_C(0xffff), ~UINT64_C(0xffffffff), 0,
					 ~UINT64_C(0xffffffffffff) };
	const uint8_t *const bytes = batch->bytes;

#pragma GCC unroll 4
	for (size_t i = 0, count = batch->tip_count; i < count; i++) {
		const uint8_t *packet = bytes + batch->tips[i].offset;
		size_t compression = (size_t)*packet >> 5;
		int64_t word;

		/* With six bytes of address on top, a shift extends the sign. */
		memcpy(&word, packet - 1, sizeof(word));
		ip = (ip & kept[compression]) | (word >> 16 & given[compression]);
		addresses[i] = ip;
	}
}

/* The hot places in halves. One that crosses a multiple of 4 GiB is cut short there. */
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

VECTOR __m256i locate(const struct places *places, const uint64_t *addresses)
{
	__m256 first =
		(__m256)_mm256_loadu2_m128i((const void *)(addresses + 4), (const void *)addresses);
	__m256 second = (__m256)_mm256_loadu2_m128i((const void *)(addresses + 6),
						    (const void *)(addresses + 2));
	__m256i low = (__m256i)_mm256_shuffle_ps(first, second, 0x88);
	__m256i high = (__m256i)_mm256_shuffle_ps(first, second, 0xdd);
	__m256i locations = WORDS(NOWHERE);

#pragma GCC unroll 4
	for (int i = 0; i < HOT_PLACES; i++) {
		__m256i inside =
			_mm256_cmpeq_epi32(high, places->high[i]) &
			_mm256_cmpgt_epi32(places->size[i], _mm256_sub_epi32(low, places->low[i]));

		locations = _mm256_blendv_epi8(locations, _mm256_add_epi32(low, places->offset[i]),
					       inside);
	}
	return locations;
}

G_STATIC_ASSERT(EVENT_TARGET == 0 && sizeof(struct branch_event) == 16);

/* Stores events 0, 1, 4 and 5. */
VECTOR void store_four(struct branch_event *first, __m256i first_halves, __m256i second_halves)
{
	__m256i even = _mm256_unpacklo_epi64(first_halves, second_halves);
	__m256i odd = _mm256_unpackhi_epi64(first_halves, second_halves);

	_mm256_storeu2_m128i((__m128i *)(first + 4), (__m128i *)first, even);
	_mm256_storeu2_m128i((__m128i *)(first + 5), (__m128i *)(first + 1), odd);
}

VECTOR void store_events(struct branch_event *events, __m256i outcomes, __m256i locations,
			 __m256i offsets)
{
	store_four(events, _mm256_unpacklo_epi32(outcomes, locations),
		   _mm256_unpacklo_epi32(offsets, WORDS(0)));
	store_four(events + 2, _mm256_unpackhi_epi32(outcomes, locations),
		   _mm256_unpackhi_epi32(offsets, WORDS(0)));
}

/* Adds events from TIP number @done on. Returns the number of the first outside the hot places. */
VECTOR size_t take_hot_tips(struct scanner *scanner, const struct batch *batch,
			    const uint64_t *addresses, size_t done)
{
	struct branch_log *log = scanner->log;
	const __m256i in_period = WORDS(batch->bytes - scanner->reader.data - scanner->start);
	const __m256i first_outcome = WORDS(batch->first_outcome);
	struct places places;

	split_places(&places, &scanner->locator.hot);
	for (;; done += TIPS_AT_ONCE) {
		__m256i tips = load(batch->tips + done);
		__m256i locations = locate(&places, addresses + done);
		unsigned int nowhere =
			_mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(locations, WORDS(NOWHERE)));

		branch_log_reserve_events(log);
		store_events(log->events + log->event_count,
			     _mm256_add_epi32(_mm256_srli_epi32(tips, 16), first_outcome),
			     locations, _mm256_add_epi32(tips & WORDS(0xffff), in_period));
		if (G_UNLIKELY(nowhere || batch->tip_count - done <= TIPS_AT_ONCE)) {
			size_t located = MIN(_tzcnt_u32(nowhere), batch->tip_count - done);

			log->event_count += located;
			return done + located;
		}
		log->event_count += TIPS_AT_ONCE;
	}
}

__attribute__((FEATURES)) bool scan_avx2_tips(struct scanner *scanner, const struct batch *batch)
{
	struct branch_log *log = scanner->log;
	uint64_t addresses[BATCH_TIPS];
	size_t done = 0;

	decompress(addresses, batch, scanner->last_ip);
	while ((done = take_hot_tips(scanner, batch, addresses, done)) < batch->tip_count) {
		size_t at = batch->bytes + batch->tips[done].offset - scanner->reader.data;
		uint32_t outcomes = batch->first_outcome + batch->tips[done].outcomes;
		location_t location = locator_find_cached(&scanner->locator, addresses[done]);

		if (location == NOWHERE) {
			log->outcome_count = outcomes;
			scanner->reader.offset = at;
			break;
		}
		branch_log_add_event(log, EVENT_TARGET, location, at - scanner->start)->outcomes =
			outcomes;
		done++;
	}
	if (done)
		scanner->last_ip = addresses[done - 1];
	return done == batch->tip_count;
}
