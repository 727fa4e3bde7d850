"""What a command prints once its files are written."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tightbound.proofs.writing.textbook import as_text
from tightbound.reports import audit, terminal
from tightbound.reports.console import console, print_table
from tightbound.reports.files import certificate_files, proof_names, witness_name
from tightbound.reports.intervals import print_intervals
from tightbound.reports.latex import proof_latex
from tightbound.results.finding import Verdict
from tightbound.results.result import Result
from tightbound.results.summary import explain, headline, label

_FEW = 3  # statements, each of which is then explained in full


def print_verdicts(results: Sequence[Result], out: Path, *, audits: bool) -> None:
    screen = console()
    for result in results:
        has_news = result.verdict is not Verdict.UPHELD or result.notes
        if not result.as_expected or result.fitted or (len(results) <= _FEW and has_news):
            screen.print(explain(result.id, result))
            if result.witness:
                screen.print(f"  replay: {_replay_command(result, out / witness_name(result.id))}")
            if any(part.proof for part in result.parts):
                screen.print(
                    f"  proof: {out / proof_names(result.id)[0]}; `tightbound prove` prints it"
                )
            screen.print()
        for part in (part for part in result.parts if part.trace):
            heading = f"{label(result.id, part.name)}, step by step"
            screen.print("\n  ".join([heading, *part.trace]), end="\n\n")
    rows = audit.audited(results)
    print_table(audit.table(rows) if rows else terminal.closing_table(results))
    if not rows and (lines := terminal.grounds_lines(results)):
        screen.print("\n".join(["", *lines]))
    if audits:
        screen.print("\n".join(["", *audit.closing_lines(rows)]))
    screen.print(f"\n{terminal.closing_line(results)}\nreport: {out / 'index.html'}")


def print_proofs(results: Sequence[Result], out: Path, *, as_latex: bool) -> None:
    screen = console()
    for result in results:
        if result.witness and result.verdict is not Verdict.PROVED:
            screen.print(explain(result.id, result))
            screen.print(f"  replay: {_replay_command(result, out / witness_name(result.id))}\n")
            continue
        screen.print("\n".join(_proof_lines(result, as_latex)))
        if any(part.proof for part in result.parts):
            data, lean = (out / name for name in proof_names(result.id))
            screen.print(f"  recheck: {_replay_command(result, data)}")
            screen.print(f"  in Lean: {shlex.join(['lean', str(lean)])}\n")
    if len(results) > _FEW:
        print_table(terminal.closing_table(results))
    screen.print(f"{terminal.closing_line(results)}\nreport: {out / 'index.html'}")


def _proof_lines(result: Result, as_latex: bool) -> Iterator[str]:
    """Each part with its proof, or with why it has none."""
    for part in result.parts:
        yield headline(label(result.id, part.name), part)
        if part.statement:
            yield f"  {part.statement.claim.text}"
        if part.proof:
            lines = proof_latex(part.proof).splitlines() if as_latex else as_text(part.proof)
            yield from (f"  {line}".rstrip() for line in ["", *lines])
        else:
            yield from (f"  {note}" for note in part.notes if note.startswith("No proof"))
            yield ""


def print_worst_cases(results: Sequence[Result], out: Path) -> None:
    screen = console()
    for result in results:
        print_intervals(result)
        if result.verdict is Verdict.ERROR:
            screen.print(explain(result.id, replace(result, notes=[])))
        if result.witness:
            command = _replay_command(result, out / witness_name(result.id))
            screen.print(f"  {result.verdict}: {command}")
        for name in list(certificate_files(result))[-1:]:
            screen.print(f"  recheck: {_replay_command(result, out / name)}")
        screen.print()
    screen.print(f"results: {out / 'results.json'}")


def _replay_command(result: Result, file: Path) -> str:
    words = ["tightbound", "replay", str(file), *filter(None, [result.claim_file])]
    if result.what_if and result.what_if.algorithm:
        words += ["--algorithm", result.what_if.algorithm]
    return shlex.join(words)
