// A calculator with many untested paths. The argument says how a step in the middle ends. Clang
// takes every call to return, so what follows that step is marked here.
// clang-format off
#include <csetjmp>
#include <cstdlib>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

extern "C" int __llvm_profile_write_file() __attribute__((weak));

struct Machine {
	long stack[16];
	int depth, errors;
};

static const char *ending;
static std::jmp_buf escape;
volatile int sink;
int *volatile nowhere;

OPAQUE static int fail(Machine *machine, int code)
{
	machine->errors++;
	sink = code;
	return -code;
}

static int push(Machine *machine, long value)
{
	if (machine->depth == 16)
		return fail(machine, 1);
	machine->stack[machine->depth++] = value;
	return 0;
}

OPAQUE static int apply(Machine *machine, char sign)
{
	if (machine->depth < 2)
		return -1;
	long right = machine->stack[--machine->depth];
	long left = machine->stack[--machine->depth];

	switch (sign) {
	case '+':
		return push(machine, left + right);
	case '*':
		return push(machine, left * right % 1000);
	case '/':
		if (!right)
			return fail(machine, 2);
		return push(machine, left / right);
	case '%':
		sink = 3;
		break;
	default:
		return fail(machine, 4);
	}
	return 0;
}

OPAQUE static int evaluate(Machine *machine, const char *text)
{
	if (!text)
		return -2;
	for (; *text; text++) {
		if (*text == ' ')
			continue;
		if (*text == '#')
			break;
		if (*text >= '0' && *text <= '9') {
			if (push(machine, *text - '0'))
				goto failed;
		} else if (apply(machine, *text) < 0) {
			goto failed;
		}
	}
	if (machine->depth != 1)
		return -3;
	machine->depth = 0;
	return 0;
failed:
	sink = 5;
	return -4;
}

OPAQUE static void crash()
{
	if (__llvm_profile_write_file) // LCOV_EXCL_LINE
		__llvm_profile_write_file(); // LCOV_EXCL_LINE
	*nowhere = 1;
	sink = 6; // never after crash
}

OPAQUE static void interrupt()
{
	if (!std::strcmp(ending, "crash"))
		crash();
	if (!std::strcmp(ending, "exit"))
		std::exit(0);
	if (!std::strcmp(ending, "longjmp"))
		std::longjmp(escape, 1);
	if (!std::strcmp(ending, "throw"))
		throw 1;
	if (!std::strcmp(ending, "fork") && fork())
		wait(nullptr);
}

OPAQUE static int step(Machine *machine, int round)
{
	if (evaluate(machine, round % 3 ? "1 2 + 7 *" : "9 4 * 2 / 5 +"))
		return 1;
	if (round == 1500) {
		interrupt();
		sink = 7; // never after crash, exit, longjmp or throw
		if (machine->errors) // never after crash, exit, longjmp or throw
			return fail(machine, 6);
	}
	if (machine->errors > 3)
		return 3;
	return 0;
}

OPAQUE static int work()
{
	Machine machine = {};

	for (int round = 0; round < 2000; round++)
		if (step(&machine, round))
			return 1;
	sink = 8; // never after crash, exit, longjmp or throw
	return 0; // never after crash, exit, longjmp or throw
}

OPAQUE static void guard()
{
	try {
		sink = work();
	} catch (int) {
		sink = 9;
	}
	sink = 10; // never after crash, exit or longjmp
}

int main(int, char **argv)
{
	ending = argv[1];
	if (!setjmp(escape)) // LCOV_EXCL_BR_LINE
		guard();
	return 0; // never after crash or exit
}
