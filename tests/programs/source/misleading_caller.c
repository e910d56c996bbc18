#include "misleading.h"

static int item;

int note(int value)
{
	return value;
}

void fail(void)
{
	__builtin_trap();
}

int *allocate(void)
{
	return &item;
}

int find_exact(void *table, const char *name)
{
	return 1;
}

int find_loose(void *table, const char *name)
{
	__builtin_trap();
}

int main(void)
{
	static const char *const names[] = { "one", "two", "three", 0 };
	struct state state = { 0 };

	factorial(3);
	for (int i = 0; i < 7; i++)
		look_up(&state, 1);
	finish(&state, 3);
	check_creation();
	return position(names, "two") != 1;
}
