// SPDX-License-Identifier: GPL-2.0-only
/* "= N" is a line's count. "maybe N" allows "cannot tell" too: the optimiser may leave no evidence.
 */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

volatile int sink, seven = 7;

NOINLINE static void note(int x)
{
	sink += x;
}

__attribute__((cold)) NOINLINE static void rare(int x)
{
	sink -= x; // = 2
}

static inline __attribute__((always_inline)) void inlined(int x)
{
	note(x);		  // = 10
	if (x == seven - 4)	  // = 10
		sink = seven * 2; // = 1
	if (x > 1000 * seven)	  // = 10
		puts("never");	  // = 0
}

NOINLINE static void has_cold_part(int x)
{
	if (x % 5 == 0) {  // = 7
		rare(x);   // = 2
		sink ^= 3; // = 2
	}
	note(x); // = 7
	sink++;
}

/* gcc inlines the test into the callers, and keeps the rest as split.part.0. */
static void split(int x)
{
	if (__builtin_expect(x != 4, 1)) // bounded 21
		return;
	for (int i = 0; i < seven; i++) {			   // = 16
		sink += snprintf(NULL, 0, "%d %d %d", i, x, sink); // = 14
		sink += snprintf(NULL, 0, "%x %x %x", x, sink, i);
		sink += snprintf(NULL, 0, "%o %o %o", sink, i, x);
		sink += snprintf(NULL, 0, "%u %u %u", sink, x, i);
	}
}

/* Its first instruction is the head of its loop. */
NOINLINE static void starts_with_loop(void)
{
	do
		sink = sink / 2;
	while (sink);
}

#define NOT_REACHED()                                                                              \
	do {                                                                                       \
	} while (0)

NOINLINE static void checked(int x)
{
	if (x < 0) {
		exit(x);       // = 0
		NOT_REACHED(); // maybe 0
	}
	sink = x;
}

NOINLINE static int cloned(int x, int mode)
{
	if (mode == 99)	  // maybe 7
		abort();  // maybe 0
	return x * seven; // = 7
}

int main(void)
{
	int unused = seven * 0 + 5; // maybe 1

	for (int i = 0; i < seven; i++) { // = 8
		inlined(i);		  // = 7
		has_cold_part(i);	  // = 7
		split(i);		  // = 7
		split(i + 1);
		split(i + seven);
		note(cloned(i, 1));
	}
	for (int i = 0; i < seven - 4; i++)
		inlined(-i);  // = 3
	if (unused != 5)      // maybe 1
		puts("dead"); // maybe 0
	sink = 1000;
	__asm__ volatile("nop"); // = 1
	starts_with_loop();
	checked(seven);
	return 0;
}
