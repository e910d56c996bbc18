// SPDX-License-Identifier: GPL-2.0-only
/*
 * The libipt engine: libipt's instruction decoder follows the log, one instruction at a time.
 * It defines the counts, damaged trace included; the fast engine only has to agree or give up.
 */
#include "decode/engine/edge_table.h"
#include "decode/engine/engine.h"
#include "decode/libipt/reencode.h"

#include <intel-pt.h>

#define RECENT_SLOTS 16384
#define SEGMENT_PREFIX 0x2e

struct step {
	location_t location;
	uint8_t size;
	bool is_branch;
	enum __attribute__((packed)) {
		NO_OUTCOME,
		NOT_TAKEN,
		TAKEN
	} outcome;
};

struct recent {
	const char *label;
	struct counter entry;
	location_t next; /* the instruction after it, or NOWHERE if it is a branch */
};

struct libipt_engine {
	struct engine engine;
	const struct code_space *code;
	struct engine_results *results;
	struct branch_log *own_log;
	struct reencoded trace;
	struct recent *recent; /* adds up repeats before they reach the counters */

	struct branch_log *log;
	const struct branch_event *event; /* the next to be reached */
	uint32_t outcomes;		  /* spent so far */
	const char *label;
	unsigned int stack_loss;
	/* Since the last event. They count once the trace bears them out. */
	GArray *steps;
	size_t steps_with_packet; /* up to the last that spent an outcome */
	unsigned int idle_branches;
};

static enum event_kind next_kind(const struct libipt_engine *ipt)
{
	return event_kind(ipt->log, ipt->event);
}

/* Writes an instruction that has the size and the kind of @unusual, and that any libipt knows. */
static void write_stand_in(uint8_t *buffer, const struct instruction *unusual)
{
	static const char *const endings[] = {
		[INSTRUCTION_PLAIN] = "\x90",
		[INSTRUCTION_INDIRECT_JUMP] = "\xff\xe0",
		[INSTRUCTION_INDIRECT_CALL] = "\xff\xd0",
		[INSTRUCTION_RETURN] = "\xc3",
		[INSTRUCTION_FAR] = "\xcb",
	};
	const char *ending = endings[unusual->kind];

	memset(buffer, SEGMENT_PREFIX, unusual->size);
	for (uint8_t *at = buffer + unusual->size - strlen(ending); *ending; at++)
		*at = *ending++;
}

/* libipt calls this for each instruction, with room for the longest. */
static int read_code(uint8_t *buffer, size_t size, const struct pt_asid *asid G_GNUC_UNUSED,
		     uint64_t ip, void *context)
{
	const struct code_space *code = context;
	location_t location = reencoded_location(code, ip);
	const struct code_region *region = code_space_region(code, location);
	struct instruction instruction;
	const uint8_t *bytes;
	size_t available;

	if (location == NOWHERE)
		return -pte_nomap;
	bytes = code_region_bytes(region, location, &available);
	if (!bytes || !instruction_decode(bytes, MIN(size, available), region->image->is_64_bit,
					  &instruction))
		return -pte_nomap;
	if (instruction.is_unusual) {
		write_stand_in(buffer, &instruction);
		return instruction.size;
	}
	memcpy(buffer, bytes, MIN(size, available));
	return MIN(size, available);
}

static void retire(struct libipt_engine *ipt, struct recent *recent)
{
	const struct counter after = { recent->next, .count = -recent->entry.count };

	if (recent->entry.count)
		counters_add(ipt->results->counters, recent->label, &recent->entry);
	if (recent->entry.count && recent->next != NOWHERE)
		counters_add(ipt->results->counters, recent->label, &after);
	recent->entry.count = recent->entry.taken = recent->entry.not_taken = 0;
}

static void count_edge(struct libipt_engine *ipt, const struct step *step)
{
	const struct code_region *region = code_space_region(ipt->code, step->location);

	edge_table_add(ipt->results->edges, step->location,
		       step->outcome == TAKEN ? code_region_target(region, step->location)
					      : step->location + step->size,
		       1);
}

/* Counts the first @count steps and drops the rest. */
static void commit(struct libipt_engine *ipt, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct step *step = &g_array_index(ipt->steps, struct step, i);
		struct recent *recent = &ipt->recent[step->location % RECENT_SLOTS];

		if (ipt->results->edges && step->outcome != NO_OUTCOME)
			count_edge(ipt, step);
		if (recent->entry.location != step->location || recent->label != ipt->label) {
			retire(ipt, recent);
			recent->label = ipt->label;
			recent->entry.location = step->location;
			recent->next = step->is_branch ? NOWHERE : step->location + step->size;
		}
		recent->entry.count++;
		recent->entry.taken += step->outcome == TAKEN;
		recent->entry.not_taken += step->outcome == NOT_TAKEN;
	}
	g_array_set_size(ipt->steps, 0);
	ipt->steps_with_packet = 0;
	ipt->idle_branches = 0;
}

/*
 * Erratum BDM64: an abort at the other end of the last conditional branch shows that its outcome
 * was misreported. If the reported way leads there too, neither way is proven.
 */
static void mend_last_outcome(struct libipt_engine *ipt, location_t aborted_at)
{
	size_t count = ipt->steps_with_packet;
	struct step *step = count ? &g_array_index(ipt->steps, struct step, count - 1) : NULL;
	location_t next, target;

	if (!step || step->outcome == NO_OUTCOME)
		return;
	next = step->location + step->size;
	target = code_region_target(code_space_region(ipt->code, step->location), step->location);
	if (target == next || aborted_at != (step->outcome == TAKEN ? next : target))
		return;
	if (ipt->steps->len > count) {
		step->outcome = NO_OUTCOME;
		if (ipt->label)
			loss_add(&ipt->results->loss, LOSS_ERRATUM, 1, 1);
	} else {
		step->outcome = step->outcome == TAKEN ? NOT_TAKEN : TAKEN;
	}
	g_array_set_size(ipt->steps, count);
}

static void reach_event(struct libipt_engine *ipt)
{
	const struct branch_event *event = ipt->event++;
	const enum event_kind kind = event_kind(ipt->log, event);

	if (kind == EVENT_ABORT)
		mend_last_outcome(ipt, event->location);
	commit(ipt, ipt->steps->len);
	if (kind == EVENT_ENTER || kind == EVENT_PTWRITE)
		ipt->label = event_label(ipt->log, event);
	if (kind == EVENT_ENTER && event_details(ipt->log, event)->stack_loss != STACK_INTACT)
		ipt->stack_loss = event_details(ipt->log, event)->stack_loss;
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
static location_t target_of(const struct libipt_engine *ipt, const struct pt_insn *insn)
{
	return code_region_target(code_space_region(ipt->code, (location_t)insn->ip),
				  (location_t)insn->ip);
}

/* The outcome of a conditional branch whose TNT bit gave way to a TIP.PGD. */
static bool add_exit_outcome(const struct libipt_engine *ipt, const struct pt_insn *insn,
			     struct step *step)
{
	if (ipt->event->location == step->location + step->size)
		step->outcome = NOT_TAKEN;
	else if (ipt->event->location == target_of(ipt, insn))
		step->outcome = TAKEN;
	return step->outcome != NO_OUTCOME;
}

/* Under erratum SKL014, a direct branch that leaves a filter does not say where to. */
static bool leaves_filter_silently(const struct libipt_engine *ipt, const struct pt_insn *insn)
{
	const struct code_region *region = code_space_region(ipt->code, (location_t)insn->ip);

	return next_kind(ipt) == EVENT_SYSTEM && ipt->outcomes == ipt->event->outcomes &&
	       region->watched && !code_region_is_watched(region, target_of(ipt, insn));
}

#define LEFT_FILTER (-1000)

/* Keeps track of what libipt spent on @insn. Returns 0, LEFT_FILTER or a libipt error. */
static int follow(struct libipt_engine *ipt, const struct pt_insn *insn)
{
	struct step step = { .location = insn->ip,
			     .size = insn->size,
			     .is_branch =
				     insn->iclass != ptic_other && insn->iclass != ptic_ptwrite };
	bool has_outcome = ipt->outcomes < ipt->event->outcomes;
	bool is_conditional = insn->iclass == ptic_cond_jump;

	if (is_conditional && has_outcome)
		step.outcome =
			outcomes_from(ipt->log->outcomes, ipt->outcomes) & 1 ? TAKEN : NOT_TAKEN;
	else if (is_conditional && !add_exit_outcome(ipt, insn, &step))
		return -pte_bad_query;
	g_array_append_val(ipt->steps, step);

	if (!step.is_branch)
		return 0;
	if (is_direct(insn)) {
		if (leaves_filter_silently(ipt, insn))
			return LEFT_FILTER;
		return ++ipt->idle_branches > MOST_DIRECT_BRANCHES ? -pte_bad_query : 0;
	}
	if (has_outcome && (is_conditional || insn->iclass == ptic_return)) {
		ipt->outcomes++;
		ipt->steps_with_packet = ipt->steps->len;
		ipt->idle_branches = 0;
	} else if (next_kind(ipt) == EVENT_TARGET) {
		if (ipt->results->edges)
			edge_table_add(ipt->results->edges, step.location, ipt->event->location, 1);
		reach_event(ipt);
	}
	return 0;
}

static int take_events(struct libipt_engine *ipt, struct pt_insn_decoder *decoder, int status)
{
	while (status >= 0 && status & pts_event_pending) {
		struct pt_event event;

		status = pt_insn_event(decoder, &event, sizeof(event));
		/* From 2.1 on, libipt also reports the state at a PSB as an "enabled" event. */
		if (status >= 0 && !event.status_update &&
		    (event.type == ptev_enabled || event.type == ptev_disabled ||
		     event.type == ptev_async_disabled || event.type == ptev_ptwrite))
			reach_event(ipt);
	}
	return status;
}

/* Runs until @last has been reached, or returns why it could not. */
static int run(struct libipt_engine *ipt, struct pt_insn_decoder *decoder,
	       const struct branch_event *last)
{
	int status = pt_insn_sync_set(decoder, 0);

	for (;;) {
		struct pt_insn insn;
		int verdict;

		status = take_events(ipt, decoder, status);
		if (ipt->event > last)
			return 0;
		if (status < 0)
			return status;
		if (next_kind(ipt) == EVENT_CUT && ipt->outcomes == ipt->event->outcomes)
			return -pte_eos;

		status = pt_insn_next(decoder, &insn, sizeof(insn));
		if (status < 0 && status != -pte_retstack_empty)
			return status;
		verdict = follow(ipt, &insn);
		if (verdict)
			return verdict;
	}
}

/* The last event before the return stack is emptied. */
static const struct branch_event *last_with_stack(const struct branch_log *log,
						  const struct branch_event *event)
{
	while (event_kind(log, event + 1) != EVENT_END &&
	       !(event_kind(log, event + 1) == EVENT_ENTER &&
		 event_details(log, event + 1)->stack_loss != STACK_INTACT))
		event++;
	return event;
}

/* Decodes from the location of the next event, with an empty return stack, up to @last. */
static int decode_from_event(struct libipt_engine *ipt, const struct branch_event *last)
{
	struct reencoded *trace = &ipt->trace;
	struct pt_insn_decoder *decoder;
	struct pt_config config;
	int status;

	pt_config_init(&config);
	config.begin = trace->bytes->data + reencode_start(trace, ipt->log, ipt->event, ipt->code);
	config.end =
		trace->bytes->data + g_array_index(trace->ends, size_t, last - ipt->log->events);
	config.errata.bdm64 = 1; /* it acts on EVENT_ABORT alone */
	decoder = pt_insn_alloc_decoder(&config);
	if (!decoder)
		g_error("out of memory");
	pt_image_set_callback(pt_insn_get_image(decoder), read_code, (void *)ipt->code);

	ipt->outcomes = ipt->event->outcomes;
	reach_event(ipt);
	status = run(ipt, decoder, last);
	pt_insn_free_decoder(decoder);
	return status;
}

static void skip(struct libipt_engine *ipt, enum loss_cause cause, uint64_t events)
{
	const char *label = ipt->label;
	uint64_t bytes;

	ipt->event = branch_log_skip(ipt->log, ipt->event, &ipt->label, &bytes);
	ipt->stack_loss = cause;
	if (label)
		loss_add(&ipt->results->loss, cause, events, bytes);
}

/* Counts what the trace proves of a stretch that ended with @status, and moves past it. */
static void recover(struct libipt_engine *ipt, int status)
{
	const struct branch_event *event = ipt->event;
	const enum event_kind kind = next_kind(ipt);
	bool lacks_packet = status == -pte_eos || status == -pte_bad_query;

	if (status == LEFT_FILTER || (kind == EVENT_STOP && event->location == NOWHERE)) {
		reach_event(ipt);
	} else if (status == -pte_retstack_empty && ipt->stack_loss != STACK_INTACT) {
		/* The call was in trace that is already tallied as lost. */
		commit(ipt, ipt->steps->len);
		skip(ipt, ipt->stack_loss, 0);
	} else if (kind == EVENT_CUT && lacks_packet &&
		   event->outcomes - ipt->outcomes <= LONGEST_DEFERRAL) {
		commit(ipt, ipt->steps_with_packet);
		ipt->event++;
	} else {
		commit(ipt, 0);
		skip(ipt, LOSS_MISMATCH, 1);
	}
}

void libipt_engine_decode(struct engine *engine, struct branch_log *log)
{
	struct libipt_engine *ipt = (struct libipt_engine *)engine;
	const struct branch_event *last = NULL;

	if (!ipt->recent)
		ipt->recent = g_new0(struct recent, RECENT_SLOTS);
	reencode(&ipt->trace, log, ipt->code);
	ipt->log = log;
	ipt->event = log->events;
	ipt->stack_loss = STACK_INTACT;
	while (next_kind(ipt) != EVENT_END) {
		int status;

		if (!last || last < ipt->event)
			last = last_with_stack(log, ipt->event);
		status = decode_from_event(ipt, last);
		if (status)
			recover(ipt, status);
	}
}

static struct branch_log *vacant_log(struct engine *engine)
{
	return ((struct libipt_engine *)engine)->own_log;
}

static void submit(struct engine *engine)
{
	libipt_engine_decode(engine, vacant_log(engine));
}

static void finish(struct engine *engine)
{
	struct libipt_engine *ipt = (struct libipt_engine *)engine;

	for (size_t i = 0; ipt->recent && i < RECENT_SLOTS; i++)
		retire(ipt, &ipt->recent[i]);
	g_clear_pointer(&ipt->recent, g_free);
}

static void free_engine(struct engine *engine)
{
	struct libipt_engine *ipt = (struct libipt_engine *)engine;

	branch_log_free(ipt->own_log);
	reencoded_clear(&ipt->trace);
	g_array_unref(ipt->steps);
	g_free(ipt->recent);
	g_free(ipt);
}

struct engine *libipt_engine_new(const struct code_space *code, struct engine_results *results)
{
	struct libipt_engine *ipt = g_new(struct libipt_engine, 1);

	*ipt = (struct libipt_engine){
		.engine = { vacant_log, submit, finish, free_engine },
		.code = code,
		.results = results,
		.own_log = branch_log_new(),
		.steps = g_array_new(FALSE, FALSE, sizeof(struct step)),
	};
	reencoded_init(&ipt->trace);
	return &ipt->engine;
}
