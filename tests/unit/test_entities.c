// SPDX-License-Identifier: GPL-2.0-only
#include "select/entities.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A letter for each enum entity_kind. */
#define KINDS "FGPMDTVO"

static const struct entity_case {
	const char *name, *text;
	enum language language;
	const char *expected; /* for each entity: its kind, its names, and "!" if it is implicit */
} cases[] = {
	{ "a function and its prototype", "int f(void);\nAPI(int) f(void) { return 1; }",
	  LANGUAGE_C, "P f;F f;" },
	{ "variables", "int a = 1, b[2] = { 3 };\nint (*p)(int);", LANGUAGE_C, "V a b;V p;" },
	{ "a macro that looks like a prototype", "static LIST_HEAD(x);", LANGUAGE_C,
	  "O LIST_HEAD;" },
	{ "a macro on a line of its own", "COUNTER(3)\nint f(void) {}", LANGUAGE_C, "O;F f;" },
	{ "a macro in a body", "void f(void) {\n#define N 1\n#if N\n#endif\n}", LANGUAGE_C,
	  "F f;M N;" },
	{ "an #if that leaves its function", "void f(void) {\n#if A\n}\nvoid g(void) {\n#endif\n}",
	  LANGUAGE_C, "O f;O g;" },
	{ "arms that each open a brace",
	  "void f(void) {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}}", LANGUAGE_C, "F f;" },
	{ "brackets that never match", "void f(void) {\nvoid g(void) {}", LANGUAGE_C, "O;" },
	{ "a class", "class C : B { public: C() : n{1} {} int n; void m(int); };", LANGUAGE_CXX,
	  "T C;D;F C!;T n;P m;V;" },
	{ "operators", "bool operator<(A a, A b) { return 0; }\nC::~C() {}", LANGUAGE_CXX,
	  "F operator!;F C!;" },
	{ "an object and a prototype", "T x(y);\nT f(U y);", LANGUAGE_CXX, "V x;P f;" },
	{ "a test", "namespace n { TEST(a, b) { f(); } }", LANGUAGE_CXX, "T;G;V;" },
	{ "a namespace with a macro", "namespace n VISIBLE(default) { int x; }", LANGUAGE_CXX,
	  "O;" },
	{ "Rust", "struct S { a: u8 }\nimpl Drop for S { fn drop(&mut self) {} }\npub fn f() {}",
	  LANGUAGE_RUST, "T S;T;F drop!;T;F f;" },
};

static GPtrArray *cut(const char *text, enum language language, struct name_index *index)
{
	g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
	g_autoptr(GPtrArray) includes = g_ptr_array_new_with_free_func(g_free);

	return entities_read(NULL, bytes, language, index, includes);
}

static void test_cut(void **state)
{
	const struct entity_case *c = *state;
	struct name_index *index = name_index_new();
	g_autoptr(GPtrArray) entities = cut(c->text, c->language, index);
	g_autoptr(GString) found = g_string_new(NULL);

	FOR_EACH_POINTER(const struct entity, entity, entities) {
		g_string_append_c(found, KINDS[entity->kind]);
		FOR_EACH_POINTER(const struct name, name, entity->names)
			g_string_append_printf(found, " %s", name->text);
		g_string_append(found,
				entity->is_implicit && entity_is_function(entity) ? "!;" : ";");
	}
	assert_string_equal(found->str, c->expected);
	name_index_free(index);
}

static void test_names_that_are_pasted(void **state G_GNUC_UNUSED)
{
	struct name_index *index = name_index_new();
	g_autoptr(GPtrArray) entities =
		cut("#define JOIN(a, b) a##b\n#define CAT(a, b) JOIN(a, b)\n"
		    "void f(void) { CAT(get_, size)(); g(put_, size); }",
		    LANGUAGE_C, index);
	g_autoptr(GPtrArray) pasted = NULL, passed = NULL;

	name_index_finish(index);
	pasted = name_pasters(index, name_of_text(index, "get_size"));
	passed = name_pasters(index, name_of_text(index, "put_size"));
	assert_true(g_ptr_array_find(pasted, entities->pdata[2], NULL));
	assert_int_equal(passed->len, 0);
	name_index_free(index);
}

static uint64_t hash_all(const GPtrArray *words, enum language language)
{
	g_autofree char *text = g_strjoinv(" ", (char **)words->pdata);
	struct name_index *index = name_index_new();
	g_autoptr(GPtrArray) entities = cut(text, language, index);
	uint64_t hash = 0;

	FOR_EACH_POINTER(const struct entity, entity, entities)
		hash = hash * 31 + entity->hash;
	name_index_free(index);
	return hash;
}

/* However odd the text, no token is left out of the entities, where its change would be missed. */
static void test_every_token_counts(void **state G_GNUC_UNUSED)
{
	static const char *const pieces[] = {
		"x",	   "x",		 "MACRO",     "struct",	    "namespace", "operator",
		"fn",	   "impl",	 ";",	      "=",	    "<",	 ">",
		":",	   "::",	 ",",	      "~",	    "(",	 ")",
		"{",	   "}",		 "()",	      "{}",	    "\n",	 "\n#if",
		"\n#else", "\n#endif\n", "\n#define", "\n#include", "##",	 "\"\"",
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 3000; round++) {
		g_autoptr(GPtrArray) words = g_ptr_array_new();
		enum language language =
			g_rand_int_range(random, LANGUAGE_OTHER, LANGUAGE_RUST + 1);
		int place = g_rand_int_range(random, 0, 10);
		uint64_t before;

		for (int i = 0; i < 10; i++)
			g_ptr_array_add(
				words,
				(char *)pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
		g_ptr_array_add(words, NULL);
		words->pdata[place] = "a";
		before = hash_all(words, language);
		words->pdata[place] = "b";
		assert_true(hash_all(words, language) != before);
	}
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(cases) + 2] = {
		cmocka_unit_test(test_names_that_are_pasted),
		cmocka_unit_test(test_every_token_counts),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[i + 2] = (struct CMUnitTest){ .name = cases[i].name,
						    .test_func = test_cut,
						    .initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
