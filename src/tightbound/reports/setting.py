"""A statement's setting as labelled lines, alone or beside the statement that corrects it."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from markupsafe import Markup, escape

from tightbound.reports.mathml import math
from tightbound.reports.wording import greek, spaced
from tightbound.results.finding import Formula, Statement
from tightbound.results.result import Result

_ABSENT = Formula(text="", latex="")
_STEP_NUMBER = Formula(text="t", latex="t"), "the number of the step, counted from 1"
_SENSES = (r"\mathbb{E}", r"\lim")
_WORDS = re.compile(r"\w+|\W")


def setting(statement: Statement, unlike: Statement | None = None) -> dict[str, Markup]:
    """The hypotheses and the method, with whatever `unlike` does not share marked."""
    other = unlike or statement
    lines = {
        "Given": _prose(*(greek(" ".join(s.assumptions)) for s in (statement, other))),
        "Where": _listed([_nearest(c, other.conditions) for c in statement.conditions]),
        "Algorithm": _algorithm(statement, other),
        "With": _listed(
            [
                Markup("{} = {}").format(
                    parameter_name(name, value),
                    _formula(value, other.params.get(name, _ABSENT)),
                )
                for name, value in statement.params.items()
            ]
        ),
        "Steps": _formula(statement.steps, other.steps or _ABSENT) if statement.steps else Markup(),
    }
    return {label: line for label, line in lines.items() if line}


def shared_setting(result: Result) -> dict[str, Markup]:
    """The lines that all the parts of a result have in common, where it has several."""
    settings = [setting(part.statement) for part in result.parts if part.statement]
    if len(settings) < 2:
        return {}
    return {k: line for k, line in settings[0].items() if all(s.get(k) == line for s in settings)}


def terms_of(*statements: Statement | None) -> list[tuple[Formula, str]]:
    """Their notation, each term once, with all that it takes to run them by hand."""
    terms: dict[str, tuple[Formula, str]] = {}
    for statement in filter(None, statements):
        for formula, words in statement.terms:
            is_last = words.endswith(", at the last output") and statement.steps
            ending = " (the start, if no step is taken)" if is_last else ""
            terms.setdefault(formula.latex or formula.text, (formula, greek(words) + ending))
        if any(re.search(r"\bt\b", value.text) for value in statement.params.values()):
            terms.setdefault("t", _STEP_NUMBER)
    return list(terms.values())


def shared_terms(result: Result) -> list[tuple[Formula, str]]:
    """The notation that more than one part uses."""
    uses = Counter(term for part in result.parts for term in terms_of(part.statement))
    return [term for term, count in uses.items() if count > 1]


def sense(statement: Statement, unlike: Statement | None = None) -> Markup:
    """In what sense the claim is meant; nothing where that is always, or the formula says it."""
    other = unlike or statement
    if statement.probability:
        chance = _formula(statement.probability, other.probability or _ABSENT)
        return Markup("with probability at least {}").format(chance)
    is_plain = statement.sense == "always" or statement.claim.latex.startswith(_SENSES)
    return Markup() if is_plain else _prose(statement.sense, other.sense)


def claim(statement: Statement, unlike: Statement | None = None) -> Markup:
    return _formula(statement.claim, (unlike or statement).claim)


def _formula(formula: Formula, other: Formula) -> Markup:
    return math(formula, None if formula == other else other)


def parameter_name(name: str, value: Formula) -> str:
    """Updates call the step η."""
    return "step η" if name == "step" and value.text != "eta" else greek(name).replace("_", " ")


def _nearest(condition: Formula, others: Sequence[Formula]) -> Markup:
    def likeness(other: Formula) -> float:
        return SequenceMatcher(None, condition.text, other.text).ratio()

    nearest = condition if condition in others else max(others, key=likeness, default=_ABSENT)
    return _formula(condition, nearest if likeness(nearest) > 0.7 else _ABSENT)


def _listed(items: Sequence[Markup]) -> Markup:
    return Markup(" ").join(Markup('<span class="pair">{}</span>').format(item) for item in items)


def _algorithm(statement: Statement, other: Statement) -> Markup:
    if not statement.algorithm:
        return Markup()
    name = _prose(*(spaced(s.algorithm or "") for s in (statement, other)))
    update = _prose(statement.update, other.update)
    return Markup('{}<span class="update">{}</span>').format(name, update) if update else name


def _prose(text: str, other: str) -> Markup:
    if text == other:
        return escape(text)
    words = _WORDS.findall(text)
    matcher = SequenceMatcher(str.isspace, words, _WORDS.findall(other), autojunk=False)
    runs = ((change, "".join(words[a:b])) for change, a, b, _, _ in matcher.get_opcodes())
    return Markup().join(
        run if change == "equal" or not run.strip() else Markup("<mark>{}</mark>").format(run)
        for change, run in runs
    )
