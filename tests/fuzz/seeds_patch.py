"""One diff, as git and as PowerShell save it."""
from pathlib import Path

DIFF = ('diff --git a/x.c b/x.c\n--- a/x.c\n+++ b/x.c\n@@ -1,3 +1,3 @@\n a\n-b\n+c\n d\n'
        '@@ -9,0 +10 @@\n+e\n\\ No newline\n--- /dev/null\n+++ "b/\\303.c"\n@@ -0,0 +1 @@\n+a\n')


def seeds_patch(folder: Path):
    (folder / "git").write_text(DIFF)
    (folder / "powershell").write_bytes(DIFF.replace("\n", "\r\n").encode("utf-16"))
