"""Makes a counterexample small: fewer steps, then smaller sizes, by climbing again at each."""

from collections.abc import Mapping, Sequence

from tightbound.verification.search.searcher import Found, Searcher, distinct
from tightbound.verification.search.space import Point, Structure

_SHARE = 0.12  # of the search's budget, for each attempt
_DEAR = 0.5  # of that, for one generation
_MOST = 1.0  # nominal seconds of that budget that count, however slow the code
_IN_ALL = 6  # budgets, after which nothing is climbed again
_MOST_ROUNDS = 4
_LONG = 100  # steps
_MOST_STEPS_BACK = 100
_FINEST = 500  # beyond the window, a size is lowered to within one part in so many


class _Shrinker:
    def __init__(self, searcher: Searcher, found: Found) -> None:
        self.searcher, self.space, self.found = searcher, searcher.space, found
        self.confirmed = found
        self.budget = min(searcher.judge.budget, _MOST * searcher.judge.theorem.budget)
        self.end = searcher.spent + _IN_ALL * self.budget
        self.seen: list[Point] = [found.point]
        self.failed: set[tuple[object, ...]] = set()

    @property
    def structure(self) -> Structure:
        return self.found.point.structure

    def attempt(
        self, candidates: Sequence[Structure | None], effort: float = 1, starts: int = 1
    ) -> bool:
        structures = distinct(candidates)
        key = tuple(structure.key for structure in structures)
        if not structures or key in self.failed:
            return False
        judge, first = self.searcher.judge, structures[0]
        # Enough for one population to converge, however long its runs are.
        generation = judge.cost(
            first.steps, first.sizes, judge.population(first.steps, first.sizes)
        )
        budget = effort * min(max(_SHARE * self.budget, 40 * generation), 2 * self.budget)
        # The first attempts are at the least sizes and mostly fail: leave some for the bisection.
        budget = min(budget, (self.end - self.searcher.spent) / 4)
        self.searcher.tally.unconfirmed = 0
        is_dear = self.space.reach and generation > _SHARE * self.budget * _DEAR
        if is_dear or self.searcher.spent > self.end:
            return self._fails_as_it_is(first)
        end = self.searcher.spent + budget
        try:
            for _ in range(starts):
                if self.searcher.spent < end:
                    self.searcher.successive_halving(
                        structures, end - self.searcher.spent, self.seen[::-1]
                    )
        except Found as found:
            self.found = self.confirmed = found
            self.seen.append(found.point)
            return True
        self.failed.add(key)
        return False

    def _fails_as_it_is(self, structure: Structure) -> bool:
        """Where there is no budget for another climb."""
        point = self.found.point.moved_to(structure)
        if fails := bool(self.searcher.judge.read(self.space.example(point)).score > 0):
            self.found = Found(point, self.confirmed.confirmation)
        return fails

    def result(self) -> Found:
        """To confirm a long run costs many, so what was only read is confirmed at the end."""
        if self.found is self.confirmed:
            return self.found
        confirmation = self.searcher.judge.confirm(self.space.example(self.found.point))
        return Found(self.found.point, confirmation) if confirmation else self.confirmed

    def resized(self, changes: Mapping[str, int]) -> Structure | None:
        return self.space.structure(self.structure.family, {**self.structure.sizes, **changes})

    def smaller_in_any_family(self, horizon: int | None) -> list[Structure | None]:
        """Every family at its smallest sizes, where those are no larger than the present ones."""
        wanted = {} if horizon is None else {"T": horizon}
        found = distinct(self.space.structure(family, wanted) for family in self.space.families)
        return [s for s in found if _bulk(s) <= _bulk(self.structure)]

    def simplify_family(self) -> None:
        place, bulk = self.space.families.index, _bulk(self.structure)
        for other in distinct(self.smaller_in_any_family(self.structure.horizon)):
            is_simpler = _bulk(other) < bulk or place(other.family) < place(self.structure.family)
            # Another family gets no head start from the example, so it may stall on a plateau.
            if is_simpler and self.attempt([other], 0.5, starts=4):
                return

    def lower(self, name: str) -> None:
        """Try the least values, then bisect, then look just below: failure need not be monotone."""

        least = self.structure.ranges[name].simplest
        side = 1 if self.structure.sizes[name] >= least else -1

        def at(distance: int) -> list[Structure | None]:
            return [self.resized({name: least + side * distance})]

        def anywhere(distance: int) -> list[Structure | None]:
            others = self.smaller_in_any_family(least + distance) if name == "T" else []
            return at(distance) + others

        def present() -> int:
            return abs(self.structure.sizes.get(name, least) - least)

        low = 0
        for distance in range(min(3, present())):
            if self.attempt(anywhere(distance)):
                return
            low = distance
        while present() - low > max(1, bool(self.space.reach) * present() // _FINEST):
            middle = (low + present()) // 2
            if not self.attempt(at(middle)):
                low = middle
        # Far out, there may be no end of failures two apart.
        for _ in range(_MOST_STEPS_BACK if present() < _FINEST or not self.space.reach else 0):
            if not any(self.attempt(anywhere(present() - k), 2) for k in (1, 2) if present() >= k):
                break


def _bulk(structure: Structure) -> int:
    ranges = structure.ranges
    sizes = structure.sizes.items()
    return sum(abs(v) for k, v in sizes if k != "T" and not (k in ranges and ranges[k].is_choice))


def shrink(searcher: Searcher, found: Found) -> Found:
    shrinker = _Shrinker(searcher, found)
    first = shrinker.structure
    is_smallest = all(_bulk(s) == _bulk(first) for s in shrinker.smaller_in_any_family(None) if s)
    if is_smallest and first.steps > _LONG and "T" in first.ranges:
        shrinker.lower("T")  # so that other families are tried on short runs
    for _ in range(_MOST_ROUNDS):
        before = shrinker.structure.key
        shrinker.simplify_family()
        for name in list(shrinker.structure.ranges):
            if name in shrinker.structure.ranges:
                shrinker.lower(name)
        if shrinker.structure.key == before:
            break
    return shrinker.result()
