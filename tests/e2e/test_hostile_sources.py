"""No shape of source file crashes the parser or takes more than linear time."""
import pytest
from harness import BUILD, capped, run

C, CXX, RUST = 1, 2, 3  # the first byte of the fuzz target's input
EVERY_OTHER_LINE_HAS_CODE = 2 << 2


def body(text):
    return f"void f(void) {{\n{text}\n}}\n"


def numbered(pattern, count):
    return "".join(pattern.replace("@", str(i)).replace("^", str(i + 1)) for i in range(count))


def rust(text):
    return f"fn f() {{\n{text}\n}}\n"


# Each takes a size.
SHAPES = {
    "nested blocks": (C, lambda n: body("{" * n + "}" * n)),
    "nested brackets": (C, lambda n: body("x = " + "(a && " * n + "b" + ")" * n + ";")),
    "nested ifs": (C, lambda n: body("if (a)\n" * n + "b();")),
    "nested loops": (C, lambda n: body("while (a) {\n" * n + "break;" + "}" * n)),
    "nested statement expressions": (C, lambda n: body("({ if (a) " * n + "b;" + "});" * n)),
    "nested lambdas": (CXX, lambda n: body("[] {\n" * n + "};\n" * n)),
    "nested classes": (CXX, lambda n: "struct s { void f() {\n" * n + "} };" * n),
    "nested namespaces": (CXX, lambda n: "namespace n {\n" * n + "}" * n),
    "nested closures": (RUST, lambda n: rust("|a| " * n + "1;")),
    "nested matches": (RUST, lambda n: rust("match a { _ => " * n + "1" + "}" * n)),
    "nested #if": (C, lambda n: body("#if A\na();\n" * n + "#endif\n" * n)),
    "nested uses": (C, lambda n: "#define M(x) (x ? 1 : 0)\n" + body("M(" * n + ")" * n + ";")),
    "negations": (C, lambda n: body("if (" + "!" * n + "(a && b)) c();")),
    "operands": (C, lambda n: body("if (" + "a &&\n" * n + "b) c();")),
    "choices": (C, lambda n: body("x = " + "a ? b :\n" * n + "c;")),
    "arguments": (C, lambda n: body("g(" + "a ? b : c,\n" * n + "d);")),
    "cases": (C, lambda n: body("switch (a) {" + numbered("case @: b(); break;\n", n) + "}")),
    "cases without colons": (C, lambda n: body("switch (a) {" + "{ case 1; }\n" * n + "}")),
    "gotos without semicolons": (C, lambda n: body("{ goto a }\n" * n)),
    "else-ifs": (C, lambda n: body("if (a) b();\nelse " * n + "c();")),
    "labels": (C, lambda n: body(numbered("l@: if (a) goto l^;\n", n))),
    "labels in a row": (C, lambda n: body(numbered("l@:\n", n) + ";")),
    "handlers": (CXX, lambda n: body("try {}" + " catch (a) {}\n" * n)),
    "lambdas": (CXX, lambda n: body("g([] { a(); });\n" * n)),
    "functions": (C, lambda n: numbered("int f@(void) { return a ? 1 : 2; }\n", n)),
    "#elifs": (C, lambda n: "#if A\n" + numbered("#elif B@\n", n) + "#endif\n"),
    "one line": (C, lambda n: body("if (a) b(); " * n)),
    "one string": (CXX, lambda n: body("g(a && " + '"\\\n" ' * n + ");")),
    "angles": (CXX, lambda n: "a < " * n + body("a < b && " * n + "c;")),
    "operators": (CXX, lambda n: "operator " * n),
    "open brackets": (CXX, lambda n: "([{" * n),
    "closed brackets": (CXX, lambda n: body(")]" * n) + "}" * n),
    "pointers to functions": (CXX, lambda n: "a " + "(*" * n + ")" * n + "{}"),
    "errors": (CXX, lambda n: body("? : && else case ( ? ) ;\n" * n)),
    "errors in one statement": (CXX, lambda n: body("a ? && < b , " * n + ";")),
    "errors in Rust": (RUST, lambda n: rust("if let => < a :: ? ;\n" * n)),
    "bars": (RUST, lambda n: rust("= | a " * n)),
    "NUL bytes": (C, lambda n: body("if (\0a) b('\0');\0\n" * n)),
    "exponential macros": (C, lambda n: numbered("#define M@ (M^ && M^)\n", 64)
                           + body("M0;\n" * (n // 20))),
    "exponential macros in many functions": (C, lambda n: numbered("#define M@ (M^ && M^)\n", 64)
                                             + body("M0;") * (n // 20)),
    "recursive macros": (C, lambda n: "#define A if (a) B\n#define B A A\n" + body("A;\n" * n)),
    "chain of macros": (C, lambda n: numbered("#define M@ a ? b : M^\n", n) + body("M0;")),
    "redefined macros": (C, lambda n: numbered("#define M if (a@) return\n#undef M\n", n)
                         + body("M;\n" * n)),
    "long macro": (C, lambda n: "#define M " + "if (a) b; " * n + "\n" + body("M;\n" * n)),
    "parameters": (C, lambda n: f"#define M({numbered('p@,', n)}q) if (q) {'q + ' * 999} 1\n"
                   + body("M(1);\n" * n)),
}


def parse(folder, shape, size, seconds):
    language, make = SHAPES[shape]
    path = folder / "source"
    path.write_bytes(bytes([language | EVERY_OTHER_LINE_HAS_CODE]) + make(size).encode())
    run(BUILD / "replay/syntax", path, preexec_fn=capped(seconds, 2000))


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_past_every_limit_of_depth(tmp_path, shape):
    parse(tmp_path, shape, 1500, seconds=10)


@pytest.mark.sweep
@pytest.mark.parametrize("shape", SHAPES)
def test_huge_shapes(tmp_path, shape):
    parse(tmp_path, shape, 900_000 if shape == "one line" else 100_000, seconds=60)
