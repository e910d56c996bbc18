// What C++ adds to conditions.c. The reference is clang's instrumented build of this file.
// clang-format off
int sink;

static int note(int value)
{
	sink += value;
	return value;
}

struct Missing {};
struct Corrupt {};

struct Guard {
	int level;

	explicit Guard(int n) : level(n) // initialiser
	{
		if (n > 4)
			note(1);
	}
	~Guard()
	{
		note(level);
	}
	explicit operator bool() const
	{
		return level > 1;
	}
};

static void ranges(int n)
{
	int items[] = { 1, 2, 3 };

	for (int item : items) {
		if (item == n)
			break;
		note(item);
	}
}

static void declarations(int n)
{
	if (int rest = n % 3)
		note(rest);
	if (int half = n / 2; half > 1)
		note(half);
	else
		note(0);
	if (Guard guard{ n })
		note(2);
	if (n > 1 and not(n > 4))
		note(3);
}

static void lambdas(int n)
{
	auto clamp = [n](int value) {
		if (value > n)
			return n;
		return value;
	};

	note(clamp(2));
	note(clamp(5));
}

template <typename T> static T larger(T a, T b)
{
	if (a > b)
		return a;
	return b;
}

static void load(int n)
{
	Guard guard(n);

	if (n == 2 || n == 5)
		throw Corrupt();
	if (n > 100)
		throw Missing();
	note(n);
}

static int handlers(int n)
{
	try {
		load(n);
	} catch (const Missing &) {
		return 1;
	} catch (const Corrupt &) {
		note(2);
	}
	return 0;
}

// The compiler tests for null, for the first use, and whether to destroy the result.
static Guard hidden_tests(int n)
{
	static Guard shared(n);
	thread_local Guard own(n);
	Guard *heap = new Guard(n);
	Guard result(n);

	delete heap;
	return result;
}

// These are not the C library's, and so they return.
struct Job {
	void abort() { note(1); }
	void terminate() { note(2); }
	void stop(int n)
	{
		if (n > 2)
			abort();
		terminate();
		note(3);
	}
};

int main()
{
	for (int n = 0; n < 7; n++) {
		ranges(n);
		declarations(n);
		lambdas(n);
		larger(n, 2);
		larger(1.0 * n, 4.0);
		handlers(n);
		hidden_tests(n);
		Job().stop(n);
	}
	return 0;
}
