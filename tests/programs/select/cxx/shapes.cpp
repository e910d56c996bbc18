// SPDX-License-Identifier: GPL-2.0-only
// An optimiser leaves nothing of the calls in this file, and some of them have no name.
#include <mutex>

namespace
{
struct Sum {
	int a;
	Sum operator+(Sum b) const
	{
		return { a + b.a };
	}
};

Sum number(int n)
{
	return { n };
}

struct Latch {
	int state = 0;
	void lock()
	{
		state = 1;
	}
	void unlock()
	{
	}
};

struct Shape {
	virtual int sides() const = 0;
	virtual int corners() const
	{
		return 0;
	}
};

struct Square : Shape {
	int sides() const override
	{
		return 4;
	}
};
} // namespace

constexpr int square(int n)
{
	return n * n;
}

static int width(long)
{
	return 8;
}

int add()
{
	return (number(1) + number(2)).a;
}

int guard()
{
	Latch latch;
	std::lock_guard<Latch> held(latch);

	return latch.state;
}

int dispatch()
{
	Square shape;
	const Shape &base = shape;

	return base.sides() + base.corners();
}

int constant()
{
	constexpr int area = square(3);

	return area;
}

int overload()
{
	return width(1);
}
