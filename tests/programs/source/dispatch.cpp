// Code that looks like a plain switch or row of comparisons, and is not.
volatile int sink;
#define APART __attribute__((noinline))
#define NOTE(k)                                                                                    \
	APART void note##k()                                                                       \
	{                                                                                          \
		sink = sink + k;                                                                   \
	}
NOTE(0);
NOTE(1);
NOTE(2);
NOTE(3);
NOTE(4);

APART void changing_subject(const char *p)
{
	if (*p++ == 'a' && *p++ == 'b' && *p++ == 'c')
		note0();
}

APART void joined_from_elsewhere(int v)
{
	if (v < 6 || v > 8)
		note0();
	if (v < 5 || v > 6)
		note1();
	note2();
}

APART int with_offset(unsigned v)
{
	if (v + 1 != 7 && v + 1 != 8)
		return 0;
	if (v + 1 != 8)
		return 2;
	note0();
	return -1;
}

APART int table_with_offset(unsigned v)
{
	if (v + 2 == 3)
		return 0;
	else if (v + 2 == 4)
		return 1;
	else if (v + 2 == 2)
		note0();
	else if (v + 2 == 6)
		note1();
	else if (v + 2 == 22)
		note2();
	note3();
	return -1;
}

APART void falling_without_code(int v)
{
	switch (v) {
	case 5:
		if (v == 9)
			note3();
		[[fallthrough]];
	case 1:
		note0();
		break;
	case 9:
		note1();
	}
	note2();
}

APART void nested(int a, int b)
{
	switch (a) {
	case 1:
		switch (b) {
		case 1:
			note0();
			break;
		case 2:
			note1();
		}
		break;
	case 2:
	case 3:
		note2();
	}
}

namespace first
{
enum {
	one = 1,
	two
};
} // namespace first
namespace second
{
constexpr int one = 2, two = 1;
}

APART void with_namesakes(int v)
{
	switch (v) {
	case second::one:
		note0();
		break;
	case second::two:
		note1();
	}
}

APART int as_number(int v)
{
	int number = v > 50 && with_offset(v);
	return number;
}

static int hidden(int value)
{
	sink = value;
	return sink;
}

int main()
{
	const char *volatile text = "abx";
	changing_subject(text);
	joined_from_elsewhere(hidden(3));
	with_offset(hidden(6));
	table_with_offset(hidden(2));
	falling_without_code(hidden(1));
	nested(hidden(1), hidden(2));
	nested(hidden(3), hidden(1));
	with_namesakes(hidden(1));
	as_number(hidden(3));
}
