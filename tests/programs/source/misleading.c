/* Optimisers move, merge or drop the code of these statements. The calls are in another file. */
/* clang-format off */
#include "misleading.h"

#define CHECK(condition) if (condition) {} else fail()

int factorial(int n)
{
	int result = 1;

	if (n > 12) // = 1, branch 0 1
		return -1; /* too large */ // = 0
	for (int i = 1; i <= n; i++)
		result *= note(i); /* result *= i */ // = 3
	return result; // = 1
}

/* The first argument is loaded ahead of the test. */
static int find(void *table, const char *name, int exact)
{
	if (exact) // = 7, branch 7 0
		return find_exact(table, name); // = 7
	return find_loose(table, name); // = 0
}

int look_up(void *table, int exact)
{
	if (!note(1)) // = 7, branch 0 7
		return 1; // = 0
	return note(find(table, "key", exact)) + note(2); // = 7
}

/* The last call's arguments are set up in both arms. */
long finish(struct state *state, int rounds)
{
	long a = state->v[0], b = state->v[1], c = state->v[2], d = state->v[3];
	long e = state->v[4], f = state->v[5], g = state->v[6];

	while (rounds--)
		a += g, b += a, c += b, d += c, e += d, f += e, g += f;
	if (state->flags) { // = 1, branch 0 1
		state->flags[0] = state->v[7] >> 9 & 1; // = 0
		state->flags[1] = 1; // = 0
	}
	state->v[7] = find_exact(0, 0); // = 1
	return a ^ b ^ c ^ d ^ e ^ f ^ g; // = 1
}

static int *create(void)
{
	int *item = allocate();

	if (item)
		*item = 1;
	return item;
}

static int is_new(const int *item)
{
	if (!item)
		return 0;
	return *item == 1;
}

/* All that is left of the check is the call that a failure makes. */
void check_creation(void)
{
	int *item = create();

	CHECK(is_new(item)); // = 1
	*item = 2;
	note(3); // = 1
}

static int order(const char *a, const char *b)
{
	while (*a == *b) {
		if (!*a)
			return 0;
		a++, b++;
	}
	return *a - *b;
} /* the end of order() */

int position(const char *const *names, const char *name)
{
	int i;

	for (i = 0; names[i]; i++) {
		if (!order(names[i], name)) {
			note(100); // = 1
			if (note(0)) // = 1, branch 0 1
				continue; // = 0
			break; /* no instruction */ // = 1
		}
	}
	return i; // = 1
}

void never_called(void)
{
	note(200); // = 0
}

static inline void unused(void)
{
	note(300);
}
