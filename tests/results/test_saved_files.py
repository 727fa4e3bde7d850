"""Files that a release saved open, whole, in every later one. Never regenerate the samples."""

import json
from pathlib import Path

import pytest

from tightbound.reports.saved import read, to_json
from tightbound.results.certificate import Certificate
from tightbound.results.finding import Witness
from tightbound.results.result import Results

SAMPLES = Path(__file__).parent / "samples" / "format-1"
REPLAYABLE = sorted([*SAMPLES.glob("witnesses/*.json"), *SAMPLES.glob("certificates/*/*.json")])


def keeps_all_of(old, new):
    if isinstance(old, dict):
        return all(key in new and keeps_all_of(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(keeps_all_of, old, new))
    return old == new


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("results.json", Results),
        ("witnesses/agd.smooth.printed.json", Witness),
        ("witnesses/bandit.elimination-two-arm.printed.json", Witness),
        ("witnesses/omwu.last-iterate.printed.json", Witness),
        ("certificates/gd.smooth/T5.json", Certificate),
    ],
)
def test_a_saved_file_opens_whole(name, kind):
    path = SAMPLES / name
    assert keeps_all_of(json.loads(path.read_bytes()), json.loads(to_json(read(path, kind))))


def test_the_report_is_rebuilt_from_saved_results(cli):
    assert cli("report", SAMPLES / "results.json", "--out", "again").status == 0
    assert "agd.smooth.printed" in Path("again/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("path", REPLAYABLE, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_witnesses_and_certificates_replay(cli, path):
    run = cli("replay", path)
    assert run.status == 0, run.out + run.err


def test_a_witness_resaved_on_windows_replays(cli):
    text = (SAMPLES / "witnesses/agd.smooth.printed.json").read_bytes()
    Path("resaved.json").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert cli("replay", "resaved.json").status == 0


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda w: json.dumps(w)[:100], "damaged"),
        (lambda w: "", "damaged"),
        (lambda w: "[1]", "no format"),
        (lambda w: json.dumps(w | {"format": 2}), "upgrade"),
        (lambda w: json.dumps(w | {"at": "none"}), "damaged"),
        (lambda w: json.dumps(w | {"seed": -1}), "damaged"),
        (lambda w: json.dumps(w | {"at": w["at"] | {"L": 10**400}}), "damaged"),
        (lambda w: json.dumps(w | {"at": {"T": 26}}), "no value"),
        (lambda w: json.dumps(w | {"at": w["at"] | {"T": 10**15}}), "limit"),
        (lambda w: json.dumps(w | {"at": w["at"] | {"T": 25.5}}), "whole"),
        (lambda w: json.dumps(w | {"instance": w["instance"] | {"sizes": {"d": 10**12}}}), "limit"),
        (lambda w: json.dumps(w | {"instance": w["instance"] | {"family": "nope"}}), "huber"),
        (lambda w: json.dumps(w | {"instance": w["instance"] | {"values": {}}}), "damaged"),
        (lambda w: json.dumps(w).replace('"start_radius": 1.0', '"start_radius": 9'), "outside"),
    ],
)
def test_a_damaged_or_newer_file_gets_one_line(cli, damage, words):
    witness = json.loads((SAMPLES / "witnesses/agd.smooth.printed.json").read_bytes())
    Path("damaged.json").write_text(damage(witness), encoding="utf-8")
    run = cli("replay", "damaged.json")
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert words in run.err
