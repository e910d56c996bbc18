// SPDX-License-Identifier: GPL-2.0-only
/* Each step of plugin/syntax is described in words, which are compared with those of a table. */
#include "syntax/flow_graph.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void append_word(GString *out, const char *text, size_t size)
{
	g_string_append_printf(out, "%s%.*s", out->len ? " " : "", (int)size, text);
}

/* The tokens that are kept. One that may not have been compiled has a "?". */
static void tokens(GString *out, const struct syntax_file *file)
{
	FOR_EACH(const struct token, token, file->lexed.tokens) {
		append_word(out, token->text, token->size);
		if (token->flags & TOKEN_MAYBE_INACTIVE)
			g_string_append_c(out, '?');
	}
}

static void positions(GString *out, const struct syntax_file *file)
{
	FOR_EACH(const struct token, token, file->lexed.tokens)
		g_string_append_printf(out, "%s%u:%u", out->len ? " " : "", token->line,
				       token->column);
}

/* Each function's name, with the first and the last line of its definition. */
static void outline(GString *out, const struct syntax_file *file)
{
	FOR_EACH(const struct syntax_function, function, file->functions) {
		const struct token *name = syntax_token(file, function->name);

		append_word(out, name->text, name->size);
		g_string_append_printf(out, ":%u-%u", syntax_token(file, function->head)->line,
				       syntax_token(file, function->last)->line);
	}
}

static struct flow_graph *first_graph(const struct syntax_file *file)
{
	struct header_cache *headers = header_cache_new();
	struct macro_table *macros = macro_table_new(file, "/dev/null/a/b/c/d/test.c", headers);
	AUTO(flow_parser) parser = flow_parser_new();
	struct flow_graph *graph = flow_graph_parse(parser, file, 0, macros);

	macro_table_free(macros);
	header_cache_free(headers);
	return graph;
}

/* The text of each of the first function's conditions that is not constant. */
static void conditions(GString *out, const struct syntax_file *file)
{
	g_autofree char *text =
		g_strndup(g_bytes_get_data(file->text, NULL), g_bytes_get_size(file->text));
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
	struct flow_graph *graph = first_graph(file);

	if (!graph) {
		g_string_append(out, "no graph");
		return;
	}
	FOR_EACH(const struct flow_condition, condition, graph->conditions)
		if (!condition->is_constant)
			g_string_append_printf(
				out, "[%.*s]", condition->span.end_column - condition->span.column,
				lines[condition->span.line - 1] + condition->span.column - 1);
	flow_graph_free(graph);
}

/* What each condition is true for, as in "<=5", with "?" for what is not known. */
static void comparisons(GString *out, const struct syntax_file *file)
{
	static const char *const signs[] = { "?", "<", "==", "<=", ">", "!=", ">=" };
	struct flow_graph *graph = first_graph(file);

	assert_non_null(graph);
	FOR_EACH(const struct flow_condition, condition, graph->conditions) {
		const char *sign = signs[condition->comparison.true_if];

		append_word(out, sign, strlen(sign));
		if (condition->comparison.has_constant)
			g_string_append_printf(out, "%" G_GINT64_FORMAT,
					       condition->comparison.constant);
	}
	flow_graph_free(graph);
}

static uint32_t edge_of_name(const struct syntax_file *file, const struct flow_graph *graph,
			     const char *name)
{
	FOR_EACH(const struct token, token, file->lexed.tokens)
		if (token_is(token, name))
			return flow_graph_run_at(graph, token->line, token->column)->edge;
	return NO_EDGE;
}

/* Which of the calls A() to E() can come next after each, as in "A>BC"; "$" is the return. */
static void flow(GString *out, const struct syntax_file *file)
{
	struct flow_graph *graph = first_graph(file);
	g_autofree char *names = NULL;

	assert_non_null(graph);
	names = g_malloc0(graph->edges->len);
	for (char name[] = "A"; *name <= 'E' && edge_of_name(file, graph, name) != NO_EDGE; ++*name)
		names[edge_of_name(file, graph, name)] = *name;
	for (char name = 'A', *start; (start = memchr(names, name, graph->edges->len)); name++) {
		g_autofree bool *is_reached = g_new0(bool, graph->node_count);

		is_reached[flow_edge(graph, start - names)->to] = true;
		for (uint32_t round = 0; round < graph->node_count; round++)
			for (uint32_t i = 0; i < graph->edges->len; i++)
				if (!names[i] && flow_edge(graph, i)->from != NODE_OUTSIDE)
					is_reached[flow_edge(graph, i)->to] |=
						is_reached[flow_edge(graph, i)->from];
		g_string_append_printf(out, "%s%c>", out->len ? " " : "", name);
		for (char next = 'A', *at; (at = memchr(names, next, graph->edges->len)); next++)
			if (flow_edge(graph, at - names)->from != NODE_OUTSIDE &&
			    is_reached[flow_edge(graph, at - names)->from])
				g_string_append_c(out, next);
		if (is_reached[NODE_OUTSIDE])
			g_string_append_c(out, '$');
	}
	flow_graph_free(graph);
}

#define C LANGUAGE_C
#define CXX LANGUAGE_CXX
#define RUST LANGUAGE_RUST
#define BODY(text) "void f() { " text " }"
#define TWO_ARMS "#ifdef X\na\n#else\nb\n#endif\n"

static const struct syntax_case {
	const char *name;
	void (*describe)(GString *out, const struct syntax_file *file);
	enum language language;
	uint32_t code_line; /* the one line that has code, or 0 if that is not known */
	const char *text, *expected;
} cases[] = {
	{ "comments", tokens, C, 0, "a /* b /* */ c // d \\\n e\nf", "a c f" },
	{ "Rust's comments nest", tokens, RUST, 0, "a /* b /* */ c */ d // \\\ne", "a d e" },
	{ "operators", tokens, CXX, 0, "a<=>b>>c->d+=e&&&f", "a <=> b > > c -> d += e && & f" },
	{ "quotes", tokens, C, 0, "\"a\\\"//\"'\\''b", "\"a\\\"//\" '\\'' b" },
	{ "raw strings", tokens, CXX, 0, "R\"x()\")x\"a", "R\"x()\")x\" a" },
	{ "digit separators", tokens, CXX, 0, "1'000+'a'", "1'000 + 'a'" },
	{ "lifetimes and ranges", tokens, RUST, 0, "&'a 'b' 1..2 r#\"\"\"#",
	  "& 'a 'b' 1 .. 2 r#\"\"\"#" },
	{ "an open quote in a directive", tokens, C, 0, "#error don't\na", "a" },
	{ "a continued directive", tokens, C, 0, "#define A \\\r\n b\r\nc", "c" },
	{ "an empty directive", tokens, C, 0, "#\na", "a" },
	{ "every kind of newline", positions, C, 0, "a\n\tb\r\nc\rd", "1:1 2:2 3:1 4:1" },
	{ "a byte order mark has no column", positions, C, 0, "\xef\xbb\xbfx y", "1:1 1:3" },

	{ "the first arm has code", tokens, C, 2, TWO_ARMS, "a" },
	{ "the second arm has code", tokens, C, 4, TWO_ARMS, "b" },
	{ "no arm has code", tokens, C, 9, TWO_ARMS, "b?" },
	{ "the code is not known", tokens, C, 0, TWO_ARMS, "a b" },
	{ "#if 0", tokens, C, 9, "#if 0\na\n#elif 1\nb\n#else\nc\n#endif\n", "b" },
	{ "a condition holds elsewhere too", tokens, C, 2,
	  TWO_ARMS "#if !defined(X)\nc\n#else\nd\n#endif\n", "a d" },
	{ "the file defines the macro", tokens, C, 9, "#define X\n" TWO_ARMS, "a" },
	{ "an arm inside one that is dropped", tokens, C, 9, "#if 0\n" TWO_ARMS "#endif\nc", "c" },
	{ "stray directives", tokens, C, 9, "#endif\na\n#else\nb\n#if X\nc", "a b c" },

	{ "declarations are no functions", outline, C, 0,
	  "int f(void);\nint a[] = { 1 };\nint g() {\n}", "g:3-4" },
	{ "old-style parameters", outline, C, 0, "int f(a)\nint a;\n{\n}", "f:1-4" },
	{ "a pointer to a function is returned", outline, C, 0, "int (*f(void))(int) {}", "f:1-1" },
	{ "macros around the name", outline, C, 0, "API(int) f(void) ATTRIBUTE(x) {}", "f:1-1" },
	{ "a macro that defines something else", outline, C, 0, "DEFINE(x)\nint f() {}", "f:2-2" },
	{ "a macro as the head", outline, CXX, 0, "TEST(a, b)\n{\n}", "TEST:1-3" },
	{ "members", outline, CXX, 0,
	  "namespace n { struct s : t {\ns() : a{ 1 } {}\nbool operator()() const {}\n}; }",
	  "s:2-2 operator:3-3" },
	{ "a function-try-block", outline, CXX, 0, "void f() try {\n} catch (...) {\n}", "f:1-3" },
	{ "a lambda, and no subscript", outline, CXX, 0, "void f() {\ng([&](int) {}, a[0]);\n}",
	  "f:1-3 [:2-2" },
	{ "a stray bracket spoils one block", outline, C, 0, "int f() { ( }\nint g() {}",
	  "f:1-1 g:2-2" },
	{ "a closure, and no operator", outline, RUST, 0, "fn f() {\ng(|x| x | 1);\n}",
	  "f:1-3 |:2-2" },

	{ "operands", conditions, C, 0, BODY("if (!(a || b) && !c) x = d ? e : g;"),
	  "[a][b][!c][d]" },
	{ "loops", conditions, C, 0, BODY("while (a) for (;;) do ; while (b);"), "[a][b]" },
	{ "a switch without default", conditions, C, 0, BODY("switch (a) { case 1: ; }"),
	  "[case 1][a]" },
	{ "constants", conditions, C, 0, BODY("if (sizeof(a) > 1 && b) while (1);"), "[b]" },
	{ "a bracket after >", conditions, C, 0, BODY("if (a && a > (7 - 1) / 3);"),
	  "[a][a > (7 - 1) / 3]" },
	{ "comparisons are no template", conditions, CXX, 0, BODY("if (a < b && c > (d));"),
	  "[a < b][c > (d)]" },
	{ "a mask is no cast", conditions, CXX, 0, BODY("if ((a & b) && (c & d) == 0);"),
	  "[(a & b)][(c & d) == 0]" },
	{ "a template is no comparison", conditions, CXX, 0, BODY("if (g<int>() && cast<T *>(b));"),
	  "[g<int>()][cast<T *>(b)]" },
	{ "a reference is no operator", conditions, CXX, 0, BODY("T &&a = b; auto &&c = d;"), "" },
	{ "a declaration", conditions, CXX, 0, BODY("if (T *p = g()) while (q = g());"),
	  "[p][q = g()]" },
	{ "if let", conditions, RUST, 0, "fn f() { if let Some(a) = g(b) {} }", "[Some(a)]" },
	{ "a macro", conditions, C, 0, "#define M(x) (x && y)\n" BODY("if (M(a));"),
	  "[M(a)][M(a)]" },
	{ "a statement that does not parse", conditions, C, 0, BODY("a ? ? b; if (c);"), "[c]" },
	{ "an #include in the body", conditions, C, 0, BODY("\n#include \"x\"\nif (a);"),
	  "no graph" },
	{ "an else whose if is hidden", conditions, C, 0, BODY("WHEN(a) { b(); } else c();"),
	  "no graph" },
	{ "a break outside any loop", conditions, C, 0, BODY("break;"), "no graph" },

	{ "literals", comparisons, CXX, 0,
	  BODY("g(a == 0x1fu && b != '\\n' && c < U'\\x41' && 010 > d && !(e >= -1));"),
	  "==31 !=10 <65 <8 <-1" },
	{ "a truth value", comparisons, C, 0, BODY("g(a && !b && c != NULL);"), "!=0 ==0 !=0" },
	{ "no integers", comparisons, C, 0,
	  BODY("g(a == 1.5 && b == '\\xff' && c == 'ab' && d < e);"), "== == == ?" },
	{ "macros and casts", comparisons, CXX, 0,
	  "#define N (1 << 3 | 1)\n#define T(x) (x + 2 * N)\n" BODY(
		  "g(a == (int)N && b == T(1) && c > static_cast<char>(N));"),
	  "==9 ==19 >9" },
	{ "a constant on both sides", comparisons, C, 0,
	  BODY("g(a + 1 == 2 && 3 > (b - 1) && c - d == 4);"), "== < ==4" },
	{ "a macro with two meanings", comparisons, C, 0,
	  "#define N 1\n#define N 2\n" BODY("if (a == N);"), "==" },
	{ "enumerators", comparisons, C, 0,
	  "enum { A, B, P = B + 4, Q, };" BODY("switch (a) { case B: case Q: default: ; }"),
	  "==1 ==6 ?" },
	{ "enumerators of one name", comparisons, CXX, 0,
	  "enum class s : char { x }; enum class t { y, x };" BODY(
		  "g(a == t::x && b == n::s::x && c == x);"),
	  "==1 ==0 ==" },
	{ "variables with the names of enumerators", comparisons, CXX, 0,
	  "enum e { w, x, y, z }; namespace n { constexpr int a = 1, x = 7; }"
	  "void f(int y) { g(a == w && b == n::x && c == y && d == e::y && e == z); }",
	  "==0 == == ==2 ==3" },
	{ "an #if in an enum", comparisons, C, 0,
	  "enum { A,\n#if X\nB,\n#endif\nP, Q = 7, R };" BODY("g(a == A && b == P && c == R);"),
	  "==0 == ==8" },
	{ "enumerators in a circle", comparisons, C, 0,
	  "enum { A = B, B = A };" BODY("if (a == A);"), "==" },

	{ "if", flow, C, 0, BODY("if (A()) B(); else return C(); D();"), "A>BC B>D C>$ D>$" },
	{ "short circuits", flow, C, 0, BODY("if (!(A() || B()) && C()) D();"),
	  "A>B$ B>C$ C>D$ D>$" },
	{ "for", flow, C, 0, BODY("for (A(); B(); C()) { if (D()) continue; E(); break; }"),
	  "A>B B>D$ C>B D>CE E>$" },
	{ "do", flow, C, 0, BODY("do A(); while (B()); C();"), "A>B B>AC C>$" },
	{ "switch", flow, C, 0,
	  BODY("switch (A()) { case 1: B(); case 2: C(); break; default: D(); }"),
	  "A>BCD B>C C>$ D>$" },
	{ "goto", flow, C, 0, BODY("x: if (A()) goto y; B(); goto x; y: C();"), "A>BC B>A C>$" },
	{ "a macro that returns", flow, C, 0, "#define M if (x) return\n" BODY("A(); M; B();"),
	  "A>B$ B>$" },
	{ "macros that open and close a block", flow, C, 0,
	  "#define BEGIN do {\n#define END } while ((void)0, 0)\n#define M BEGIN return; END\n" BODY(
		  "A(); M; B();"),
	  "A>$ B>$" },
	{ "C's abort() ends the flow", flow, C, 0, BODY("A(); abort(); B();"), "A>$ B>$" },
	{ "a member's need not", flow, CXX, 0, BODY("A(); abort(); B();"), "A>B B>$" },
	{ "a handler", flow, CXX, 0, BODY("try { A(); } catch (...) { B(); } C();"),
	  "A>C B>C C>$" },
	{ "Rust's ? and labels", flow, RUST, 0,
	  "fn f() { 'o: loop { A()?; loop { B(); break 'o; } } C(); }", "A>B$ B>C C>$" },
	{ "match", flow, RUST, 0, "fn f() { match A() { 1 => B(), _ => return C() }; D(); }",
	  "A>BC B>D C>$ D>$" },
};

static void test_case(void **state)
{
	const struct syntax_case *c = *state;
	g_autoptr(GBytes) text = g_bytes_new(c->text, strlen(c->text));
	g_autoptr(GArray) lines =
		g_array_append_val(g_array_new(FALSE, FALSE, sizeof(uint32_t)), c->code_line);
	AUTO(syntax_file) file = syntax_file_new(text, c->language, c->code_line ? lines : NULL);
	g_autoptr(GString) found = g_string_new(NULL);

	c->describe(found, file);
	assert_string_equal(found->str, c->expected);
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(cases)];

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[i] = (struct CMUnitTest){ .name = cases[i].name,
						.test_func = test_case,
						.initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
