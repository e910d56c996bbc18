// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#ifndef TURNS
#define TURNS 7
#endif

int often(int sum, int turn);
int never(void);

int often(int sum, int turn)
{
	return sum + turn; /* RUNS */
}

int never(void)
{
	return puts("never"); /* MISSED */
}

int main(int argc, char **argv)
{
	int sum = 0;

	for (int turn = 0; turn < TURNS; turn++)
		sum = often(sum, turn);
	return argc > 1 && *argv[1] == 'n' ? never() < 0 : sum < 0;
}
