// Compilers add functions, states and tests to these. Everything that is written here runs.
// clang-format off
#include <coroutine>

int closed;

struct Sink {
	virtual ~Sink()
	{
		closed++; // = 1
	}
	virtual void put() = 0;
};

struct Drain : Sink {
	void put() override {}
};

struct Counter {
	struct promise_type {
		Counter get_return_object() { return { std::coroutine_handle<promise_type>::from_promise(*this) }; }
		std::suspend_always initial_suspend() { return {}; }
		std::suspend_always final_suspend() noexcept { return {}; }
		std::suspend_always yield_value(int) { return {}; }
		void return_void() {}
		void unhandled_exception() {} // LCOV_EXCL_LINE
	};
	std::coroutine_handle<promise_type> handle;
};

Counter count_up(int n)
{
	for (int i = 0; i < n; i++) // = 4, branch 3 1
		co_yield i; // = 3, no branch
	co_return; // = 1, no branch
}

int main()
{
	Counter counter = count_up(3);
	Sink *sink = new Drain;

	while (!counter.handle.done())
		counter.handle.resume(); // = 4
	counter.handle.destroy();
	sink->put();
	delete sink; // = 1, no branch
	return 0;
}
