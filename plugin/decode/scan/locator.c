// SPDX-License-Identifier: GPL-2.0-only
#include "decode/scan/locator.h"

/* More possibilities than these are not weighed: the trace is tallied as ambiguous. */
#define MOST_TIMESLICES 1024
#define MOST_MAPPINGS 256

#define KERNEL_START (UINT64_C(1) << 63)

void locator_init(struct locator *locator, struct traced_system *system)
{
	*locator = (struct locator){
		.system = system,
		.has_one_label = labeller_has_one_label(system->labeller),
		.timeslices = g_ptr_array_new(),
		.candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate)),
		.files = g_hash_table_new(NULL, NULL),
	};
	tie_breaker_init(&locator->ties, system->config);
}

void locator_clear(struct locator *locator)
{
	g_ptr_array_unref(locator->timeslices);
	g_array_unref(locator->candidates);
	g_hash_table_unref(locator->files);
	tie_breaker_clear(&locator->ties);
}

static void forget_places(struct locator *locator)
{
	locator->hot = (struct hot_places){ 0 };
	locator->cached_count = 0;
	locator->next_hot = 0;
}

static const struct place *cached_place(struct locator *locator, uint64_t address)
{
	struct hot_places *hot = &locator->hot;

	for (size_t i = 0; i < MIN(locator->cached_count, CACHED_PLACES); i++) {
		const struct place *place = &locator->cached[i];
		bool is_hot = false;

		if (address - place->start >= place->size)
			continue;
		for (size_t k = 0; k < HOT_PLACES; k++)
			is_hot |= address - hot->start[k] < hot->size[k];
		if (place->region && !is_hot) {
			size_t slot = locator->next_hot++ % HOT_PLACES;

			hot->start[slot] = place->start;
			hot->size[slot] = place->size;
			hot->offset[slot] = place->location - place->start;
		}
		return place;
	}
	return NULL;
}

static const struct timeslice *timeslice_at(const struct locator *locator, size_t index)
{
	return index < locator->timeslices->len ? locator->timeslices->pdata[index] : NULL;
}

static void find_timeslices_of_period(struct locator *locator)
{
	const struct timeline *timeline = locator->system->timeline;
	const struct interval time = locator->clock.period;
	const struct slice *slice = locator->slice;
	size_t *count = &locator->in_period_count;

	locator->passed = 0;
	locator->in_period = slice->cpu < 0 ? timeline_thread_timeslices(timeline, slice->tid,
									 time.from, time.to, count)
					    : timeline_cpu_timeslices(timeline, slice->cpu,
								      time.from, time.to, count);
}

/* @time lies within the period. Returns false if there are too many to weigh. */
static bool gather_timeslices(struct locator *locator, struct interval time)
{
	const struct timeslice *timeslices = NULL;
	size_t count;

	/* Only damage makes time go back. */
	if (locator->passed && locator->in_period[locator->passed - 1].to >= time.from)
		locator->passed = 0;
	count = locator->in_period_count - locator->passed;
	if (count)
		timeslices = timeslices_narrow(locator->in_period + locator->passed, &count,
					       time.from, time.to);
	if (timeslices)
		locator->passed = timeslices - locator->in_period;

	g_ptr_array_set_size(locator->timeslices, 0);
	for (size_t i = 0; count <= MOST_TIMESLICES && i < count; i++)
		if (timeslices[i].to >= time.from)
			g_ptr_array_add(locator->timeslices, (void *)&timeslices[i]);
	return count <= MOST_TIMESLICES;
}

static bool timeslices_share_space(const struct locator *locator)
{
	for (size_t i = 1; i < locator->timeslices->len; i++)
		if (timeslice_at(locator, i)->space != timeslice_at(locator, 0)->space)
			return false;
	return locator->timeslices->len;
}

static bool timeslices_share_label(const struct locator *locator)
{
	if (locator->has_one_label)
		return true;
	for (size_t i = 0; i < locator->timeslices->len; i++)
		if (!labeller_alike(locator->system->labeller, timeslice_at(locator, 0),
				    timeslice_at(locator, i)))
			return false;
	return true;
}

static void take_label(struct locator *locator, uint64_t time, size_t offset)
{
	struct moment moment = { time, locator->slice->index, offset };
	const struct timeslice *timeslice =
		locator->label_unclear ? NULL : timeslice_at(locator, 0);

	if (!locator->has_one_label || !locator->label)
		locator->label = labeller_label(locator->system->labeller, timeslice, &moment);
	locator->space = timeslice ? timeslice->space : NULL;
}

void locator_start_period(struct locator *locator, const struct slice *slice, size_t start,
			  size_t end)
{
	locator->slice = slice;
	clock_start(&locator->clock, locator->system->config, slice, start, end);
	find_timeslices_of_period(locator);
	locator->earliest = locator->clock.period.from;
	tie_breaker_restart(&locator->ties, locator->earliest);
	locator->mode = 0;
	locator->in_guest = false;
	locator->cached_space = NULL;
	forget_places(locator);

	locator->settled = !labeller_needs_time(locator->system->labeller) &&
			   gather_timeslices(locator, locator->clock.period) &&
			   timeslices_share_space(locator) && timeslices_share_label(locator);
	locator->thread_unknown = !locator->settled;
	locator->label_unclear = !locator->settled;
	take_label(locator, locator->earliest, start);
}

void locator_note_stop(struct locator *locator, uint64_t address)
{
	if (locator->settled || locator->thread_unknown)
		return;
	locator->thread_unknown = true;
	for (size_t i = 1; i < locator->timeslices->len; i++) {
		if (timeslice_at(locator, i)->tid != timeslice_at(locator, 0)->tid) {
			tie_breaker_forget_stops(&locator->ties);
			return;
		}
	}
	if (locator->timeslices->len)
		tie_breaker_note_stop(&locator->ties, timeslice_at(locator, 0)->tid, address);
}

void locator_note_gap(struct locator *locator)
{
	locator->thread_unknown = !locator->settled;
	tie_breaker_forget_stops(&locator->ties);
	locator->ties.load_order_lost = true;
}

void locator_note_ptwrite(struct locator *locator, uint64_t operand, size_t offset)
{
	struct moment moment = { clock_at(&locator->clock, offset).from, locator->slice->index,
				 offset };

	if (locator->thread_unknown || locator->label_unclear || !locator->timeslices->len)
		return;
	labeller_note_ptwrite(locator->system->labeller, timeslice_at(locator, 0)->tid, &moment,
			      operand);
	take_label(locator, moment.time, offset);
}

void locator_set_mode(struct locator *locator, unsigned int mode, bool in_guest)
{
	if (mode != locator->mode || in_guest != locator->in_guest)
		forget_places(locator);
	locator->mode = mode;
	locator->in_guest = in_guest;
}

static struct place no_place(uint64_t address, enum loss_cause cause)
{
	return (struct place){ .start = address, .size = 1, .cause = cause };
}

static const struct code_region *region_of(struct locator *locator, const struct mapped_file *file)
{
	const struct traced_file *entry = g_hash_table_lookup(locator->files, file);

	if (!entry) {
		entry = traced_system_file(locator->system, file, true);
		g_hash_table_insert(locator->files, (void *)file, (void *)entry);
	}
	return entry->region;
}

static struct place place_in(const struct locator *locator, const struct mapping *mapping,
			     const struct code_region *region, uint64_t address)
{
	const struct mapped_file *file = mapping->file;
	uint64_t offset = address - mapping->start + mapping->file_offset;

	if (!region)
		return (struct place){
			.start = mapping->start,
			.size = mapping->end - mapping->start,
			.cause = file->anonymous ? LOSS_ANONYMOUS : LOSS_MISSING_IMAGE,
			.file = file,
		};
	if (locator->mode && locator->mode != (region->image->is_64_bit ? 64u : 32u))
		return no_place(address, LOSS_MISMATCH);

	for (size_t i = 0; i < region->image->segment_count; i++) {
		const struct code_segment *segment = &region->image->segments[i];
		uint64_t into = offset - segment->file_offset;
		uint64_t before = MIN(into, address - mapping->start);

		if (into < segment->size)
			return (struct place){
				.start = address - before,
				.size = before + MIN(segment->size - into, mapping->end - address),
				.location = region->base + (segment->address - region->address) +
					    (into - before),
				.file = file,
				.region = region,
			};
	}
	/* Part of the file that is not code, so the program has probably written some there. */
	return no_place(address, LOSS_ANONYMOUS);
}

/*
 * Fills @locator->candidates, timeslice by timeslice. With @lasting, what is mapped after a
 * timeslice has ended counts too. Returns false if there are too many.
 */
static bool gather_candidates(struct locator *locator, uint64_t address, struct interval time,
			      bool lasting)
{
	g_array_set_size(locator->candidates, 0);
	for (size_t i = 0; i < (locator->settled ? 1 : locator->timeslices->len); i++) {
		const struct timeslice *timeslice = timeslice_at(locator, i);
		struct interval shared = time;
		struct mapping found[MOST_MAPPINGS];
		size_t count;

		if (!locator->settled) {
			shared.from = CLAMP(time.from, timeslice->from, timeslice->to);
			shared.to =
				CLAMP(time.to, timeslice->from, lasting ? TIME_END : timeslice->to);
		}
		count = address_space_find(timeslice->space, address, shared.from, shared.to, found,
					   MOST_MAPPINGS);
		if (count == MOST_MAPPINGS)
			return false;
		for (size_t k = 0; k < count; k++) {
			const struct code_region *region =
				found[k].file->anonymous ? NULL : region_of(locator, found[k].file);
			struct candidate candidate = {
				timeslice, found[k], place_in(locator, &found[k], region, address),
				region ? region->image : NULL
			};

			g_array_append_val(locator->candidates, candidate);
		}
	}
	return true;
}

static struct candidate *candidate_at(const struct locator *locator, size_t index)
{
	return &g_array_index(locator->candidates, struct candidate, index);
}

static bool candidates_agree(const struct locator *locator, uint64_t address)
{
	for (size_t i = 1; i < locator->candidates->len; i++) {
		const struct place *a = &candidate_at(locator, 0)->place;
		const struct place *b = &candidate_at(locator, i)->place;

		if (place_location(a, address) != place_location(b, address))
			return false;
	}
	return locator->candidates->len;
}

/* Keeps the timeslices that have a candidate. The trace is no earlier than the first of them. */
static void keep_timeslices_of_candidates(struct locator *locator)
{
	if (locator->settled || !locator->candidates->len)
		return;
	g_ptr_array_set_size(locator->timeslices, 0);
	for (size_t i = 0; i < locator->candidates->len; i++)
		if (!i ||
		    candidate_at(locator, i)->timeslice != candidate_at(locator, i - 1)->timeslice)
			g_ptr_array_add(locator->timeslices,
					(void *)candidate_at(locator, i)->timeslice);
	locator->earliest = MAX(locator->earliest, timeslice_at(locator, 0)->from);
}

/* Keeps the timeslices that best explain where the thread resumed. Overwrites the candidates. */
static void weigh_timeslices(struct locator *locator)
{
	if (locator->settled || locator->timeslices->len < 2 ||
	    !gather_candidates(locator, locator->entry_address, locator->entry_time, false))
		return;
	tie_breaker_narrow_threads(&locator->ties, locator->candidates, locator->entry_address,
				   locator->entry_time);
	keep_timeslices_of_candidates(locator);
}

static struct interval time_at(struct locator *locator, size_t offset)
{
	struct interval time = clock_at(&locator->clock, offset);

	time.from = CLAMP(locator->earliest, time.from, time.to);
	return time;
}

static void choose_thread(struct locator *locator, uint64_t address, size_t offset)
{
	struct interval time = time_at(locator, offset);
	bool few_enough = gather_timeslices(locator, time);

	locator->thread_unknown = false;
	locator->entry_address = address;
	locator->entry_time = time;
	if (locator->timeslices->len > 1 && gather_candidates(locator, address, time, false))
		keep_timeslices_of_candidates(locator);
	if (!timeslices_share_label(locator))
		weigh_timeslices(locator);
	locator->label_unclear = !few_enough || !timeslices_share_label(locator);
	take_label(locator, time.from, offset);

	if (!timeslices_share_space(locator) || locator->space != locator->cached_space ||
	    locator->label_unclear)
		forget_places(locator);
	locator->cached_space = timeslices_share_space(locator) ? locator->space : NULL;
}

/* Given that the candidates agree on @address, returns the range around it in which they do. */
static struct place agreed_place(struct locator *locator, uint64_t address)
{
	struct place place = candidate_at(locator, 0)->place;
	uint64_t before = address - place.start, after = place.size - before;

	for (size_t i = 1; i < locator->candidates->len; i++) {
		const struct place *other = &candidate_at(locator, i)->place;

		before = MIN(before, address - other->start);
		after = MIN(after, other->size - (address - other->start));
	}
	place.location = place_location(&place, address - before);
	place.start = address - before;
	place.size = before + after;
	return place;
}

/* The place of @address if it is the same for the rest of the period, or else NULL. */
static const struct place *lasting_place(struct locator *locator, uint64_t address)
{
	const struct interval rest = { locator->earliest, locator->clock.period.to };
	const struct place *cached = cached_place(locator, address);

	if (cached)
		return cached;
	if (!gather_candidates(locator, address, rest, true) || !candidates_agree(locator, address))
		return NULL;
	keep_timeslices_of_candidates(locator);
	locator->cached[locator->cached_count++ % CACHED_PLACES] = agreed_place(locator, address);
	return cached_place(locator, address);
}

static struct place find_by_time(struct locator *locator, uint64_t address, size_t offset)
{
	struct interval time = time_at(locator, offset);
	struct packet_reader rest = { .data = locator->slice->data,
				      .size = locator->clock.reader.size,
				      .offset = offset };
	const struct candidate *chosen;

	if (!gather_candidates(locator, address, time, false))
		return no_place(address, LOSS_AMBIGUOUS);
	keep_timeslices_of_candidates(locator);
	if (!locator->candidates->len)
		return no_place(address, LOSS_UNMAPPED);
	if (!candidates_agree(locator, address)) {
		weigh_timeslices(locator);
		gather_candidates(locator, address, time, false);
	}

	if (candidates_agree(locator, address))
		chosen = candidate_at(locator, 0);
	else if (locator->candidates->len && (locator->settled || locator->timeslices->len == 1))
		chosen = tie_breaker_pick_mapping(&locator->ties, candidate_at(locator, 0),
						  locator->candidates->len, address, rest);
	else
		chosen = NULL;
	if (!chosen)
		return no_place(address, LOSS_AMBIGUOUS);

	tie_breaker_note_entered(&locator->ties, &chosen->mapping);
	/* Intervals include both ends, so this leaves behind what it replaced. */
	if (locator->settled || timeslices_share_space(locator))
		locator->earliest = MAX(locator->earliest, chosen->mapping.mapped_at + 1);
	return chosen->place;
}

/* A bare trace is decoded against the images it was given, whosever they are. */
static bool is_kernel(const struct locator *locator, uint64_t address)
{
	return (address >= KERNEL_START || locator->in_guest) && locator->system->store;
}

struct place locator_find(struct locator *locator, uint64_t address, size_t offset)
{
	const struct place *place;

	if (is_kernel(locator, address)) {
		locator_note_stop(locator, 0);
		return no_place(address, LOSS_KERNEL);
	}
	if (locator->thread_unknown)
		choose_thread(locator, address, offset);
	if (locator->label_unclear)
		return no_place(address, LOSS_AMBIGUOUS);

	place = lasting_place(locator, address);
	return place ? *place : find_by_time(locator, address, offset);
}

location_t locator_find_lasting(struct locator *locator, uint64_t address)
{
	const struct place *place = is_kernel(locator, address) || locator->thread_unknown
					    ? NULL
					    : lasting_place(locator, address);

	return place ? place_location(place, address) : NOWHERE;
}
