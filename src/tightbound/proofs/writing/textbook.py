"""A proof as a textbook would set it out: each inequality by name, with its weight."""

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tightbound.proofs.checking import syntax
from tightbound.proofs.checking.checker import Goal, goals_of
from tightbound.proofs.checking.syntax import Atom, Bound, Step
from tightbound.proofs.writing.notation import AT_K, LaTeX, Notation
from tightbound.results.finding import Formula
from tightbound.results.proof import Argument, Lemma

_TITLES = {"potential": "Potential", "claim": "Claim"}


class WeightedFact(NamedTuple):
    weight: Formula
    fact: Formula
    name: str


class Derivation(NamedTuple):
    """Inequalities whose weighted sum is the goal."""

    heading: str
    scale: Formula | None  # the sum is the goal times this
    rows: list[WeightedFact]


class Passage(NamedTuple):
    title: str
    statement: Formula
    sums: list[Derivation]


class Page(NamedTuple):
    """The proof of one case."""

    case: list[Formula]
    terms: list[tuple[Formula, str]]
    definitions: list[Formula]
    horizon: Formula | None
    sections: list[Passage]


def page_of(argument: Argument) -> Page:
    return _Writer(argument).page()


class _Writer:
    def __init__(self, argument: Argument) -> None:
        self.argument, self.theory = argument, argument.theory
        self.notations = Notation(self.theory), LaTeX(self.theory)

    def both(self, write: Callable[[Notation], str]) -> Formula:
        plain, latex = map(write, self.notations)
        return Formula(text=plain, latex=latex)

    def statement(self, text: str, bound: Bound = AT_K) -> Formula:
        return self.both(lambda notation: notation.statement(text, bound))

    def term(self, text: str) -> Formula:
        return self.both(lambda notation: notation.term(text, AT_K))

    def row(self, weight: str, fact: str, name: str, bound: Bound = AT_K) -> WeightedFact:
        factor = self.both(lambda notation: notation.factor(weight, AT_K))
        return WeightedFact(factor, self.statement(fact, bound), name)

    def page(self) -> Page:
        theory, terms = self.theory, []
        for label, name in theory.names.items():
            if name.words and label != "x0":
                atom = Atom(label, {"step": Step(True, 0), "point": Atom("x")}.get(name.of))
                plain, latex = (
                    n.atom(atom)[0].replace("x_@", "x").replace("x_{@}", "x")
                    for n in self.notations
                )
                terms.append((Formula(text=plain, latex=latex), name.words))
        facts = {**theory.hypotheses, **theory.premises}
        definitions = [self.statement(definition) for definition in theory.definitions]
        return Page(
            case=[Formula(text=theory.case, latex=theory.case.replace("mu", r"\mu "))]
            * bool(theory.case)
            + [self.statement(f.statement) for n, f in facts.items() if n.startswith("case")],
            terms=terms,
            definitions=[d for d in definitions if len({*d.text.split(" = ")}) > 1]
            + [self.statement(f.statement) for n, f in facts.items() if n.endswith("_rule")],
            horizon=self.term(theory.horizon) if theory.horizon else None,
            sections=[self.section(lemma, goals) for lemma, goals in goals_of(self.argument)],
        )

    def section(self, lemma: Lemma, goals: list[Goal]) -> Passage:
        headings = ["At k = 0", "From k to k + 1"] if lemma.start else [""]
        if lemma.start and lemma.name == "claim":
            headings[1] = "At k + 1"
        sums = [self.sum(heading, goal) for heading, goal in zip(headings, goals, strict=True)]
        return Passage(_TITLES.get(lemma.name, "Lemma"), self.statement(lemma.statement), sums)

    def sum(self, heading: str, goal: Goal) -> Derivation:
        identity, rows = goal.identity, []
        words = {n: h.words for n, h in {**self.theory.hypotheses, **self.theory.premises}.items()}
        for text, weight in identity.facts.items():
            fact = goal.cited(text)
            name = words.get(fact.name) or "the potential"
            name = "the induction hypothesis" if fact.name == goal.statement.name else name
            rows.append(self.row(weight, fact.statement, name, fact.bound))
        rows += [self.row(w, f"0 <= norm2({v})", "a square") for v, w in identity.squares.items()]
        if identity.rest != "0":
            rows.append(self.row("1", f"0 <= {identity.rest}", "what is left"))
        is_scaled = ast.unparse(syntax.parse(identity.scale)) != "1"
        return Derivation(heading, self.term(identity.scale) if is_scaled else None, rows)


def how(total: Derivation) -> str:
    """The sentence that introduces the rows. `{}` stands for the scale."""
    if not total.rows:
        return "The two sides are equal."
    return "It is the sum of these, each times its weight" + (", over {}:" if total.scale else ":")


def as_text(arguments: Sequence[Argument]) -> list[str]:
    return [line for argument in arguments for line in _text(page_of(argument))]


def _text(page: Page) -> Iterator[str]:
    if page.case:
        yield f"Case {', '.join(formula.text for formula in page.case)}."
    labelled = {
        "terms": [f"{term.text}: {words}" for term, words in page.terms],
        "where": [formula.text for formula in page.definitions],
    }
    labelled["where"] += [f"T = {page.horizon.text}, for any k ≥ 0"] if page.horizon else []
    for label, lines in labelled.items():
        yield from (f"{label if n == 0 else '':<6} {line}" for n, line in enumerate(lines))
    for section in page.sections:
        yield from ("", f"{section.title}: {section.statement.text}")
        for total in section.sums:
            sentence = how(total).format(total.scale and total.scale.text)
            yield f"  {total.heading}{'. ' * bool(total.heading)}{sentence}"
            weights = min(max((len(row.weight.text) for row in total.rows), default=0), 28)
            for row in total.rows:
                yield f"    {row.weight.text:>{weights}} × [{row.name}]  {row.fact.text}"
    yield ""
