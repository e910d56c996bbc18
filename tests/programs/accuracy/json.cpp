// SPDX-License-Identifier: GPL-2.0-only
// Parses, edits, prints and converts documents with nlohmann's JSON library.
#include <nlohmann/json.hpp>

using nlohmann::json;

static const char *const texts[] = {
	R"({"name": "caf\u00e9 \ud83d\ude00", "list": [1, -2, 3.25e-7, true, null, [], {}],
	    "big": 18446744073709551615, "nested": {"a/b": {"c": "tab\t"}, "pi": 3.14159}})",
	"[1, 2, 70000, -40000, 0.5, \"x\", false]",
	"{\"open\": [1, 2",
	"[1, tru]",
	"\"\\q\"",
};

static size_t exercise(const char *text)
{
	json document = json::parse(text), copy = document;
	size_t total = document.dump(2).size() + document.dump(-1, ' ', true).size();

	for (const auto &item : document.items())
		total += item.key().size() + item.value().size();
	total += json::from_cbor(json::to_cbor(document)) == document;
	total += document.flatten().unflatten().size();
	if (copy.is_object()) {
		copy["list"].push_back("more");
		copy.erase("big");
	} else {
		copy.insert(copy.begin() + 1, 9);
	}
	total += document.patch(json::diff(document, copy)) == copy;
	return total + document.at("name").get<std::string>().size();
}

int main()
{
	size_t total = 0;

	for (const char *text : texts) {
		try {
			total += exercise(text);
		} catch (const json::exception &error) {
			total += error.id;
		}
	}
	return !total;
}
