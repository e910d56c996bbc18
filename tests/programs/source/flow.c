// SPDX-License-Identifier: GPL-2.0-only
/* A comment "= N" gives a line's count in an unoptimised build; "blank" says that it has none. */
#include "shared.h"

#include <setjmp.h>
#include <unistd.h>

static jmp_buf escape;
volatile int sink;

int never_called(int x)
{
	return x * 3; // = 0
}

static int same_name(int x)
{
	return x + 1; // = 12
}

static void leave(void)
{
	longjmp(escape, 1); // = 1
}

static void choose(int x)
{
	switch (x) { // = 9
	case 0:
		sink = 10; // = 2
		break;
	case 1:
		sink = 21; // = 2
		break;
	case 2:
		sink = 32; // = 2
		break;
	case 3:
		sink = 43; // = 2
		break;
	case 4:
		sink = 54; // = 1
		break;
	case 5:
		sink = 65; // = 0
		break;
	default:
		sink = 76; // = 0
	}
}

static int protected(int x)
{
	volatile char buffer[64]; // = 4

	buffer[x] = 1;
	return buffer[x];
}

#define SPIN(n)                                                                                    \
	for (int turn = 0; turn < (n); turn++)                                                     \
	sink++

int main(void)
{
	for (int i = 0; i < 6; i++) {		    // = 7, branch 6 1
		sink = same_name(i) + same_name(i); // = 6
		if (i < 2 || i == 5)		    // = 6, branch 2 4, branch 1 3
			sink = clamp(i);	    // = 3
		if (i > 0 && i < 3)		    // = 6, branch 5 1, branch 2 3
			continue;
		sink = protected(i); // = 4
	}
	for (int i = 0; i < 9; i++)
		choose(i % 5);
	SPIN(40);	  // = 1, branch 40 1
	sink = other(50); // = 1
	if (!setjmp(escape)) {
		leave();  // = 1
		sink = 0; // = 0
	}
	_exit(0); // = 1
}
