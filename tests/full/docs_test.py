#!/usr/bin/env python3
"""Checks the docs against the program: the stage reference, every pipeline, and links."""

import difflib
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PIPELINE_KEY = re.compile(r"^ *(extends|readers|transforms|sinks):", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)\)")


def tracemill(build: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([build / "tracemill", *arguments], capture_output=True, text=True)


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def reference_faults(build: Path) -> Iterator[str]:
    page = ROOT / "docs/stages.md"
    committed = page.read_text() if page.exists() else ""
    printed = tracemill(build, "stages", "--markdown")
    printed.check_returncode()
    if committed != printed.stdout:
        changes = difflib.unified_diff(committed.splitlines(), printed.stdout.splitlines(), n=0)
        yield ("docs/stages.md is stale; run: build/tracemill stages --markdown > docs/stages.md\n"
               + "\n".join(list(changes)[2:20]))


def shown_pipelines(pages: list[Path]) -> Iterator[tuple[str, str]]:
    """Gives the place and the text of each."""
    for page in pages:
        text = page.read_text()
        for block in FENCED.finditer(text):
            if block[2] in ("yaml", "yml") and PIPELINE_KEY.search(block[3]):
                yield f"{page.relative_to(ROOT)}:{line_of(text, block.start())}", block[3]
    for file in sorted(ROOT.glob("examples/*/*.yaml")):
        yield str(file.relative_to(ROOT)), file.read_text()


def pipeline_faults(build: Path, pages: list[Path]) -> Iterator[str]:
    subprocess.run(["cmake", "--build", build, "--target", "example_plugins"], check=True)
    pipelines = list(shown_pipelines(pages))
    print(f"validating {len(pipelines)} pipelines")
    if not any(place.startswith("docs/") for place, _ in pipelines):
        yield "found no pipeline in docs/"
    with tempfile.TemporaryDirectory() as scratch:
        # The docs name an example's library as build/NAME.so.
        Path(scratch, "build").symlink_to(build / "example_plugins")
        file = Path(scratch, "pipeline.yaml")
        for place, text in pipelines:
            file.write_text(text)
            result = tracemill(build, "validate", file)
            if result.returncode != 0:
                yield f"{place}: the pipeline is invalid:\n{result.stderr}"


def prose_of(page: Path) -> str:
    """The page with its code blocks blanked, line for line."""
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def link_faults(page: Path) -> Iterator[str]:
    prose = prose_of(page)
    for link in LINK.finditer(prose):
        if re.match(r"\w+:", link[1]):
            continue
        path, _, anchor = link[1].partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md"
                                   and anchor not in anchors_of(target)):
            yield f"{page.relative_to(ROOT)}:{line_of(prose, link.start())}: dead link {link[1]}"


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    pages = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
    faults = [*reference_faults(build), *pipeline_faults(build, pages)]
    for page in pages:
        faults.extend(link_faults(page))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
