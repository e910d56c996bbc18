// SPDX-License-Identifier: GPL-2.0-only
#include "counts/format.h"
#include "counts/gaps.h"
#include "counts/label_filter.h"

#include <setjmp.h>
#include <stdarg.h>
#include <zstd.h>

#include <cmocka.h>

#define ADDRESSES 2000
#define PARTS 40

static const struct image_id ids[] = { { { 2, { 1, 2 } }, false }, { { 2, { 1, 2 } }, true } };
static const char *const labels[] = { "", "a", "b" };

/* What the counts should hold: a slot for each image, label and address. */
struct model {
	struct instruction_count slots[G_N_ELEMENTS(ids)][G_N_ELEMENTS(labels)][ADDRESSES];
};

static struct ptcov_counts *random_part(GRand *random, struct model *model)
{
	g_autoptr(GArray) ran = g_array_new(FALSE, FALSE, sizeof(struct instruction_count));
	g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	int image = g_rand_int_range(random, 0, 2), label = g_rand_int_range(random, 0, 3);
	int start = g_rand_int_range(random, 0, ADDRESSES), rarity = 1 << start % 12;
	int end = g_rand_int_range(random, start, ADDRESSES) + 1;
	g_autofree char *path = g_strdup_printf("/%d", start % 3);
	struct ptcov_counts *counts = counts_new();
	uint64_t count = 1;

	for (int address = start; address < end; address++) {
		struct instruction_count *slot = &model->slots[image][label][address];
		struct instruction_count next = { address, count,
						  .size = 1 + (address % 700 == 0) };

		if (!g_rand_int_range(random, 0, rarity)) {
			next.taken = count / 2;
			next.not_taken = count - next.taken;
			count = (uint64_t)g_rand_int_range(random, 0, 3) << 33;
		}
		g_array_append_val(ran, next);
		*slot = (struct instruction_count){ address, slot->count + next.count,
						    slot->taken + next.taken,
						    slot->not_taken + next.not_taken, next.size };
	}
	g_array_append_vals(watched, &(struct address_range){ start, start + 50 }, 1);
	counts_add(counts_add_image(counts, &ids[image], path, start % 2, watched), labels[label],
		   (void *)ran->data, ran->len);
	counts_add_missing(counts, "/gone", path, 1);
	loss_add(&counts->loss, start % LOSS_CAUSES, 1, end);
	return counts;
}

static struct ptcov_counts *reloaded(const struct ptcov_counts *counts)
{
	g_autoptr(GBytes) bytes = g_string_free_to_bytes(counts_serialize(counts, NULL));

	return counts_parse("test", bytes, NULL);
}

static void assert_same_bytes(const struct ptcov_counts *a, const struct ptcov_counts *b)
{
	g_autoptr(GString) first = counts_serialize(a, NULL);
	g_autoptr(GString) second = counts_serialize(b, NULL);

	assert_true(g_string_equal(first, second));
}

static void assert_matches(GArray *instructions, const struct instruction_count *slots)
{
	const struct instruction_count *next = (void *)instructions->data;
	size_t seen = 0;

	for (const struct instruction_count *slot = slots; slot < slots + ADDRESSES; slot++) {
		if (!slot->count)
			continue;
		assert_true(seen < instructions->len);
		assert_memory_equal(&next[seen++], slot,
				    offsetof(struct instruction_count, size) + 1);
	}
	assert_int_equal(seen, instructions->len);
	g_array_unref(instructions);
}

static void test_merging_is_addition_in_any_order(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 0; seed < 20; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autofree struct model *model = g_new0(struct model, 1);
		AUTO(ptcov_counts) forward = counts_new();
		AUTO(ptcov_counts) backward = counts_new();
		AUTO(ptcov_counts) loaded = NULL;
		struct ptcov_counts *parts[PARTS];

		for (size_t i = 0; i < PARTS; i++) {
			parts[i] = random_part(random, model);
			assert_true(counts_merge(forward, parts[i], NULL));
		}
		for (size_t i = PARTS; i--;) {
			assert_true(counts_merge(backward, parts[i], NULL));
			counts_free(parts[i]);
		}
		loaded = reloaded(backward);
		assert_same_bytes(forward, loaded);
		for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
			struct counts_image *image =
				counts_add_image(loaded, &ids[i], "/", 0, NULL);

			for (size_t label = 0; label < G_N_ELEMENTS(labels); label++)
				assert_matches(counts_instructions(image, labels[label]),
					       model->slots[i][label]);
		}
	}
}

#define SUITE_LABELS 60

static struct instruction_count random_instruction(GRand *random, uint64_t address)
{
	static const uint64_t numbers[] = { 1, 1, 1, 2, 300, 1ULL << 61 };
	/* Most instructions have the count that they have under every other label. */
	uint32_t choice = g_rand_int_range(random, 0, 8) ? address / 7 : g_rand_int(random);
	uint64_t count = numbers[choice % G_N_ELEMENTS(numbers)];
	const uint64_t outcomes[][2] = {
		{ count, 0 }, { 0, count }, { 1, count - 1 }, { 0, 1 }, { 0, 0 }
	};
	const uint64_t *outcome = outcomes[address % 7 == 6 ? choice % 5 : 4];

	return (struct instruction_count){ address, count, outcome[0], outcome[1], 1 };
}

static void add_to_slot(struct instruction_count *slots, struct instruction_count ran)
{
	struct instruction_count *slot = &slots[ran.address];

	*slot = (struct instruction_count){ ran.address, saturating_add(slot->count, ran.count),
					    saturating_add(slot->taken, ran.taken),
					    saturating_add(slot->not_taken, ran.not_taken),
					    ran.size };
}

/* So many labels share a table of runs. The last row of the model is their sum. */
static void test_a_suite_keeps_every_label(void **state G_GNUC_UNUSED)
{
	static const struct address_range ranges[] = { { 3, 4 }, { 5, 40 }, { 1000, 1500 } };
	g_autofree struct instruction_count(*model)[ADDRESSES] =
		g_malloc0(sizeof(*model) * (SUITE_LABELS + 1));
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	AUTO(ptcov_counts) counts = counts_new();
	AUTO(ptcov_counts) loaded = NULL;
	char label[8];

	for (size_t part = 0; part < SUITE_LABELS + 30; part++) {
		struct instruction_count ran[ADDRESSES];
		size_t length = 0;

		for (int address = g_rand_int_range(random, 0, 9); address < ADDRESSES;
		     address += g_rand_int_range(random, 0, 100) ? 1 : 50) {
			ran[length] = random_instruction(random, address);
			add_to_slot(model[part % SUITE_LABELS], ran[length]);
			add_to_slot(model[SUITE_LABELS], ran[length++]);
		}
		g_snprintf(label, sizeof(label), "%zu", part % SUITE_LABELS);
		counts_add(counts_add_image(counts, ids, "/app", true, NULL), label, ran, length);
	}
	loaded = reloaded(counts);
	assert_same_bytes(counts, loaded);
	for (size_t i = 0; i <= SUITE_LABELS; i++) {
		const char *name = i < SUITE_LABELS ? label : NULL;

		g_snprintf(label, sizeof(label), "%zu", i);
		assert_matches(counts_instructions(counts->images->pdata[0], name), model[i]);
		assert_matches(counts_instructions(loaded->images->pdata[0], name), model[i]);
		for (size_t address = 0; address < ADDRESSES; address++)
			if (address != 3 && (address < 5 || address >= 40) &&
			    (address < 1000 || address >= 1500))
				model[i][address].count = 0;
		assert_matches(counts_instructions_in(loaded->images->pdata[0], name, ranges, 3),
			       model[i]);
	}
}

static struct ptcov_counts *labelled_run(const char *label, unsigned int watch)
{
	struct ptcov_counts *counts = counts_new();

	counts_add(counts_add_image(counts, ids, "/app", true, NULL), label,
		   &(struct instruction_count){ 1, 1, .size = 1 }, 1);
	counts->trace_bytes = 1000;
	counts->watch = watch;
	return counts;
}

static void test_gaps_stay_with_their_label(void **state G_GNUC_UNUSED)
{
	AUTO(ptcov_counts) sum = labelled_run("whole", WATCH_EMULATED | WATCH_FILTERED);
	AUTO(ptcov_counts) snapshot = labelled_run("snapshot", WATCH_SNAPSHOT);
	AUTO(ptcov_counts) second = labelled_run("snapshot", 0);
	AUTO(ptcov_counts) loaded = NULL;

	assert_false(counts_have_gaps(sum));
	counts_merge(sum, snapshot, NULL);
	counts_merge(sum, second, NULL);
	loaded = reloaded(sum);
	assert_true(counts_have_gaps(loaded) && counts_label_has_gaps(loaded, "snapshot"));
	assert_false(counts_label_has_gaps(loaded, "whole"));
	assert_true(counts_keep_labels(sum, (char *[]){ "snapshot", NULL }, NULL));
	assert_true(counts_have_gaps(sum));
	assert_true(counts_keep_labels(loaded, (char *[]){ "whole", NULL }, NULL));
	assert_false(counts_have_gaps(loaded));
}

static void test_missing_shards_are_loss(void **state G_GNUC_UNUSED)
{
	AUTO(ptcov_counts) sum = counts_new();

	for (unsigned int index = 1; index <= 4; index++) {
		AUTO(ptcov_counts) shard = labelled_run("run", 0);

		counts_set_shard(shard, 7, index, 4);
		counts_merge(sum, shard, NULL);
		assert_int_equal(counts_loss_percent(sum), 100 - 25 * index);
		assert_int_equal(counts_label_has_gaps(sum, "run"), index < 4);
	}
}

/* The reader takes the size from the frame, which follows the magic word and the version. */
static void test_writing_has_the_limit_of_reading(void **state G_GNUC_UNUSED)
{
	AUTO(ptcov_counts) counts = labelled_run("run", 0);
	g_autoptr(GString) file = counts_serialize(counts, NULL), at_limit = NULL;
	uint64_t size = ZSTD_getFrameContentSize(file->str + 12, file->len - 12);
	g_autoptr(GError) error = NULL;

	at_limit = counts_serialize_within(counts, size, NULL);
	assert_non_null(at_limit);
	assert_null(counts_serialize_within(counts, size - 1, &error));
	assert_int_equal(error->code, ERROR_LIMIT);
}

static void test_counts_saturate(void **state G_GNUC_UNUSED)
{
	const struct instruction_count most = { UINT64_MAX, UINT64_MAX - 1, UINT64_MAX - 1, 0, 2 };
	AUTO(ptcov_counts) counts = counts_new();
	struct counts_image *image = counts_add_image(counts, ids, "/app", true, NULL);
	g_autoptr(GArray) sum = NULL;

	counts_add(image, "a", &most, 1);
	counts_add(image, "b", &most, 1);
	sum = counts_instructions(image, NULL);
	assert_int_equal(sum->len, 1);
	assert_int_equal(g_array_index(sum, struct instruction_count, 0).count, UINT64_MAX);
	assert_int_equal(g_array_index(sum, struct instruction_count, 0).taken, UINT64_MAX);
}

static void test_watched_ranges_unite(void **state G_GNUC_UNUSED)
{
	static const struct address_range ranges[] = {
		{ 30, 40 }, { 10, 20 }, { 15, 30 }, { 50, 60 }
	};
	static const struct address_range united[] = { { 10, 40 }, { 50, 60 } };
	g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	AUTO(ptcov_counts) counts = counts_new();
	struct counts_image *image;

	image = counts_add_image(counts, ids, "/app", true,
				 g_array_append_vals(watched, ranges, 4));
	assert_int_equal(image->watched->len, 2);
	assert_memory_equal(image->watched->data, united, sizeof(united));
	counts_add_image(counts, ids, "/app", true, NULL);
	assert_null(counts_add_image(counts, ids, "/app", true, watched)->watched);
}

static void assert_refused(const char *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size);
	g_autoptr(GError) error = NULL;

	assert_null(counts_parse("name", bytes, &error));
	assert_true(g_str_has_prefix(error->message, "name: "));
}

static void test_any_damage_is_detected(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree struct model *model = g_new0(struct model, 1);
	AUTO(ptcov_counts) counts = random_part(random, model);
	g_autoptr(GString) file = counts_serialize(counts, NULL);

	for (size_t bit = 0; bit < 8 * file->len; bit++) {
		file->str[bit / 8] ^= 1 << bit % 8;
		assert_refused(file->str, file->len);
		file->str[bit / 8] ^= 1 << bit % 8;
	}
	for (size_t size = 0; size < file->len; size++)
		assert_refused(file->str, size);
	assert_refused(file->str, file->len + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_merging_is_addition_in_any_order),
		cmocka_unit_test(test_a_suite_keeps_every_label),
		cmocka_unit_test(test_gaps_stay_with_their_label),
		cmocka_unit_test(test_missing_shards_are_loss),
		cmocka_unit_test(test_writing_has_the_limit_of_reading),
		cmocka_unit_test(test_counts_saturate),
		cmocka_unit_test(test_watched_ranges_unite),
		cmocka_unit_test(test_any_damage_is_detected),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
