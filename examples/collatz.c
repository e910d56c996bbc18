// SPDX-License-Identifier: GPL-2.0-only
/* The program that scripts/demo traces. */
#include <stdio.h>
#include <stdlib.h>

static int steps_to_one(unsigned long n, unsigned long *peak)
{
	int steps = 0;

	while (n != 1) {
		if (n > *peak)
			*peak = n;
		if (n % 2)
			n = 3 * n + 1;
		else
			n /= 2;
		steps++;
	}
	return steps;
}

int main(int argc, char **argv)
{
	unsigned long start = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	unsigned long peak = 1;
	int steps;

	if (!start) {
		fputs("usage: collatz NUMBER\n", stderr);
		return 2;
	}
	steps = steps_to_one(start, &peak);
	printf("%lu rises to %lu, and reaches 1 in %d steps\n", start, peak, steps);
	return 0;
}
