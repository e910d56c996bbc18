// SPDX-License-Identifier: GPL-2.0-only
/* Has one of each thing that a coverage mapping treats in its own way. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define IS_SMALL(x) ((x) > 0 && (x) < 4)
#define COUNT_IF(condition, total)                                                                 \
	do {                                                                                       \
		if (condition)                                                                     \
			(total)++;                                                                 \
	} while (0)

static char buffer[64];

static inline __attribute__((unused)) int unused(int x)
{
	return x - 1;
}

int never_called(int x);
int never_called(int x)
{
	return x * x;
}

static int twice(int x)
{
	if (x == 7)
		return 0;
	return 2 * x;
}

static int classify(int x)
{
	switch (x % 5) {
	case 0:
		x += 2;
		/* fall through */
	case 1:
		return x;

	case 2:
		break;
	default:
#ifdef NOT_DEFINED
		x = 0;
#endif
		x--;
	}
	return -x;
}

static int (*volatile const steps[])(int) = { twice, classify, abs };

/* sample ROUNDS [die] */
int main(int argc, char **argv)
{
	int rounds = atoi(argv[1]), total = 0;

	for (int i = 0; i < rounds; i++) {
		total += steps[i % 3](i);
		COUNT_IF(IS_SMALL(i), total);
		if ((i > 2 && total > 3) || rounds > 1000)
			memset(buffer, i, i % 7);
	}
	if (argc > 2)
		raise(SIGKILL);
	return buffer[63];
}
