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

__attribute__((noinline)) static void table(int x)
{
	switch (x) {
	case 0:
		sink = 17;
		break;
	case 1:
		sink = 4;
		break;
	case 2:
		sink = 29;
		break;
	case 3:
		sink = 8;
		break;
	case 4:
		sink = 51;
		break;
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
		table(i % 7);
		sink = choice(i) + loop(i);
	}
	return 0;
}
