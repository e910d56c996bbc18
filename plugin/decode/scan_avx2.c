// SPDX-License-Identifier: GPL-2.0-only
/*
 * The scanner's inner loop, 64 bytes at a time and without a branch per packet. Each kind of header
 * byte becomes a bit mask; the masks give the packet boundaries, and pext gathers the outcomes.
 */
#include "decode/scan.h"

#include <immintrin.h>

#define VECTOR static inline __attribute__((always_inline, target("avx2,bmi,bmi2,popcnt")))

#define WINDOW 64
#define LONGEST_COMMON_PACKET 7

bool cpu_has_avx2_and_bmi2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

struct window {
	__m256i low, high;
};

/* Bit n describes the packet that would start at byte n. */
struct headers {
	uint64_t tips;	 /* with 2, 4 or 6 bytes of address */
	uint64_t others; /* neither TNT, PAD, MTC, a short CYC nor one of those TIPs */
	uint64_t outcomes_or_pad;
	uint64_t over_1, over_2, over_3, over_5; /* longer than that many bytes */
};

VECTOR uint64_t top_bits(__m256i low, __m256i high)
{
	return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

VECTOR uint64_t bytes_equal(struct window window, uint8_t value)
{
	__m256i wanted = _mm256_set1_epi8(value);

	return top_bits(_mm256_cmpeq_epi8(window.low, wanted),
			_mm256_cmpeq_epi8(window.high, wanted));
}

VECTOR uint64_t bytes_with_bit(struct window window, int bit)
{
	return top_bits(_mm256_slli_epi16(window.low, 7 - bit),
			_mm256_slli_epi16(window.high, 7 - bit));
}

VECTOR struct headers classify(struct window window, const uint8_t *bytes)
{
	uint64_t odd = bytes_with_bit(window, 0);
	uint64_t cyc = odd & bytes_with_bit(window, 1);
	/* A CYC goes on while its bytes are odd; the two after the window count too. */
	uint64_t next_odd = odd >> 1 | (uint64_t)(bytes[WINDOW] & 1) << 63;
	uint64_t second_odd = next_odd >> 1 | (uint64_t)(bytes[WINDOW + 1] & 1) << 63;
	uint64_t cyc_over_1 = cyc & bytes_with_bit(window, 2);
	uint64_t cyc_over_2 = cyc_over_1 & next_odd;
	uint64_t extended = bytes_equal(window, 0x02);
	uint64_t mtc = bytes_equal(window, 0x59);
	uint64_t tip_6 = bytes_equal(window, 0x6d) | bytes_equal(window, 0x8d);
	uint64_t tip_4_or_6 = bytes_equal(window, 0x4d) | tip_6;
	uint64_t tips = bytes_equal(window, 0x2d) | tip_4_or_6;
	/* Under erratum SKD007, an OVF may follow a CYC's first byte. */
	uint64_t before_ovf = (extended >> 1 & bytes_equal(window, 0xf3) >> 2) | UINT64_C(3) << 62;
	uint64_t odd_cyc = (cyc_over_2 & second_odd) | (cyc_over_1 & before_ovf);

	return (struct headers){
		.tips = tips,
		.others = extended | (odd & ~(tips | mtc | cyc)) | odd_cyc,
		.outcomes_or_pad = ~(odd | extended),
		.over_1 = tips | mtc | cyc_over_1,
		.over_2 = tips | cyc_over_2,
		.over_3 = tip_4_or_6,
		.over_5 = tip_6,
	};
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

	for (int round = 0; round < 3; round++)
		starts = ~(payloads_within(headers, starts) | carried);
	do {
		before = starts;
		starts = ~(payloads_within(headers, starts) | carried);
	} while (starts != before);
	return starts;
}

/* Mirrors each byte, so that outcomes run oldest lowest, and marks which of its bits they are. */
VECTOR void spread_outcomes(__m256i bytes, uint32_t packets, uint64_t *bits, uint64_t *masks)
{
	const __m256i mirror =
		_mm256_setr_epi8(0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15, 0, 8, 4, 12,
				 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15);
	const __m256i nibble = _mm256_set1_epi8(0x0f);
	const __m256i own_byte =
		_mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
	const __m256i own_bit = _mm256_set1_epi64x(0x8040201008040201);
	__m256i low = _mm256_shuffle_epi8(mirror, bytes & nibble);
	__m256i high = _mm256_shuffle_epi8(mirror, _mm256_srli_epi16(bytes, 4) & nibble);
	__m256i mirrored = _mm256_slli_epi16(low, 4) | high;
	__m256i is_packet = _mm256_cmpeq_epi8(
		_mm256_shuffle_epi8(_mm256_set1_epi32(packets), own_byte) & own_bit, own_bit);
	/* The stop bit is now the lowest, and x ^ -x has the bits above the lowest. */
	__m256i above_stop = mirrored ^ _mm256_sub_epi8(_mm256_setzero_si256(), mirrored);

	_mm256_storeu_si256((__m256i *)bits, mirrored);
	_mm256_storeu_si256((__m256i *)masks, above_stop & is_packet & _mm256_set1_epi8(0x7f));
}

/* The outcomes of one window, in groups of eight bytes. */
struct groups {
	uint64_t masks[WINDOW / 8];
	uint32_t before[WINDOW / 8]; /* how many outcomes the flow has before the group */
};

/* Appends the outcomes in @packets to the @count that there are, and returns the new count. */
VECTOR uint32_t append_outcomes(uint8_t *outcomes, uint32_t count, struct window window,
				uint64_t packets, struct groups *groups)
{
	uint64_t pending = _bzhi_u32(outcomes[count / 8], count % 8);
	uint64_t bits[WINDOW / 8];

	spread_outcomes(window.low, packets, bits, groups->masks);
	spread_outcomes(window.high, packets >> 32, bits + 4, groups->masks + 4);
#pragma GCC unroll 8
	for (int i = 0; i < WINDOW / 8; i++) {
		uint32_t byte = count / 8;

		groups->before[i] = count;
		pending |= _pext_u64(bits[i], groups->masks[i]) << (count % 8);
		memcpy(outcomes + byte, &pending, sizeof(pending));
		count += _mm_popcnt_u64(groups->masks[i]);
		pending >>= (count / 8 - byte) * 8;
	}
	return count;
}

VECTOR uint32_t outcomes_before(const struct groups *groups, unsigned int byte)
{
	return groups->before[byte / 8] +
	       _mm_popcnt_u64(_bzhi_u64(groups->masks[byte / 8], byte % 8 * 8));
}

/* Sign extension is left out: an address that needs it matches no place. */
VECTOR uint64_t tip_address(const uint8_t *packet, uint64_t last_ip)
{
	static const uint64_t kept[] = { 0, ~UINT64_C(0xffff), ~UINT64_C(0xffffffff), 0,
					 ~UINT64_C(0xffffffffffff) };
	static const uint64_t given[] = { 0, 0xffff, 0xffffffff, 0xffffffffffff, 0xffffffffffff };
	uint64_t payload;

	memcpy(&payload, packet + 1, sizeof(payload));
	return (last_ip & kept[packet[0] >> 5]) | (payload & given[packet[0] >> 5]);
}

VECTOR location_t locate(struct locator *locator, uint64_t address)
{
	const __m256i sign = _mm256_set1_epi64x(INT64_MIN);
	const struct hot_places *hot = &locator->hot;
	__m256i into = _mm256_sub_epi64(_mm256_set1_epi64x(address),
					_mm256_loadu_si256((const __m256i *)hot->start));
	__m256i inside = _mm256_cmpgt_epi64(_mm256_loadu_si256((const __m256i *)hot->size) ^ sign,
					    into ^ sign);
	unsigned int found = _mm256_movemask_pd(_mm256_castsi256_pd(inside));

	if (G_UNLIKELY(!found))
		return locator_find_cached(locator, address);
	return address + hot->offset[_tzcnt_u32(found)];
}

/* Adds an event for each of @tips. Returns those from the first that is not in cached code. */
VECTOR uint64_t append_targets(struct scanner *scanner, size_t offset, uint64_t tips,
			       const struct groups *groups)
{
	struct flow *flow = scanner->flow;
	struct flow_event *event = flow->events + flow->event_count;
	const uint8_t *bytes = scanner->reader.data + offset;
	uint32_t in_period = offset - scanner->start;
	uint64_t last_ip = scanner->last_ip;

	for (; tips; tips = _blsr_u64(tips)) {
		unsigned int at = _tzcnt_u64(tips);
		uint64_t address = tip_address(bytes + at, last_ip);
		location_t location = locate(&scanner->locator, address);

		if (G_UNLIKELY(location == NOWHERE))
			break;
		last_ip = address;
		*event++ = (struct flow_event){
			.outcomes = outcomes_before(groups, at),
			.location = location,
			.offset = in_period + at,
			.kind = FLOW_TARGET,
		};
	}
	scanner->last_ip = last_ip;
	flow->event_count = event - flow->events;
	return tips;
}

__attribute__((target("avx2,bmi,bmi2,popcnt"))) void scan_avx2(struct scanner *scanner)
{
	struct packet_reader *reader = &scanner->reader;
	struct flow *flow = scanner->flow;
	size_t offset = reader->offset;
	uint32_t count = flow->outcome_count;
	uint64_t carried = 0; /* payload bytes of a packet that began in the window before */

	for (; offset + WINDOW + LONGEST_COMMON_PACKET + 2 <= reader->size; offset += WINDOW) {
		const uint8_t *bytes = reader->data + offset;
		struct window window = { _mm256_loadu_si256((const __m256i *)bytes),
					 _mm256_loadu_si256((const __m256i *)(bytes + 32)) };
		struct headers headers = classify(window, bytes);
		uint64_t starts = packet_starts(&headers, carried);
		uint64_t stops = starts & headers.others;
		struct groups groups;

		__builtin_prefetch(bytes + PREFETCH_DISTANCE, 0, 2);
		starts &= ~stops & (stops - 1);
		count = append_outcomes(flow->outcomes, count, window,
					starts & headers.outcomes_or_pad, &groups);
		flow_reserve_events(flow);
		stops |= append_targets(scanner, offset, starts & headers.tips, &groups);
		if (stops) {
			flow->outcome_count = outcomes_before(&groups, _tzcnt_u64(stops));
			reader->offset = offset + _tzcnt_u64(stops);
			return;
		}
		carried = payloads_beyond(&headers, starts);
	}
	flow->outcome_count = count;
	reader->offset = offset + _mm_popcnt_u64(carried);
}
