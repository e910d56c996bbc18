"""The test programs, cut into pieces of about one function, and the preprocessor's own syntax."""
from pathlib import Path

from harness import PROGRAMS

LANGUAGES = {".c": 1, ".cpp": 2, ".rs": 3}
EVERY_LINE_HAS_CODE = 1 << 2
MACROS = b"""#define EACH(i, n) for (int i = 0; i < n; i++)
#define FAIL(...) do { log(#__VA_ARGS__); goto out##1; } while (0)
#ifdef A
#define ON(x) case x:
#elif !defined(B)
#define ON(x) default:
#endif
int f(a) int a; { EACH(i, 2) switch (a) { ON(1) FAIL(a, ({ a ?: 1; })); }
#if 0
 if (a) {
#else
 if (likely(a && R"x(")x")) {
#endif
 goto *&&out1; } out1: assert(a); }
"""
RUST = b"""fn f<'a>(x: &'a [u8]) -> Option<u8> {
 'o: loop { let Some(v) = x.get(0) else { break 'o };
 match v { 0 | 1 if a && b => continue, _ => g(|y| y + 1, r#"a"#)? } }
 while let Some(_) = h().await { m!(return); } for i in 0..=3 { if i > 1 { return None } } None }
"""


def seeds_syntax(folder: Path):
    for language in (1, 2):
        (folder / f"macros{language}").write_bytes(bytes([language]) + MACROS)
    (folder / "rust").write_bytes(bytes([3]) + RUST)
    for source in (PROGRAMS / "source").iterdir():
        if source.suffix not in LANGUAGES:
            continue
        first = bytes([LANGUAGES[source.suffix] | EVERY_LINE_HAS_CODE])
        for index, piece in enumerate(source.read_bytes().split(b"\n}\n")):
            (folder / f"{source.name}{index}").write_bytes(first + piece + b"\n}\n")
