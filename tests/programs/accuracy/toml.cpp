// SPDX-License-Identifier: GPL-2.0-only
// Parses and prints documents with toml++.
#include <sstream>
#include <toml++/toml.h>

static const char *const texts[] = {
	R"(title = "caf\u00e9" # a comment
	   numbers = [1, -2_000, 0xff, 0o17, 0b101, 3.5e2, inf]
	   when = 1979-05-27T07:32:00.5-08:00
	   [owner.address]
	   'street name' = '''two
	   lines'''
	   point = { x = 1, y = true }
	   [[item]]
	   day = 2020-02-29
	   [[item]]
	   at = 07:32:00)",
	"a = 1\na = 2",
	"b = [1, \"open",
};

int main()
{
	std::ostringstream out;

	for (const char *text : texts) {
		try {
			toml::table table = toml::parse(text), copy = table;

			copy.insert_or_assign("more", toml::array{ 1, "two", 3.0 });
			copy.erase("when");
			out << copy << toml::json_formatter{ table }
			    << toml::yaml_formatter{ table } << (copy == table)
			    << table.at_path("item[1].at") << table["numbers"][2].value_or(0);
		} catch (const toml::parse_error &error) {
			out << error;
		}
	}
	return out.str().empty();
}
