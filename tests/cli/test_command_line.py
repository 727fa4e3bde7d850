import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CLAIMS = """
    import sympy
    from tightbound import Theorem
    from tightbound.problems import SmoothConvex, gap
    from tightbound.symbols import L, R, T

    def descent(f, x, step):
        while True:
            x = x - step * f.grad(x)
            yield x

    h = sympy.Symbol("h", positive=True)
    long_steps = Theorem(
        "my.long-steps", given=SmoothConvex(L, R), algorithm=descent, params={"step": h / L},
        ranges={h: (0, 2)}, measure=gap, bound=L * R**2 / (4 * T * h + 2),
    )
"""
QUICK = ("--effort", "quick")
TOO_TIGHT = ("--bound", "0.99*L*R^2/(4*T+2)", "--at", "T=5", *QUICK)


def witness(id):
    return Path("tightbound-report/witnesses", f"{id}.json")


def test_the_printed_momentum_shrinks_to_its_first_failing_horizon_and_replays(cli):
    run = cli("verify", "agd.smooth.printed")
    found = run.results["agd.smooth.printed"]["witness"]
    assert (run.status, found["at"]["T"], found["instance"]["sizes"]["d"]) == (0, 26, 1)
    assert found["bound"] == pytest.approx(2 / 26**2)
    replayed = cli("replay", witness("agd.smooth.printed"))
    assert (replayed.status, replayed.out.splitlines()[-1]) == (0, "reproduced")


def test_a_misprint_may_stay_hidden_where_the_search_is_confined(cli):
    run = cli("verify", "agd.smooth.printed", "--at", "T=1..25", *QUICK)
    assert (run.status, run.results["agd.smooth.printed"]["verdict"]) == (0, "upheld")


@pytest.mark.slow
def test_long_steps_are_refuted_at_one_step_and_short_ones_upheld(cli, write):
    run = cli("verify", write("claims.py", CLAIMS), *QUICK)
    at = run.results["my.long-steps"]["witness"]["at"]
    assert (run.status, at["T"]) == (1, 1)
    assert 1.5 < at["h"] < 2
    assert cli("replay", witness("my.long-steps"), "claims.py").status == 0
    run = cli("verify", "claims.py", "--at", "h=0..1", *QUICK)
    assert run.status == 0
    assert run.results["my.long-steps"]["ratio"] > 0.99


def test_a_claim_file_may_have_a_bom_and_crlf(cli, write):
    path = Path(write("claims.py", CLAIMS))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert "my.long-steps" in cli("show", path).out


def test_a_what_if_is_recorded_and_expects_upheld(cli):
    run = cli("verify", "gd.smooth", *TOO_TIGHT)
    result = run.results["gd.smooth"]
    assert (run.status, result["verdict"], result["expected"]) == (1, "refuted", "upheld")
    assert result["what_if"]["bound"] == result["witness"]["what_if"]["bound"] == TOO_TIGHT[1]
    assert result["witness"]["bound"] == pytest.approx(0.99 / 22)
    assert cli("replay", witness("gd.smooth")).status == 0


def test_mending_a_misprint_with_a_parameter_upholds_it(cli):
    mended = ("--param", "step=R/(B*sqrt(T))", "--at", "T=1..10")
    run = cli("verify", "gd.lipschitz.average-value.printed", *mended, *QUICK)
    assert run.status == 0


def test_a_parameter_may_bring_a_new_symbol(cli):
    run = cli("verify", "gd.smooth", "--param", "step=h/L", "--at", "h=2.1..3", *QUICK)
    assert 2.1 <= run.results["gd.smooth"]["witness"]["at"]["h"] <= 3


def test_kappa_can_be_fixed(cli):
    run = cli("verify", "gd.strongly-convex", "--at", "kappa=10", "--at", "T=5", *QUICK)
    assert run.results["gd.strongly-convex"]["ratio"] == pytest.approx(0.9**5, rel=1e-3)


@pytest.mark.parametrize("others", [["mu=2"], ["L=20"], ["mu=2", "L=20"]])
def test_kappa_leaves_a_fixed_symbol_alone(cli, others):
    flags = [word for text in ("kappa=10", "T=1", *others) for word in ("--at", text)]
    run = cli("verify", "gd.strongly-convex", "--bound", "0", *flags, *QUICK)
    at = run.results["gd.strongly-convex"]["witness"]["at"]
    assert (at["L"], at["mu"]) == (20, 2)


@pytest.mark.parametrize(
    ("fixed", "words"),
    [
        (["kappa=0.5"], "mu <= L"),
        (["mu=2", "L=1"], "mu <= L"),
        (["mu=1", "L=4", "kappa=10"], "leave one out"),
    ],
)
def test_values_that_contradict_each_other_are_a_wrong_call(cli, fixed, words):
    run = cli("verify", "gd.strongly-convex", *(word for text in fixed for word in ("--at", text)))
    assert run.status == 2
    assert words in run.err


def test_one_part_can_be_chosen(cli):
    run = cli("verify", "pgd.lipschitz:any-step", "--at", "T=2", *QUICK)
    assert [part["name"] for part in run.results["pgd.lipschitz"]["parts"]] == ["any-step"]


def test_replay_ignores_the_figures_in_the_file(cli):
    cli("verify", "gd.smooth", *TOO_TIGHT)
    saved = json.loads(witness("gd.smooth").read_bytes())
    saved["what_if"] = None
    Path("forged.json").write_text(json.dumps(saved))
    replayed = cli("replay", "forged.json")
    assert replayed.status == 1
    assert "not reproduced" in replayed.out


def test_replay_runs_only_code_that_the_user_names(cli, write):
    write("trap.py", "open('sprung', 'w')")
    cli("verify", "gd.smooth", *TOO_TIGHT)
    saved = json.loads(witness("gd.smooth").read_bytes())
    for change in ({"claim_file": "trap.py"}, {"what_if": {"algorithm": "trap.py:f"}}):
        Path("sent.json").write_text(json.dumps(saved | change))
        replayed = cli("replay", "sent.json")
        assert replayed.status == 2
        assert "trap.py" in replayed.err
    code = {"what_if": {"bound": "__import__('trap')"}}
    Path("sent.json").write_text(json.dumps(saved | code))
    assert cli("replay", "sent.json").status == 2
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["verify", "gd.smoth"], "gd.smooth"),
        (["verify", "pgd.lipschitz:nope"], "any-step"),
        (["verify", "--sed", "1"], "--seed"),
        (["verify", "--seed", "-1"], "--seed"),
        (["audit", "gd.smooth", "--fit", "C"], "No such option"),
        (["verfy"], "verify"),
        (["verify", "gd.smooth", "--effort", "max"], "thorough"),
        (["verify", "gd.smooth", "--bound", "L*Q"], "'Q'"),
        (["verify", "gd.smooth", "--bound", "1/2L"], "a/(b*c)"),
        (["verify", "gd.smooth", "--bound", "9**9**9"], "digits"),
        (["verify", "gd.smooth", "--bound", "L+" * 2000 + "1"], "limit"),
        (["verify", "gd.smooth", "--bound", "1/0"], "not a real number"),
        (["verify", "pgd.lipschitz", "--bound", "1"], "pgd.lipschitz:tuned"),
        (["verify", "gd.smooth", "--param", "rate=1"], "step"),
        (["verify", "gd.smooth", "--param", "step"], "NAME=EXPR"),
        (["verify", "gd.smooth", "--at", "Q=1"], "T, L, R"),
        (["verify", "gd.smooth", "--at", "step=1"], "--param"),
        (["verify", "gd.smooth", "--at", "T=2.5"], "whole number"),
        (["verify", "gd.smooth", "--at", "T=9..3"], "lower end first"),
        (["verify", "gd.smooth", "--at", "L=-1"], "L > 0"),
        (["verify", "gd.smooth", "--at", "T=1e15"], "limit"),
        (["verify", "gd.smooth", "--at", "d=1e9"], "limit"),
        (["verify", "gd.smooth", "--algorithm", "descent"], "FILE.py:NAME"),
        (["verify", "missing.py"], "no file"),
        (["show", "nothing"], "unknown statement"),
        (["replay", "missing.json"], "cannot read"),
    ],
    ids=lambda value: " ".join(value)[:50] if isinstance(value, list) else "",
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(cli, arguments, words):
    run = cli(*arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert words in run.err
    assert not list(Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1", "has no claims"),
        ("def broken(:", "line 1"),
        ("x = 1\nimport not_there", "line 2: ModuleNotFoundError"),
        ("raise SystemExit(0)", "SystemExit"),
        (CLAIMS.replace("ranges={h: (0, 2)},", ""), "h is unbound"),
        (CLAIMS.replace("ranges=", "where=h == 1, ranges="), "sympy.Eq"),
        (CLAIMS.replace('"step":', '"rate":'), "no parameter 'rate'"),
        (CLAIMS.replace("my.long-steps", "../escape"), "letters"),
        (CLAIMS + "    twin = long_steps.replace(bound=L)", "two claims"),
    ],
    ids=lambda value: value[:20].strip(),
)
def test_a_malformed_claim_file_gets_one_line(cli, write, source, words):
    run = cli("verify", write("claims.py", source))
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert words in run.err


def test_an_installed_course_joins_the_catalogue(write, tmp_path):
    (tmp_path / "notes-1.dist-info").mkdir()
    write("notes-1.dist-info/METADATA", "Name: notes\nVersion: 1\n")
    write("notes-1.dist-info/entry_points.txt", "[tightbound.courses]\nnotes = notes\n")
    write(
        "notes.py",
        """
        from tightbound import Course, Entry, Section, Theorem

        square = Theorem("notes.square", measure="T", bound="T^2")
        course = Course("My notes", [Section("Week 1", [Entry("Lemma 1", square)])])
        """,
    )
    command = [sys.executable, "-m", "tightbound", "verify", "notes.*", "--effort", "quick"]
    subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True
    )
    saved = json.loads((tmp_path / "tightbound-report/results.json").read_bytes())
    assert saved["course"]["title"] == "My notes"
    assert [result["id"] for result in saved["results"]] == ["notes.square"]
