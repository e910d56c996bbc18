// SPDX-License-Identifier: GPL-2.0-only
/* The optimiser counts some of this without a jump, in a register or through a pointer. */
#include <stdlib.h>

static volatile int sink;

__attribute__((noinline)) static void plain(int x)
{
	if (x % 3)
		sink = x;
}

__attribute__((noinline)) static int choice(int x)
{
	return x > 4 ? 10 : 20;
}

__attribute__((noinline)) static int table(int x)
{
	switch (x) {
	case 0:
		return 17;
	case 1:
		return 4;
	case 2:
		return 29;
	case 3:
		return 8;
	case 4:
		return 51;
	default:
		return 0;
	}
}

__attribute__((noinline)) static int loop(int rounds)
{
	int total = 0;

	for (int i = 0; i < rounds; i++)
		total += i * i;
	return total;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < atoi(argv[argc - 1]); i++) {
		plain(i);
		sink = choice(i) + table(i % 7) + loop(i);
	}
	return 0;
}
