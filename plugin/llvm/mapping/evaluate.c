// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/mapping/evaluate.h"

/* Far above any true count, and low enough that a sum of two cannot overflow. */
#define MAGNITUDE_MAX ((__int128)1 << 100)

/* Whether an expression adds or subtracts is said where it is used, so we keep its operands. */
struct operands {
	__int128 left, right;
	enum {
		UNSEEN,
		OPEN,
		KNOWN
	} state;
};

struct evaluator {
	const struct function_body *body;
	const struct profile_record *record;
	struct operands *operands; /* by expression */
	GArray *stack;		   /* of indices; a long switch nests too deeply for recursion */
	enum evaluation outcome;
};

static void note(struct evaluator *evaluator, enum evaluation outcome)
{
	evaluator->outcome = MAX(evaluator->outcome, outcome);
}

static __int128 value_of(struct evaluator *evaluator, uint64_t counter)
{
	const struct operands *operands;
	__int128 value;

	if (COUNTER_TAG(counter) == COUNTER_ZERO || !evaluator->record)
		return 0;
	if (COUNTER_TAG(counter) == COUNTER_PLAIN) {
		if (COUNTER_INDEX(counter) < evaluator->record->counter_count)
			return evaluator->record->counters[COUNTER_INDEX(counter)];
		note(evaluator, EVALUATION_TOO_FEW_COUNTERS);
		return 0;
	}
	operands = &evaluator->operands[COUNTER_INDEX(counter)];
	value = COUNTER_TAG(counter) == COUNTER_SUM ? operands->left + operands->right
						    : operands->left - operands->right;
	return CLAMP(value, -MAGNITUDE_MAX, MAGNITUDE_MAX);
}

/* Stacks the expression that @counter refers to, if there is one that is still to be done. */
static bool descend(struct evaluator *evaluator, uint64_t counter)
{
	size_t index = COUNTER_INDEX(counter);

	if (COUNTER_TAG(counter) < COUNTER_DIFFERENCE)
		return false;
	if (evaluator->operands[index].state == OPEN)
		note(evaluator, EVALUATION_CIRCULAR);
	if (evaluator->operands[index].state != UNSEEN)
		return false;
	evaluator->operands[index].state = OPEN;
	g_array_append_val(evaluator->stack, index);
	return true;
}

static uint64_t evaluate(struct evaluator *evaluator, uint64_t counter)
{
	GArray *stack = evaluator->stack;
	__int128 value;

	descend(evaluator, counter);
	while (stack->len) {
		size_t index = g_array_index(stack, size_t, stack->len - 1);
		const struct expression *expression =
			&g_array_index(evaluator->body->expressions, struct expression, index);

		if (descend(evaluator, expression->left) || descend(evaluator, expression->right))
			continue;
		evaluator->operands[index] = (struct operands){
			value_of(evaluator, expression->left),
			value_of(evaluator, expression->right),
			KNOWN,
		};
		g_array_set_size(stack, stack->len - 1);
	}
	value = value_of(evaluator, counter);
	if (value < 0)
		note(evaluator, EVALUATION_NEGATIVE);
	return CLAMP(value, 0, (__int128)UINT64_MAX);
}

enum evaluation function_body_evaluate(const struct function_body *body,
				       const struct profile_record *record,
				       struct region_counts *counts)
{
	g_autofree struct operands *operands = g_new0(struct operands, body->expressions->len);
	g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(size_t));
	struct evaluator evaluator = { body, record, operands, stack, EVALUATION_EXACT };

	for (size_t i = 0; i < body->regions->len; i++) {
		const struct region *region = &g_array_index(body->regions, struct region, i);

		counts[i].count = evaluate(&evaluator, region->counter);
		counts[i].false_count = evaluate(&evaluator, region->false_counter);
	}
	return evaluator.outcome;
}
