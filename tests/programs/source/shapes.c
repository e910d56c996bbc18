// SPDX-License-Identifier: GPL-2.0-only
/* Shapes of control flow that mislead at any level. "maybe N" allows "cannot tell" too. */
#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
#define FAIL()                                                                                     \
	do {                                                                                       \
		sink = -1;                                                                         \
		return;                                                                            \
	} while (0)
#define BOTH() (first(), second())

volatile int sink, five = 5;

NOINLINE static void note(int x, int y)
{
	sink += x + y;
}

INLINE void first(void)
{
	note(1, 1);
}

INLINE void second(void)
{
	note(2, 2);
}

INLINE int twice(int x)
{
	return sink + 2 * x;
}

NOINLINE static void checked(int x)
{
	if (x < 0) {
		note(x, 0); // maybe 0
		FAIL();	    // maybe 0
	}
	sink = twice(x); // = 5
}

NOINLINE static void endless(void)
{
	sink = 0;
	for (;;) { // not missed
		if (sink == 0)
			break;
		note(3, 3);
	}
}

INLINE void dispatch(int x)
{
	switch (x) {
	case 0:
		note(4, sink); // = 1
		break;
	case 1:
		sink *= 3; // = 1
		break;
	case 2:
		sink ^= five; // = 1
		break;
	case 3:
		five = five; // = 1
		break;
	case 4:
		sink /= 7; // = 1
	}
}

int main(void)
{
	for (int i = 0; i < five; i++) { // = 6
		checked(i);
		BOTH();	       // = 5
		note(sink + 1, // = 5
		     five);
		dispatch(i); // = 5
	}
	for (int i = 0; i < 100; i++) // maybe 101
		note(i, i);	      // = 100
	endless();
	return 0;
}
