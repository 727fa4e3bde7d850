"""Runs a first-order method, and keeps what it asked and what it yielded."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, Self, cast

import numpy as np

from tightbound.core.arithmetic import Array, as_float, cumulative
from tightbound.core.blur import Blur
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.run import Run, Setup
from tightbound.problems.first_order.blur import BlurredFunction, Changed, Sizes, blurred_entry
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.sets import Box, bounded
from tightbound.results.summary import numbers


class RecordingOracle:
    """The oracle that a method gets. A user's code has its points checked and copied."""

    def __init__(self, run: "Trajectory", part: Objective | None = None) -> None:
        self._run, self._f = run, part or run.f
        if (blur := run.setup.blur) and isinstance(f := self._f, Objective):
            self._f = cast(Objective, BlurredFunction(f, blur, Sizes.of(f, f.reach(f.start))))

    def __call__(self, x: Array) -> Array:
        return self._f(self._run.point(x, "asked for the value at"))

    value = __call__

    def grad(self, x: Array) -> Array:
        run = self._run
        x = run.point(x, "asked for the gradient at")
        g = self._answer(x)
        run.queries.append((x, g))
        return g if run.is_trusted else g.copy()

    def hessian(self, x: Array) -> Array:
        return self._f.hessian(self._run.point(x, "asked for the Hessian at"))

    def project(self, x: Array) -> Array:
        x = self._run.point(x, "asked to project")
        self._run.projected.append((len(self._run.outputs), x))
        return x.copy() if self._f.feasible is None else self._f.project(x)

    def lmo(self, g: Array) -> Array:
        """A feasible point with the least g · x."""
        g = self._run.point(g, "asked for the linear minimiser along")
        vertex = bounded(self._f.feasible, "f.lmo").lmo(g)
        self._run.projected.append((len(self._run.outputs), vertex))
        return vertex.copy()

    def bounds(self) -> tuple[Array, Array] | None:
        """The least and greatest value of each coordinate of a box; None if there is no set."""
        region = self._f.feasible
        if region is None:
            return None
        if not isinstance(region, Box):
            raise ClaimError('only a box has bounds; use Constrained(..., ["box"])')
        return region.low.copy(), region.high.copy()

    def _answer(self, x: Array) -> Array:
        return self._f.grad(x)


class ProximalOracle(RecordingOracle):
    def prox(self, x: Array, step: Array) -> Array:
        """The y that minimises step · f(y) + ‖y − x‖²/2."""
        if not self._run.is_trusted and np.any(step < 0):
            raise UnusableOutputError("the algorithm took an implicit step of negative length")
        x = self._run.point(x, "asked for the prox of")
        self._run.projected.append((len(self._run.outputs), x))
        return self._f.prox(x, step)

    def penalty(self, x: Array) -> Array:
        """The value of the part that `Composite` adds."""
        return self._f.penalty(self._run.point(x, "asked for the penalty at"))


class ConvexOracle(ProximalOracle):
    def line_search(self, x: Array, *directions: Array) -> Array:
        """A minimiser of f on x plus the span. The gradient there is orthogonal to the span."""
        run = self._run
        if not directions:
            raise UnusableOutputError("line_search got no direction; call f.line_search(x, d)")
        along = [run.point(v, "asked for a search along") for v in directions]
        y = self._f.line_search(run.point(x, "asked for a search from"), along)
        run.projected.append((len(run.outputs), y))
        return y.copy()


def _kept(value: Any) -> Any:
    """A deep copy, without its cost for a plain array."""
    return value.copy() if type(value) is np.ndarray else copy.deepcopy(value)


class State(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        if not self:
            raise UnusableOutputError(
                f"run.state has no {name!r} before a dict is yielded; yield one, and give the "
                f"value at the start as run.state.get({name!r}, ...)"
            )
        raise UnusableOutputError(f'the claim reads {name!r}; yield {{"x": x, "{name}": ...}}')


class Trajectory(Run):
    """The run of a first-order method, as a quantity sees it.

    Attributes:
        f: the function: `f(x)`, `f.grad(x)`, `f.start`, `f.minimiser` and `f.minimum`.
        outputs: `outputs[k]` is the output after k steps, so `outputs[0]` is the start. It may
            run on past `steps`; `iterates` does not.
    """

    blurs_all = True

    def __init__(
        self, setup: Setup, oracle: Callable[["Trajectory"], Any] = RecordingOracle
    ) -> None:
        super().__init__(setup)
        self.f: Objective = setup.instance
        self.is_trusted = setup.is_trusted  # asked at every step, so kept at hand
        self.outputs: list[Array] = [self.f.start]
        self.states: list[Mapping[str, Any]] = [{}]
        self.queries: list[tuple[Array, Array]] = []  # each point asked about, with its gradient
        self.asked: list[int] = [0]  # how many of those had been made by each output
        self.projected: list[tuple[int, Array]] = []  # each with the step that asked
        if setup.algorithm is not None:
            self._follow(oracle(self))

    @property
    def x(self) -> Array:
        """The last output."""
        return self._lent(self.outputs[self.steps])

    @property
    def state(self) -> Mapping[str, Any]:
        """The dict that the method yielded last. It is empty before the first step."""
        return State({name: self._lent(v) for name, v in self.states[self.steps].items()})

    @property
    def iterates(self) -> Array:
        """The start and every output so far, one to a row."""
        every = self.remember("iterates", lambda: np.array(self.outputs))
        return self._lent(every[: self.steps + 1])

    @property
    def gradients(self) -> Array:
        """Every gradient that the method has been given so far, one to a row."""

        def stacked() -> Array:
            return np.array([0 * self.f.start, *(g for _, g in self.queries)])[1:]

        return self._lent(self.remember("gradients", stacked)[: self.asked[self.steps]])

    @property
    def reach(self) -> Array:
        """How far from the minimiser the method has been. Rounding out there stays with it."""

        def offsets(points: Array) -> Array:
            return np.maximum.reduce(abs(points - as_float(self.f.minimiser)), axis=1)

        def visited() -> tuple[Array, list[int]]:
            """The outputs and then the other points, with the steps that asked for those."""
            points = as_float(self.remember("iterates", lambda: np.array(self.outputs)))
            others = [pair for pair in self.projected if pair[0] < len(points)]
            if others:
                points = np.concatenate([points, as_float([x for _, x in others])])
            return points, [step for step, _ in others]

        def at_the_end() -> Array:
            points = visited()[0]
            ends = np.array([np.maximum.reduce(points), np.minimum.reduce(points)])
            return np.maximum.reduce(offsets(ends))

        def by_step() -> Array:
            points, steps = visited()
            each, others = np.split(offsets(points), [len(self.outputs)])
            for step, offset in zip(steps, others, strict=True):
                each[step] = np.maximum(each[step], offset)
            return cumulative(each, np.maximum)

        if self.steps == len(self.outputs) - 1:
            return self.remember("last reach", at_the_end)
        return self.remember("reach", by_step)[self.steps]

    @property
    def sizes(self) -> Sizes:
        def compute() -> Sizes:
            if isinstance(self.f, Objective):
                return Sizes.of(self.f, self.reach)
            seen = (self.iterates, self.gradients)
            position, slope = (abs(rows).max((0, 1), initial=0) for rows in seen)
            return Sizes(position, slope, position * slope)

        sizes: Sizes = self.remember(("sizes", self.steps), compute)
        return sizes

    def blurred(self, blur: Blur) -> Self:
        other, sizes = copy.copy(self), self.sizes

        def point(x: Array) -> Array:
            return blur(as_float(x), sizes.position)

        def state(yielded: Mapping[str, Any]) -> Mapping[str, Any]:
            return {name: blurred_entry(value, blur, sizes) for name, value in yielded.items()}

        vars(other).update(
            f=BlurredFunction(self.f, blur, sizes),
            outputs=Changed(self.outputs, point),
            states=Changed(self.states, state),
            queries=Changed(self.queries, lambda q: (point(q[0]), blur(q[1], sizes.gradient))),
            _remembered={},
        )
        return other

    def trace(self) -> list[Mapping[str, object]]:
        events: list[Mapping[str, object]] = [{"x0": self.outputs[0]}]
        for k in range(1, self.steps + 1):
            queries = self.queries[self.asked[k - 1] : self.asked[k]]
            asked = {f"gradient at {numbers(x.tolist())}": g for x, g in queries}
            state = {name: value for name, value in self.states[k].items() if name != "x"}
            events.append(asked | state | {f"yields x{k}": self.outputs[k]})
        return events

    def point(self, x: Any, action: str) -> Array:
        if self.is_trusted:
            return x
        if type(x) is np.ndarray and x.dtype.char == "d" and x.shape == self.f.start.shape:
            return x.copy("K")
        array, wanted = np.asarray(x), self.f.start.shape
        if array.dtype.kind not in "fiu":
            raise UnusableOutputError(f"the algorithm {action} {x!r:.60}; use an array of reals")
        if array.shape != wanted:
            raise UnusableOutputError(
                f"the algorithm {action} an array of shape {array.shape}; "
                f"keep the start's shape, {wanted}"
            )
        self.heed_precision(array)
        return array.astype(float)

    def _lent(self, value: Any) -> Any:
        """A copy, since a user's quantity may work in place. A batch is lent read-only."""
        return value.copy() if isinstance(value, np.ndarray) and not self.setup.batch else value

    def _follow(self, oracle: object) -> None:
        for output in self.setup.outputs(oracle, self.f.start.copy(), example="`yield x`"):
            state: Mapping[str, Any] = {}
            if type(output) is not np.ndarray and isinstance(output, Mapping):
                if "x" not in output:
                    raise UnusableOutputError('a yielded dict needs the output under the key "x"')
                state = output if self.is_trusted else {k: _kept(v) for k, v in output.items()}
                output = output["x"]
            self.outputs.append(self.point(output, "yielded"))
            self.states.append(state)
            self.asked.append(len(self.queries))
        # A method that has ended keeps its last output.
        for history in (self.outputs, self.states, self.asked):
            history.extend(history[-1:] * (self.steps + 1 - len(history)))  # type: ignore[arg-type]
