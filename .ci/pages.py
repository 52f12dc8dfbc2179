"""Checks the links and the tables of every Markdown file, and the pages that source files name."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s:]+)\)")
# How a message or a comment names a page: from the root of the repository.
MENTION = re.compile(r"(?<![\w./])(?:docs|spec)/\w+\.md(?:#[\w-]+)?")
SOURCES = ("*.rs", "*.py", "*.ts", "*.cs", "*.go", "*.cpp", "*.h", "*.toml", "*.snap")
# A longer cell is a paragraph, and reads better as one.
MAX_CELL_WORDS = 29


def files(*patterns: str) -> list[Path]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output([*listing, *patterns], cwd=ROOT, text=True)
    return [ROOT / name for name in names.split("\0") if name]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


@cache
def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    slugs = Counter(
        re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        for heading in headings
    )
    repeats = {f"{slug}-{n}" for slug, count in slugs.items() for n in range(1, count)}
    return set(slugs) | repeats


def is_broken(link: str, folder: Path, page: Path) -> bool:
    name, _, anchor = link.partition("#")
    target = folder / name if name else page
    return not target.exists() or bool(anchor and anchor not in anchors(target))


def cells(page: Path) -> Iterator[str]:
    for row in re.findall(r"^\|(.*)\|$", prose(page), re.MULTILINE):
        yield from (cell.strip() for cell in row.split("|"))


def problems() -> Iterator[tuple[Path, str]]:
    for page in files("*.md"):
        for link in LINK.findall(prose(page)):
            if is_broken(link, page.parent, page):
                yield page, f"the link {link} leads nowhere"
        for cell in cells(page):
            if len(cell.split()) > MAX_CELL_WORDS:
                yield page, f"a cell has over {MAX_CELL_WORDS} words: {cell}"
            if re.match(r"The same\b", cell):
                yield page, f"a cell does not name its subject: {cell}"
    for source in files(*SOURCES):
        for mention in MENTION.findall(source.read_text()):
            if is_broken(mention, ROOT, source):
                yield source, f"it names {mention}, which does not exist"


def main() -> None:
    found = [f"{path.relative_to(ROOT)}: {problem}" for path, problem in problems()]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
