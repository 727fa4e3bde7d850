"""The checker, the saved file, and what the commands print."""

import ast
import json
import sys
from pathlib import Path

import pytest

import tightbound.proofs.checking
from tightbound import ClaimError, assert_upheld, check, get
from tightbound.problems import distance, gap, gradient_norm
from tightbound.proofs.checking import checker
from tightbound.proofs.errors import InvalidProofError
from tightbound.reports.saved import read
from tightbound.results.certificate import ProofFile
from tightbound.symbols import L, T

SAMPLES = Path(__file__).parent / "samples"
TIGHT = SAMPLES / "gd.smooth.tight.json"
CLAIMS = """
from tightbound import Theorem
from tightbound.problems import SmoothConvex, gap
from tightbound.symbols import L, R, T

def descent(f, x, L):
    while True:
        x = x - f.grad(x) / L
        yield x

mine = Theorem("mine", given=SmoothConvex(L, R), algorithm=descent, measure=gap,
               bound=L * R**2 / (2 * T), budget=0.1)
"""


def test_the_checker_needs_only_the_standard_library_and_the_records():
    allowed = ("tightbound.proofs.checking", "tightbound.proofs.errors", "tightbound.results.proof")
    for file in Path(tightbound.proofs.checking.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", None) or node.names[0].name
                assert name.startswith(allowed) or name.split(".")[0] in sys.stdlib_module_names


@pytest.mark.parametrize("file", sorted(SAMPLES.glob("*.json")), ids=lambda file: file.stem)
def test_a_proof_that_a_release_saved_still_checks_and_fits_its_code(cli, file):
    outcome = cli("replay", file)
    assert outcome.status == 0, outcome.out
    assert "its code now read" in outcome.out


def step(case):
    return case["lemmas"][0]["step"]


def end(case):
    return case["lemmas"][1]["step"]


def changed(mapping, key, old, new):
    assert old in mapping[key]
    mapping[key] = mapping[key].replace(old, new)


TAMPERINGS = {
    "a weight": lambda c: step(c)["facts"].update({"potential": "2"}),
    "a fact dropped": lambda c: step(c)["facts"].popitem(),
    "a negative weight": lambda c: end(c)["squares"].update({"x0": "-1", "-x0": "1"}),
    "a scale of 0": lambda c: end(c).update(scale="0", facts={}, squares={}),
    "no start": lambda c: c["lemmas"][0].update(start=None),
    "the claim cites itself": lambda c: end(c).update(
        facts={"claim(k)": "1"}, squares={}, scale="1"
    ),
    "the step assumes its goal": lambda c: step(c).update(facts={"potential(k+1)": "1"}),
    "another claim": lambda c: changed(c["theory"], "claim", "2*k", "3*k"),
    "a better bound": lambda c: [
        changed(c["theory"], "claim", "2*k", "3*k"),
        changed(c["lemmas"][1], "statement", "2*k", "3*k"),
    ],
    "another step": lambda c: changed(c["theory"]["definitions"], -1, "/L", "/(2*L)"),
    "an unknown divisor": lambda c: step(c).update(given=[]),
    "a false sign": lambda c: end(c)["signs"].update({"k - 1": "k + 1"}),
    "a circular definition": lambda c: c["theory"]["definitions"].append("x0 == x0 + x0"),
    "code": lambda c: end(c).update(rest="__import__('os').getcwd()"),
    "a vast power": lambda c: end(c).update(rest="((k + L)**99)**99"),
    "a name that is not a word": lambda c: c["theory"]["names"].update(
        {"a) (b": {"kind": "scalar"}}
    ),
}


@pytest.mark.parametrize("how", TAMPERINGS)
def test_a_tampered_proof_is_rejected(cli, how):
    saved = json.loads(TIGHT.read_bytes())
    TAMPERINGS[how](saved["proofs"][""][0])
    Path("proof.json").write_text(json.dumps(saved))
    with pytest.raises(InvalidProofError):
        checker.check(read(Path("proof.json"), ProofFile).proofs[""][0])
    assert cli("replay", "proof.json")[:1] == (1,)


def test_a_valid_proof_from_a_false_hypothesis_does_not_fit_the_statement(cli):
    saved = json.loads(TIGHT.read_bytes())
    case = saved["proofs"][""][0]
    case["theory"]["hypotheses"]["wish"] = {"statement": case["theory"]["claim"], "over": ["k"]}
    end(case).update(facts={"wish(k)": "1"}, squares={}, scale="1")
    Path("proof.json").write_text(json.dumps(saved))
    outcome = cli("replay", "proof.json")
    assert outcome.status == 1
    assert "does not fit the statement's code" in outcome.out


@pytest.mark.slow
def test_prove_prints_saves_and_is_held_to_the_code(cli, write):
    outcome = cli("prove", write("claims.py", CLAIMS), "--effort", "quick")
    assert outcome.status == 0
    assert all(words in outcome.out for words in ("Potential:", "[convexity]", "∇f(x_k)"))
    assert outcome.results["mine"]["verdict"] == "proved"
    folder = Path("tightbound-report")
    assert (folder / "proofs/mine.lean").read_text("utf-8").endswith("#print axioms thm_mine\n")
    assert r"\begin{proof}" in (folder / "index.html").read_text("utf-8")
    assert "not compared" in cli("replay", folder / "proofs/mine.json").out
    assert cli("replay", folder / "proofs/mine.json", "claims.py").status == 0
    other = write("other.py", CLAIMS.replace("x - f.grad", "x - 0.5 * f.grad"))
    assert cli("replay", folder / "proofs/mine.json", other).status == 1


def test_prove_says_why_there_is_no_proof_and_leaves_the_verdict(cli):
    outcome = cli("prove", "projection.obtuse", "--effort", "quick")
    assert (outcome.status, outcome.results["projection.obtuse"]["verdict"]) == (1, "upheld")
    assert "may not cite itself" in outcome.out


def test_a_proof_is_sought_unless_it_is_turned_off(monkeypatch):
    lemma = get("projection.pythagoras")
    assert assert_upheld(lemma, effort="quick").verdict == "proved"
    assert check(lemma, effort="quick", proof="none").verdict == "upheld"
    with pytest.raises(ClaimError, match="none, default, thorough"):
        check(lemma, proof="hard")
    monkeypatch.setenv("TIGHTBOUND_PROOF", "none")
    assert check(lemma, effort="quick").verdict == "upheld"


def test_a_users_potential_is_a_hint_and_nothing_rests_on_it():
    from tightbound.proofs.prover import prove

    hint = T * L * gap + L**2 * distance**2 / 2 + T * (T + 1) * gradient_norm**2 / 2
    (hinted,) = prove(get("gd.smooth").replace(potential=hint), 400_000)
    (misled,) = prove(get("gd.smooth").replace(potential=T**3 * gap), 400_000)
    assert "grad_f" in hinted.lemmas[0].statement
    assert "grad_f" not in misled.lemmas[0].statement
