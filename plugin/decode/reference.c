// SPDX-License-Identifier: GPL-2.0-only
/*
 * The libipt engine: libipt's instruction decoder follows the flow, one instruction at a time.
 * It defines the counts, damaged trace included; the fast engine only has to agree or give up.
 */
#include "decode/edge_table.h"
#include "decode/engine.h"
#include "decode/reencode.h"

#include <intel-pt.h>

#define RECENT_SLOTS 16384

struct step {
	location_t location;
	uint8_t size;
	enum __attribute__((packed)) {
		NO_OUTCOME,
		NOT_TAKEN,
		TAKEN
	} outcome;
};

struct recent {
	const char *label;
	struct ledger_entry entry;
};

struct reference {
	struct engine engine;
	const struct code_space *code;
	struct engine_results *results;
	struct flow *own_flow;
	struct reencoded trace;
	struct recent *recent; /* adds up repeats before they reach the ledger */

	struct flow *flow;
	const struct flow_event *event; /* the next to be reached */
	uint32_t outcomes;		/* spent so far */
	const char *label;
	unsigned int doubt;
	/* Since the last event. They count once the trace bears them out. */
	GArray *steps;
	size_t steps_with_packet; /* up to the last that spent an outcome */
	unsigned int idle_branches;
};

static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid G_GNUC_UNUSED,
		     uint64_t ip, void *context)
{
	const struct code_space *code = context;
	location_t location = reencoded_location(code, ip);
	const struct code_region *region = code_space_region(code, location);
	const uint8_t *bytes;
	size_t available;

	if (location == NOWHERE)
		return -pte_nomap;
	bytes = image_code_at(region->image, code_region_address(region, location), &available);
	if (!bytes)
		return -pte_nomap;
	memcpy(buffer, bytes, MIN(size, available));
	return MIN(size, available);
}

static void retire(struct reference *reference, struct recent *recent)
{
	if (recent->entry.count)
		ledger_add(reference->results->ledger, recent->label, &recent->entry);
	recent->entry.count = recent->entry.taken = recent->entry.not_taken = 0;
}

static void count_edge(struct reference *reference, const struct step *step)
{
	const struct code_region *region = code_space_region(reference->code, step->location);

	edge_table_add(reference->results->edges, step->location,
		       step->outcome == TAKEN ? code_region_target(region, step->location)
					      : step->location + step->size,
		       1);
}

/* Counts the first @count steps and drops the rest. */
static void commit(struct reference *reference, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct step *step = &g_array_index(reference->steps, struct step, i);
		struct recent *recent = &reference->recent[step->location % RECENT_SLOTS];

		if (reference->results->edges && step->outcome != NO_OUTCOME)
			count_edge(reference, step);
		if (recent->entry.location != step->location || recent->label != reference->label) {
			retire(reference, recent);
			recent->label = reference->label;
			recent->entry.location = step->location;
			recent->entry.size = step->size;
		}
		recent->entry.count++;
		recent->entry.taken += step->outcome == TAKEN;
		recent->entry.not_taken += step->outcome == NOT_TAKEN;
	}
	g_array_set_size(reference->steps, 0);
	reference->steps_with_packet = 0;
	reference->idle_branches = 0;
}

/*
 * Erratum BDM64: an abort at the other end of the last conditional branch shows that its outcome
 * was misreported. If the reported way leads there too, neither way is proven.
 */
static void mend_last_outcome(struct reference *reference, location_t aborted_at)
{
	size_t count = reference->steps_with_packet;
	struct step *step = count ? &g_array_index(reference->steps, struct step, count - 1) : NULL;
	location_t next, target;

	if (!step || step->outcome == NO_OUTCOME)
		return;
	next = step->location + step->size;
	target = code_region_target(code_space_region(reference->code, step->location),
				    step->location);
	if (target == next || aborted_at != (step->outcome == TAKEN ? next : target))
		return;
	if (reference->steps->len > count) {
		step->outcome = NO_OUTCOME;
		if (reference->label)
			loss_add(&reference->results->loss, LOSS_ERRATUM, 1, 1);
	} else {
		step->outcome = step->outcome == TAKEN ? NOT_TAKEN : TAKEN;
	}
	g_array_set_size(reference->steps, count);
}

static void reach_event(struct reference *reference)
{
	const struct flow_event *event = reference->event++;

	if (event->kind == FLOW_ABORT)
		mend_last_outcome(reference, event->location);
	commit(reference, reference->steps->len);
	if (event->kind == FLOW_ENTER || event->kind == FLOW_PTWRITE)
		reference->label = reference->flow->labels->pdata[event->label];
	if (event->kind == FLOW_ENTER && event->doubt != NO_DOUBT)
		reference->doubt = event->doubt;
}

static bool is_prefix(uint8_t byte)
{
	return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 ||
	       byte == 0xf0 || byte == 0xf2 || byte == 0xf3;
}

static uint8_t opcode_of(const struct pt_insn *insn)
{
	unsigned int i = 0;

	while (i + 1 < insn->size && is_prefix(insn->raw[i]))
		i++;
	return insn->raw[i];
}

static bool is_direct(const struct pt_insn *insn)
{
	return (insn->iclass == ptic_jump || insn->iclass == ptic_call) && opcode_of(insn) != 0xff;
}

/* Where the direct or conditional branch @insn leads. */
static location_t target_of(const struct reference *reference, const struct pt_insn *insn)
{
	return code_region_target(code_space_region(reference->code, (location_t)insn->ip),
				  (location_t)insn->ip);
}

/* The outcome of a conditional branch whose TNT bit gave way to a TIP.PGD. */
static bool add_exit_outcome(const struct reference *reference, const struct pt_insn *insn,
			     struct step *step)
{
	if (reference->event->location == step->location + step->size)
		step->outcome = NOT_TAKEN;
	else if (reference->event->location == target_of(reference, insn))
		step->outcome = TAKEN;
	return step->outcome != NO_OUTCOME;
}

/* Under erratum SKL014, a direct branch that leaves a filter does not say where to. */
static bool leaves_filter_silently(const struct reference *reference, const struct pt_insn *insn)
{
	const struct code_region *region = code_space_region(reference->code, (location_t)insn->ip);

	return reference->event->kind == FLOW_SYSTEM &&
	       reference->outcomes == reference->event->outcomes && region->watched &&
	       !code_region_is_watched(region, target_of(reference, insn));
}

#define LEFT_FILTER (-1000)

/* Keeps track of what libipt spent on @insn. Returns 0, LEFT_FILTER or a libipt error. */
static int follow(struct reference *reference, const struct pt_insn *insn)
{
	struct step step = { .location = insn->ip, .size = insn->size };
	bool has_outcome = reference->outcomes < reference->event->outcomes;
	bool is_conditional = insn->iclass == ptic_cond_jump;

	/* libipt before 2.2 takes APX's REX2 prefix for a whole instruction. */
	if (insn->mode == ptem_64bit && opcode_of(insn) == 0xd5)
		return -pte_bad_insn;
	if (is_conditional && has_outcome)
		step.outcome = outcomes_from(reference->flow->outcomes, reference->outcomes) & 1
				       ? TAKEN
				       : NOT_TAKEN;
	else if (is_conditional && !add_exit_outcome(reference, insn, &step))
		return -pte_bad_query;
	g_array_append_val(reference->steps, step);

	if (insn->iclass == ptic_other || insn->iclass == ptic_ptwrite)
		return 0;
	if (is_direct(insn)) {
		if (leaves_filter_silently(reference, insn))
			return LEFT_FILTER;
		return ++reference->idle_branches > LONGEST_IDLE_CHAIN ? -pte_bad_query : 0;
	}
	if (has_outcome && (is_conditional || insn->iclass == ptic_return)) {
		reference->outcomes++;
		reference->steps_with_packet = reference->steps->len;
		reference->idle_branches = 0;
	} else if (reference->event->kind == FLOW_TARGET) {
		if (reference->results->edges)
			edge_table_add(reference->results->edges, step.location,
				       reference->event->location, 1);
		reach_event(reference);
	}
	return 0;
}

static int take_events(struct reference *reference, struct pt_insn_decoder *decoder, int status)
{
	while (status >= 0 && status & pts_event_pending) {
		struct pt_event event;

		status = pt_insn_event(decoder, &event, sizeof(event));
		if (status >= 0 &&
		    (event.type == ptev_enabled || event.type == ptev_disabled ||
		     event.type == ptev_async_disabled || event.type == ptev_ptwrite))
			reach_event(reference);
	}
	return status;
}

/* Runs until @last has been reached, or returns why it could not. */
static int run(struct reference *reference, struct pt_insn_decoder *decoder,
	       const struct flow_event *last)
{
	int status = pt_insn_sync_set(decoder, 0);

	for (;;) {
		struct pt_insn insn;
		int verdict;

		status = take_events(reference, decoder, status);
		if (reference->event > last)
			return 0;
		if (status < 0)
			return status;
		if (reference->event->kind == FLOW_CUT &&
		    reference->outcomes == reference->event->outcomes)
			return -pte_eos;

		status = pt_insn_next(decoder, &insn, sizeof(insn));
		if (status < 0 && status != -pte_retstack_empty)
			return status;
		verdict = follow(reference, &insn);
		if (verdict)
			return verdict;
	}
}

/* The last event before the return stack is emptied. */
static const struct flow_event *last_with_stack(const struct flow_event *event)
{
	while (event[1].kind != FLOW_END &&
	       !(event[1].kind == FLOW_ENTER && event[1].doubt != NO_DOUBT))
		event++;
	return event;
}

/* Decodes from the location of the next event, with an empty return stack, up to @last. */
static int decode_from_event(struct reference *reference, const struct flow_event *last)
{
	struct reencoded *trace = &reference->trace;
	struct pt_insn_decoder *decoder;
	struct pt_config config;
	int status;

	pt_config_init(&config);
	config.begin = trace->bytes->data +
		       reencode_start(trace, reference->flow, reference->event, reference->code);
	config.end = trace->bytes->data +
		     g_array_index(trace->ends, size_t, last - reference->flow->events);
	config.errata.bdm64 = 1; /* it acts on FLOW_ABORT alone */
	decoder = pt_insn_alloc_decoder(&config);
	if (!decoder)
		g_error("out of memory");
	pt_image_set_callback(pt_insn_get_image(decoder), read_code, (void *)reference->code);

	reference->outcomes = reference->event->outcomes;
	reach_event(reference);
	status = run(reference, decoder, last);
	pt_insn_free_decoder(decoder);
	return status;
}

static void skip(struct reference *reference, enum loss_cause cause, uint64_t events)
{
	const char *label = reference->label;
	uint64_t bytes;

	reference->event = flow_skip(reference->flow, reference->event, &reference->label, &bytes);
	reference->doubt = cause;
	if (label)
		loss_add(&reference->results->loss, cause, events, bytes);
}

/* Counts what the trace proves of a stretch that ended with @status, and moves past it. */
static void recover(struct reference *reference, int status)
{
	const struct flow_event *event = reference->event;
	bool lacks_packet = status == -pte_eos || status == -pte_bad_query;

	if (status == LEFT_FILTER || (event->kind == FLOW_STOP && event->location == NOWHERE)) {
		reach_event(reference);
	} else if (status == -pte_retstack_empty && reference->doubt != NO_DOUBT) {
		/* The call was in trace that is already tallied as lost. */
		commit(reference, reference->steps->len);
		skip(reference, reference->doubt, 0);
	} else if (event->kind == FLOW_CUT && lacks_packet &&
		   event->outcomes - reference->outcomes <= LONGEST_DEFERRAL) {
		commit(reference, reference->steps_with_packet);
		reference->event++;
	} else {
		commit(reference, 0);
		skip(reference, LOSS_MISMATCH, 1);
	}
}

void reference_engine_decode(struct engine *engine, struct flow *flow)
{
	struct reference *reference = (struct reference *)engine;
	const struct flow_event *last = NULL;

	if (!reference->recent)
		reference->recent = g_new0(struct recent, RECENT_SLOTS);
	reencode(&reference->trace, flow, reference->code);
	reference->flow = flow;
	reference->event = flow->events;
	reference->doubt = NO_DOUBT;
	while (reference->event->kind != FLOW_END) {
		int status;

		if (!last || last < reference->event)
			last = last_with_stack(reference->event);
		status = decode_from_event(reference, last);
		if (status)
			recover(reference, status);
	}
}

static struct flow *vacant_flow(struct engine *engine)
{
	return ((struct reference *)engine)->own_flow;
}

static void submit(struct engine *engine)
{
	reference_engine_decode(engine, vacant_flow(engine));
}

static void finish(struct engine *engine)
{
	struct reference *reference = (struct reference *)engine;

	for (size_t i = 0; reference->recent && i < RECENT_SLOTS; i++)
		retire(reference, &reference->recent[i]);
	g_clear_pointer(&reference->recent, g_free);
}

static void free_engine(struct engine *engine)
{
	struct reference *reference = (struct reference *)engine;

	flow_free(reference->own_flow);
	reencoded_clear(&reference->trace);
	g_array_unref(reference->steps);
	g_free(reference->recent);
	g_free(reference);
}

struct engine *reference_engine_new(const struct code_space *code, struct engine_results *results)
{
	struct reference *reference = g_new(struct reference, 1);

	*reference = (struct reference){
		.engine = { vacant_flow, submit, finish, free_engine },
		.code = code,
		.results = results,
		.own_flow = flow_new(),
		.steps = g_array_new(FALSE, FALSE, sizeof(struct step)),
	};
	reencoded_init(&reference->trace);
	return &reference->engine;
}
