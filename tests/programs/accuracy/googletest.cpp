// SPDX-License-Identifier: GPL-2.0-only
/* Runs tests that pass, fail, throw and are skipped through GoogleTest. */
#include <map>
#include <stdexcept>

#include <gtest/gtest.h>

TEST(Values, Pass)
{
	EXPECT_EQ(2 + 2, 4);
	EXPECT_STRCASEEQ("Trace", "trace");
	EXPECT_NEAR(1.0, 1.05, 0.1);
	EXPECT_THROW(throw std::range_error("range"), std::range_error);
}

TEST(Values, Fail)
{
	const std::map<int, std::string> names = { { 1, "one\t" }, { 2, "two" } };

	SCOPED_TRACE("outer");
	EXPECT_EQ(std::string("a\nb\nc\n"), std::string("a\nx\nc\nd\n"));
	EXPECT_DOUBLE_EQ(1.0, 1.5) << "too far";
	EXPECT_EQ(names, decltype(names)());
	EXPECT_STREQ(L"wide", L"other");
	ASSERT_TRUE(names.empty());
}

TEST(Values, DISABLED_Never)
{
}

TEST(Control, Skips)
{
	GTEST_SKIP() << "not <here>";
}

TEST(Control, Throws)
{
	RecordProperty("key", "a & b");
	throw std::logic_error("thrown");
}

class Odd : public testing::TestWithParam<int>
{
};

TEST_P(Odd, IsOdd)
{
	EXPECT_EQ(GetParam() % 2, 1);
}

INSTANTIATE_TEST_SUITE_P(Small, Odd, testing::Values(1, 2, 3));

int main()
{
	char words[][40] = {
		"program",	    "--gtest_filter=*-Nothing.*", "--gtest_output=xml:out.xml",
		"--gtest_repeat=2", "--gtest_random_seed=3",	  "--gtest_shuffle"
	};
	char *arguments[] = { words[0], words[1], words[2], words[3], words[4], words[5], nullptr };
	int count = 6;

	testing::InitGoogleTest(&count, arguments);
	return !RUN_ALL_TESTS();
}
