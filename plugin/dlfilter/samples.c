// SPDX-License-Identifier: GPL-2.0-only
#include "dlfilter/samples.h"

#include "base/array.h"
#include "dlfilter/stretches.h"
#include "image/debug.h"

#define LONGEST_INSTRUCTION 15
#define LONGEST_KERNEL_STRETCH (1 << 16)

#define FLAG(name) PERF_DLFILTER_FLAG_##name

/* A file that perf says code ran in. */
struct object {
	char *name; /* perf's */
	struct image_id id;

	const struct image *image;
	GError *absence;  /* why there is no image */
	uint64_t entries; /* into code that could not be counted */
	struct stretches *stretches;

	bool is_kernel;
	GHashTable *symbols; /* of the kernel, until its bias is known: name to address */
	bool has_bias;
	uint64_t bias;
};

struct samples {
	struct image_store *store;
	const char *vmlinux;
	GHashTable *objects; /* a set of struct object */
	struct object *recent;
	/* For each CPU or, without CPUs, each thread: the target of its last branch, or 0. */
	GHashTable *targets;
	struct loss loss; /* its events are stretches */
	uint64_t stretches, gaps;
	bool saw_branch, saw_jump;
};

static guint object_hash(const void *object)
{
	return g_str_hash(((const struct object *)object)->name);
}

static gboolean object_equal(const void *a, const void *b)
{
	const struct object *first = a, *second = b;

	return !strcmp(first->name, second->name) && !image_id_compare(&first->id, &second->id);
}

static void object_free(void *data)
{
	struct object *object = data;

	g_clear_pointer(&object->stretches, stretches_free);
	g_clear_pointer(&object->symbols, g_hash_table_unref);
	g_clear_error(&object->absence);
	g_free(object->name);
	g_free(object);
}

struct samples *samples_new(struct image_store *store, const char *vmlinux)
{
	struct samples *samples = g_new0(struct samples, 1);

	samples->store = store;
	samples->vmlinux = vmlinux;
	samples->objects = g_hash_table_new_full(object_hash, object_equal, object_free, NULL);
	samples->targets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return samples;
}

void samples_free(struct samples *samples)
{
	g_hash_table_unref(samples->targets);
	g_hash_table_unref(samples->objects);
	g_free(samples);
}

/* Only global names are unique, and so the same symbol to perf and to us. */
static GHashTable *global_symbols(struct image_store *store, const struct image *image)
{
	GHashTable *addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	AUTO(image_debug) debug = image_debug_open_symbols(store, image, image->path, NULL);
	g_autoptr(GArray) symbols = debug ? image_debug_symbols(debug) : NULL;

	for (size_t i = 0; symbols && i < symbols->len; i++) {
		const struct image_symbol *symbol = &g_array_index(symbols, struct image_symbol, i);

		if (!symbol->is_local)
			g_hash_table_insert(addresses, g_strdup(symbol->name),
					    g_memdup2(&symbol->address, sizeof(symbol->address)));
	}
	return addresses;
}

static void open_object(struct samples *samples, struct object *object)
{
	const char *path = object->is_kernel && samples->vmlinux ? samples->vmlinux : object->name;

	object->image = image_store_find(samples->store, path, &object->id, &object->absence);
	if (!object->image)
		return;
	object->stretches = stretches_new(object->image->is_64_bit);
	if (object->is_kernel)
		object->symbols = global_symbols(samples->store, object->image);
}

static struct object *find_object(struct samples *samples, const struct perf_dlfilter_al *place)
{
	struct object key = { .name = (char *)place->dso };

	key.id.value.size = MIN(place->buildid_size, BUILD_ID_MAX);
	if (key.id.value.size)
		memcpy(key.id.value.bytes, place->buildid, key.id.value.size);
	if (samples->recent && object_equal(samples->recent, &key))
		return samples->recent;
	samples->recent = g_hash_table_lookup(samples->objects, &key);
	if (!samples->recent) {
		key.name = g_strdup(key.name);
		key.is_kernel = g_str_has_prefix(key.name, "[kernel.");
		samples->recent = g_memdup2(&key, sizeof(key));
		open_object(samples, samples->recent);
		g_hash_table_add(samples->objects, samples->recent);
	}
	return samples->recent;
}

static enum stretch_end end_of(const struct perf_dlfilter_sample *sample, void *perf)
{
	uint32_t size = 0;

	if (sample->flags & (FLAG(ASYNC) | FLAG(TX_ABORT)))
		return END_NOT_RUN;
	if (!(sample->flags & FLAG(TRACE_END)))
		return END_TAKEN;
	if (!(sample->flags & FLAG(CONDITIONAL)))
		return sample->flags & (FLAG(CALL) | FLAG(RETURN)) ? END_TAKEN : END_RUN_IF_JUMP;
	if (!sample->addr || !perf_dlfilter_fns.insn(perf, &size))
		return END_UNKNOWN;
	return sample->addr == sample->ip + size ? END_NOT_TAKEN : END_TAKEN;
}

/* The kernel is loaded at a random offset, which one symbol reveals. */
static void learn_bias(struct object *kernel, const struct perf_dlfilter_al *place, uint64_t ip)
{
	const uint64_t *address = place->sym && place->sym_binding != STB_LOCAL
					  ? g_hash_table_lookup(kernel->symbols, place->sym)
					  : NULL;

	if (!address)
		return;
	kernel->has_bias = true;
	kernel->bias = ip - place->symoff - *address;
	g_clear_pointer(&kernel->symbols, g_hash_table_unref);
}

/* The kernel patches itself, so its code is what perf decoded and not what vmlinux holds. */
static void add_kernel_stretch(struct object *kernel, const struct stretch *stretch, void *perf)
{
	uint64_t length = MIN(stretch->last - stretch->start, LONGEST_KERNEL_STRETCH);
	g_autofree uint8_t *code = g_malloc(length + LONGEST_INSTRUCTION);
	int size = perf_dlfilter_fns.object_code(perf, stretch->start, code,
						 length + LONGEST_INSTRUCTION);

	stretches_add(kernel->stretches, stretch, code, MAX(size, 0));
}

static void count_stretch(struct samples *samples, uint64_t from,
			  const struct perf_dlfilter_sample *sample, void *perf)
{
	const struct perf_dlfilter_al *place = perf_dlfilter_fns.resolve_ip(perf);
	struct object *object = place && place->dso ? find_object(samples, place) : NULL;
	struct stretch stretch = { .last = sample->ip, .end = end_of(sample, perf) };
	const uint8_t *code;
	size_t size = 0;

	samples->stretches++;
	if (!object) {
		loss_add(&samples->loss, LOSS_UNMAPPED, from != sample->ip, 0);
		return;
	}
	if (!object->image) {
		object->entries++;
		return;
	}
	if (from > sample->ip ||
	    (!object->is_kernel && !image_address_of(object->image, place->addr, &stretch.last))) {
		loss_add(&samples->loss, LOSS_MISMATCH, 1, 0);
		return;
	}
	if (object->is_kernel && !object->has_bias)
		learn_bias(object, place, sample->ip);
	stretch.start = stretch.last - (sample->ip - from);
	if (stretches_repeat(object->stretches, &stretch))
		return;
	if (object->is_kernel) {
		add_kernel_stretch(object, &stretch, perf);
		return;
	}
	code = image_code_at(object->image, stretch.start, &size);
	stretches_add(object->stretches, &stretch, code, size);
}

/* perf hides its errors from us, but after one the trace begins again without having ended. */
static void count_gap(struct samples *samples, uint64_t from, void *perf)
{
	struct perf_dlfilter_al place = { .size = sizeof(place) };
	struct object *object = !perf_dlfilter_fns.resolve_address(perf, from, &place) && place.dso
					? find_object(samples, &place)
					: NULL;

	samples->gaps++;
	if (object && !object->image)
		object->entries++;
}

static uint64_t *last_target(struct samples *samples, const struct perf_dlfilter_sample *sample)
{
	void *queue = GINT_TO_POINTER(sample->cpu >= 0 ? sample->cpu : ~sample->tid);
	uint64_t *target = g_hash_table_lookup(samples->targets, queue);

	if (!target) {
		target = g_new0(uint64_t, 1);
		g_hash_table_insert(samples->targets, queue, target);
	}
	return target;
}

void samples_add(struct samples *samples, const struct perf_dlfilter_sample *sample, void *perf)
{
	uint64_t *target;

	if (!(sample->flags & FLAG(BRANCH)) || !sample->event ||
	    !g_str_has_prefix(sample->event, "branches"))
		return;
	samples->saw_branch = true;
	samples->saw_jump |= !(sample->flags &
			       (FLAG(CALL) | FLAG(RETURN) | FLAG(TRACE_BEGIN) | FLAG(TRACE_END)));
	target = last_target(samples, sample);
	if (*target && (sample->flags & FLAG(TRACE_BEGIN)))
		count_gap(samples, *target, perf);
	else if (*target)
		count_stretch(samples, *target, sample, perf);
	*target = sample->flags & FLAG(TRACE_END) ? 0 : sample->addr;
}

/* The survey's entry knows what an address filter watched. */
static struct counts_image *image_in(struct ptcov_counts *counts, const struct object *object)
{
	const struct image *image = object->image;

	FOR_EACH_POINTER(struct counts_image, known, counts->images)
		if (!object->is_kernel && !image_id_compare(&known->id, &image->id))
			return known;
	return counts_add_image(counts, &image->id, object->is_kernel ? image->path : object->name,
				image->is_program, NULL);
}

/* Returns whether anything was counted. */
static bool add_object(struct ptcov_counts *counts, const struct object *object, const char *label)
{
	const struct image *image = object->image;
	g_autoptr(GArray) instructions = NULL;

	if (!image || (object->is_kernel && !object->has_bias)) {
		counts_add_missing(
			counts, object->name,
			image ? "perf and vmlinux share no symbol; name the vmlinux that "
				"ran with -k"
			      : object->absence->message,
			MAX(object->entries, 1));
		loss_add(&counts->loss, LOSS_MISSING_IMAGE, MAX(object->entries, 1), 0);
		return false;
	}
	instructions = stretches_instructions(object->stretches,
					      &counts->loss.by_cause[LOSS_MISMATCH].events);
	FOR_EACH(struct instruction_count, instruction, instructions)
		instruction->address -= object->bias;
	counts_add(image_in(counts, object), label, (struct instruction_count *)instructions->data,
		   instructions->len);
	return instructions->len;
}

static bool check(const struct samples *samples, const struct ptcov_counts *counts, bool counted,
		  GError **error)
{
	/* Other --itrace settings leave out the jumps, and most stretches then fail to fit. */
	if (!samples->saw_branch ||
	    (counted && !samples->saw_jump && counts->loss.by_cause[LOSS_MISMATCH].events))
		return fail(error, ERROR_EMPTY,
			    "perf did not report every branch; give 'perf script' an Intel PT "
			    "recording and --itrace=be");
	if (!counted && counts->missing->len)
		return fail(error, ERROR_EMPTY, "nothing could be counted: %s",
			    ((const struct missing_image *)counts->missing->pdata[0])->reason);
	return counted || fail(error, ERROR_EMPTY,
			       "nothing could be counted; see perf's errors with --itrace=be, and "
			       "give it the binaries with --symfs");
}

static void add_loss(const struct samples *samples, struct ptcov_counts *counts)
{
	static const enum loss_cause unsized[] = { LOSS_MISMATCH, LOSS_MISSING_IMAGE,
						   LOSS_UNMAPPED };
	static const enum loss_cause surveyed[] = { LOSS_OVERFLOW, LOSS_TRUNCATED, LOSS_CUT_FILE,
						    LOSS_BAD_PACKET };
	__auto_type by_cause = counts->loss.by_cause;
	double stretch_bytes = (double)counts->trace_bytes / (double)MAX(samples->stretches, 1);
	uint64_t gaps = samples->gaps;

	loss_add_all(&counts->loss, &samples->loss);
	for (size_t i = 0; i < G_N_ELEMENTS(unsized); i++)
		by_cause[unsized[i]].bytes =
			(uint64_t)(stretch_bytes * (double)by_cause[unsized[i]].events);
	/* These explain a gap each. */
	for (size_t i = 0; i < G_N_ELEMENTS(surveyed); i++)
		gaps -= MIN(gaps, by_cause[surveyed[i]].events);
	loss_add(&counts->loss, LOSS_PERF_GAP, gaps, 0);
}

bool samples_count(struct samples *samples, struct ptcov_counts *counts, const char *label,
		   GError **error)
{
	bool counted = false;

	FOR_EACH_VALUE(const uint64_t, target, samples->targets)
		samples->gaps += *target != 0;
	FOR_EACH_VALUE(const struct object, object, samples->objects)
		counted |= add_object(counts, object, label);
	add_loss(samples, counts);
	return check(samples, counts, counted, error);
}
