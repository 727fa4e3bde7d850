"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\w+\.py)\n")


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(cli, page, with_proofs, tmp_path):
    """Python blocks share a namespace, and one that begins `# name.py` is saved as that file.

    In a console block each `$ tightbound ...` runs, and must print the lines shown under it.
    Three dots stand for anything.
    """
    namespace = {"__name__": "manual"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            if name := FILE_NAME.match(code):
                Path(name[1]).write_text(code, encoding="utf-8")
            source = tmp_path / f"block-{zlib.crc32(code.encode())}.txt"  # a proof reads it
            source.write_text(code, encoding="utf-8")
            exec(compile(code, str(source), "exec"), namespace)
            continue
        for session in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
            command, *shown = session.replace("\\\n", "").splitlines()
            program, *arguments = shlex.split(command, comments=True)
            assert program == "tightbound", "other programs belong in an sh block"
            run = cli(*arguments)
            assert run.status != 2 or shown, run.err
            printed = " ".join((run.out + run.err).split())
            for piece in (piece for line in shown for piece in line.split("...")):
                assert " ".join(piece.split()) in printed, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
