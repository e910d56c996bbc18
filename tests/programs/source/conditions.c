/*
 * Every kind of condition. The reference is clang's instrumented build of this file. Comments mark
 * the lines with a macro, and those with a condition that leaves no jump in a compiler's code.
 */
/* clang-format off */
#include <assert.h>
#include <stddef.h>

#define LIMIT 4
#define IS_DIGIT(c) ((c) >= '0' && (c) <= '9')
#define RETURN_IF_NEGATIVE(n) do { if ((n) < 0) return -1; } while (0)

int sink;

static int note(int value)
{
	sink += value;
	return value;
}

static void ifs(int n)
{
	if (n == 1)
		note(1);
	if (n > 100) note(2); /* one-line if */
	if (n < 2) {
		note(3);
	} else if (n < 5) {
		note(4);
	} else if (n == 100) {
		note(5);
	} else {
		/* a comment on its own line */
		note(6);
	}
#if 0
	note(7); /* inactive */
#elif defined(NOT_DEFINED)
	note(8); /* inactive too */
#else
	note(9);
#endif
}

static void loops(int n)
{
	int i = 0;

	while (i < n)
		i++;
	for (i = 0; i < n; i++) {
		if (i == 1)
			continue;
		if (i == LIMIT)
			break;
		note(i);
	}
	do {
		note(i);
	} while (--i > 0);
	for (;;) {
		if (++i > 2)
			break;
	}
	while (n > 100)
		n--;
}

static int choices(int n)
{
	int a = n > 100 ? note(1) : note(2); /* one-line choice */
	int b = n < 2 ? note(3) : n < 5 ? note(4) : note(5);

	return n & 1
		? note(a)
		: note(b);
}

static void logic(int a, int b, int c)
{
	if (a && b)
		note(1);
	if (a || b)
		note(2);
	if ((a && b) || c)
		note(3);
	if (!(a || b) && !c)
		note(4);
	if (a > 0 &&
	    b > 0 &&
	    c > 100)
		note(5);
	if (a == 0
	    || b == 0
	    || c == 0)
		note(6);
	while (a-- > 0 && note(b))
		note(7);
}

static int values(int a, int b)
{
	int both = a && b; /* jumpless with clang */
	int either = note(a) || note(b); /* jumpless with clang */
	int picked = a > 1 ? 5 : 7; /* jumpless with clang */
	int larger = a > b ? a : b; /* jumpless with gcc */

	return both + either + picked + larger;
}

static void switches(int n)
{
	switch (n) {
	case 0:
		note(1);
		break;
	case 1:
		note(2);
		/* falls through */
	case 2:
		note(3);
		break;
	case 100:
		note(4);
		break;
	default:
		note(5);
	}
	switch (n) {
	case 1:
		note(6);
		break;
	case 3:
		note(7);
		return;
	}
	note(8);
}

static int table(int n)
{
	switch (n) {
	case 0: return note(1);
	case 1: return note(2);
	case 2: return note(3);
	case 3: return note(4);
	case 4: return note(5);
	case 9: return note(6);
	default: return 0;
	}
}

static int jumps(int n)
{
again:
	if (n > 100)
		goto fail;
	if (n-- > 3)
		goto again;
	if (n == 0)
		goto out;
	note(1);
out:
	return n;
fail:
	note(2);
	return -1;
}

static void constants(int n)
{
	if (0)
		note(1);
	if (sizeof(long) >= 4)
		note(2);
	if (LIMIT > 2 && n > 2) /* macro */
		note(3);
	while (1) {
		if (n++ > 3)
			break;
	}
	do {
		note(4);
	} while (0);
}

static int macros(int n)
{
	RETURN_IF_NEGATIVE(n - 2); /* macro */
	if (IS_DIGIT(n + '0' - 3)) /* macro */
		note(1);
	return 0;
}

static void assertion(int n)
{
	assert(n < 100); /* macro */
}

static void shared_address(int n)
{
	switch (n) {
	case 1: /* jumpless with gcc, jumpless with clang */
	case 2: /* jumpless with gcc, jumpless with clang */
		note(1);
		break;
	default:
		note(2);
	}
}

/* The compiler adds jumps of its own for NaN and for the conversion. */
static double mean(double sum, size_t count)
{
	if (sum == 0.0)
		return 0;
	return sum / count;
}

void never_called(int n)
{
	if (n)
		note(1);
}

int main(void)
{
	for (int n = 0; n < 7; n++) {
		ifs(n);
		loops(n);
		choices(n);
		logic(n % 3, n % 2, n > 4);
		values(n % 3, n % 2);
		switches(n);
		table(n);
		jumps(n);
		constants(n);
		macros(n);
		assertion(n);
		shared_address(n);
		mean(n, 2);
	}
	return 0;
}
