"""The manual's links lead somewhere, and the README lists every page."""
import re

from harness import ROOT

README = ROOT / "README.md"
PAGES = sorted((ROOT / "Documentation").glob("*.md"))


def links(page):
    """Yield the file and the anchor of each link."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / path if path else page), anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_links_lead_somewhere():
    assert not [f"{page.name}: {target.name}#{anchor}"
                for page in [README, *PAGES] for target, anchor in links(page)
                if not target.exists() or (anchor and anchor not in anchors(target))]


def test_the_readme_lists_every_page():
    assert PAGES and not set(PAGES) - {target for target, _ in links(README)}
