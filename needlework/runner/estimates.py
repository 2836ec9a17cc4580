"""What work would cost, worked out with no key and no request, and the user's consent to it."""

import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from statistics import fmean

from builder.case import Document, Plan
from builder.planting.group_sets import SUGGESTED
from builder.support import tokens
from builder.support.errors import UserError, log
from needlework.prompt import Material
from needlework.providers.pricing import Spend
from needlework.records import Reply
from needlework.runner.meter import Allowance
from needlework.runner.work import Pending, Work
from needlework.solver_names import distinct_names
from needlework.solvers.base import Solver
from needlework.wording import dollars

CAVEAT = "This is an estimate: a model that thinks before it answers adds to it."
_ASK_ABOVE_USD = 5
_ASK_ABOVE_TOKENS = 2_000_000  # for hosted models whose price is unknown
_OVERRUN = 1.5  # times an estimate, which a yes to it allows
_BARE_REPLY, _WORKED_REPLY = 10, 200  # tokens
_MUCH_LESS = 0.6  # of the cost
_REPLIES_SEEN = 3  # before an estimate is called into doubt


@dataclass(frozen=True, kw_only=True)
class Estimate(Spend):
    """What one solver would spend in a whole command.

    Where documents are shared, `cost_apart_usd` is the price with a document for each question.
    Where they could be, `cost_shared_usd` is the price with 20 questions on each.
    """

    name: str
    window: int | None = None
    cost_apart_usd: float | None = None
    cost_shared_usd: float | None = None

    def __str__(self) -> str:
        over = f"; {self.over_window:,} over its window" if self.over_window else ""
        beside = f" and about {self.summaries:,.0f} for summaries" if self.summaries else ""
        apart = ""
        if self.cost_apart_usd:
            apart = f" ({dollars(self.cost_apart_usd)} with a document for each question)"
        return (
            f"{self.name}: {self.requests:,} requests{beside}, about {self.input_tokens:,} tokens "
            f"in, cost {dollars(self.cost_usd)}{apart}{over}"
        )


class Estimator:
    """Builds one document of each size, and asks every solver what it would cost.

    `could_share` is whether --per-document would work on the task.
    """

    def __init__(self, reply_tokens: int | None, *, could_share: bool = False) -> None:
        self._reply_tokens, self._could_share = reply_tokens, could_share
        self._documents: dict[Hashable, Document] = {}
        self._spends: dict[Hashable, Spend] = {}

    def estimates(self, work: Work) -> dict[Solver, Estimate]:
        names = distinct_names([solver.info for solver in work])
        return {
            solver: self._estimate(solver, name, work[solver])
            for solver, name in zip(work, names, strict=True)
            if solver.traits.may_cost
        }

    def spend(self, solver: Solver, plan: Plan, n: int, *, shared: bool) -> Spend:
        """For `n` questions on a document like this one."""
        key = solver, plan.size_class, n, shared
        if key not in self._spends:
            document = self._document(plan)
            material = replace(Material.of(document), shared=shared)
            question = document.questions[0]
            works_aloud = question.expected.answer_line or solver.info.works_aloud
            reply_tokens = self._reply_tokens or (_WORKED_REPLY if works_aloud else _BARE_REPLY)
            with redirect_stdout(sys.stderr):  # A user's retriever may be run.
                self._spends[key] = solver.estimate(material, question.text, n, reply_tokens)
        return self._spends[key]

    def mean_cost(self, solver: Solver, plans: Sequence[Plan]) -> float | None:
        """Of one request with no cache, and with its share of the cost of opening the document."""
        if not solver.traits.may_cost:
            return None
        costs = []
        for plan in plans:
            n = len(self._document(plan).questions)
            if (cost := self.spend(solver, plan, n, shared=False).cost_usd) is None:
                return None
            costs.append(cost / n)
        return sum(costs) / len(costs)

    def indexing(self, work: Work) -> list[Estimate]:
        """At most: as if the cache were empty, and no two cases' own documents shared a chunk."""
        retrievers = {s: s.retriever for s in work if work[s] and s.retriever}
        paying = {solver: each for solver, each in retrievers.items() if each.embedding_costs(0)}
        documents = [each for solver in paying for each in work[solver]]
        documents.sort(key=lambda each: each.first.labels.collection or 0)
        plans = {each.first.twins: each.plan for each in documents}
        largest = {each.first.labels.target_tokens: each.plan for each in documents}
        others = {item.text for plan in largest.values() for item in plan.build().collection}
        n_tokens = sum(map(_length, plans.values())) + sum(map(tokens.count, others))
        costs = {k: v for r in paying.values() for k, v in r.embedding_costs(n_tokens).items()}
        totals: dict[str, Spend] = defaultdict(lambda: Spend(requests=len(plans)))
        for (name, *_), spend in costs.items():
            totals[name] += spend
        return [Estimate(name=f"{n} (embeddings, at most)", **vars(s)) for n, s in totals.items()]

    def _estimate(self, solver: Solver, name: str, documents: Sequence[Pending]) -> Estimate:
        plans = {each.plan.size_class: each.plan for each in documents}

        def total(counts: Mapping[tuple[Hashable, int, bool], int]) -> Spend:
            spends = (
                self.spend(solver, plans[size], n, shared=shared) * times
                for (size, n, shared), times in counts.items()
                if n and times
            )
            return sum(spends, Spend())

        counts = Counter(
            (each.plan.size_class, len(each.numbers), len(each.plan.cases) > 1)
            for each in documents
        )
        estimate = Estimate(name=name, window=solver.info.window, **vars(total(counts)))
        # A conversation is made for many questions, so there is no other way to ask them.
        if not estimate.cost_usd or any(each.first.labels.told_in_turns for each in documents):
            return estimate
        by_size = Counter(each.plan.size_class for each in documents for _ in each.numbers)
        if any(len(each.numbers) > 1 for each in documents):
            apart = total({(size, 1, False): n for size, n in by_size.items()})
            return replace(estimate, cost_apart_usd=apart.cost_usd)
        if self._could_share:
            full = {(size, SUGGESTED, True): n // SUGGESTED for size, n in by_size.items()}
            rest = {(size, n % SUGGESTED, True): 1 for size, n in by_size.items()}
            return replace(estimate, cost_shared_usd=total(full | rest).cost_usd)
        return estimate

    def _document(self, plan: Plan) -> Document:
        if plan.size_class not in self._documents:
            self._documents[plan.size_class] = plan.build()
        return self._documents[plan.size_class]


def _length(plan: Plan) -> int:
    labels = plan.cases[0].labels
    if labels.own_question and not labels.target_tokens:
        return 0  # Its document is a file of the collection, which is counted once.
    return labels.target_tokens or tokens.count(plan.build().text)


def suggestion(estimates: Sequence[Estimate]) -> list[str]:
    """A line on --per-document, if it would save much."""
    now = sum(each.cost_usd or 0 for each in estimates)
    shared = sum(each.cost_shared_usd or each.cost_usd or 0 for each in estimates)
    if not now or shared > _MUCH_LESS * now:
        return []
    return [
        f"With --per-document {SUGGESTED}, questions share cached documents, and this would cost "
        f"about {dollars(shared)} in place of {dollars(now)}. That is another test, in which the "
        "other questions' needles are decoys."
    ]


def consent(
    estimates: Sequence[Estimate], max_cost: float | None, *, yes: bool, assumption: str = ""
) -> Allowance:
    """Shows the estimate, asks if it is large, and returns how much may really be spent."""
    if estimates := [each for each in estimates if each.requests or each.over_window]:
        lines = [assumption, *map(str, estimates), CAVEAT, *suggestion(estimates)]
        log.info("\n".join(filter(None, lines)))
    if max_cost is not None:
        return Allowance(cap_usd=max_cost)
    if yes:
        return Allowance()
    usd = sum(each.cost_usd or 0 for each in estimates)
    n_tokens = sum(each.unpriced_tokens for each in estimates)
    if usd <= _ASK_ABOVE_USD and n_tokens <= _ASK_ABOVE_TOKENS:
        return Allowance(new_usd=_ASK_ABOVE_USD, unpriced_tokens=_ASK_ABOVE_TOKENS)

    parts = [f"cost about {dollars(usd)}"] if usd else []
    parts += [f"send about {n_tokens:,} tokens at an unknown price"] if n_tokens else []
    what = f"This would {' and '.join(parts)}."
    other_way = "--price MODEL=IN,OUT and --max-cost USD" if n_tokens else "--max-cost USD"
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError(f"{what} Add --yes, or {other_way}.")
    print(f"{what} Go on, up to {_OVERRUN} times that? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UserError(f"Nothing was sent. To spend less, add {other_way}.")
    return Allowance(
        new_usd=max(_OVERRUN * usd, _ASK_ABOVE_USD),
        unpriced_tokens=max(_OVERRUN * n_tokens, _ASK_ABOVE_TOKENS),
    )


class EstimateCheck:
    """Tells the user early, and once, when the first replies show an estimate to be too low."""

    def __init__(self, estimates: Mapping[Solver, Estimate], estimator: Estimator) -> None:
        self._estimates, self._estimator = estimates, estimator
        self._written: dict[Solver, list[int]] = defaultdict(list)  # tokens of each reply
        self._cached: dict[Solver, list[int]] = defaultdict(list)  # of each that could have hit

    def see(self, solver: Solver, document: Pending, reply: Reply, could_be_cached: bool) -> None:
        if not (estimate := self._estimates.get(solver)):
            return
        written, cached = self._written[solver], self._cached[solver]
        if reply.completion_tokens is not None:
            written.append(reply.completion_tokens)
            if len(written) == min(_REPLIES_SEEN, estimate.requests):
                self._check_output(solver, estimate, round(fmean(written)))
        counts = could_be_cached and not reply.failure and len(cached) < _REPLIES_SEEN
        # A document may be too short to be cached, and a solver may have no cache.
        if counts and self._estimator.spend(solver, document.plan, 2, shared=True).cached_tokens:
            cached.append(reply.cached_tokens or 0)
            if cached == [0] * _REPLIES_SEEN:
                self._warn_of_no_hits(estimate)

    def _check_output(self, solver: Solver, estimate: Estimate, written: int) -> None:
        assumed = estimate.output_tokens // estimate.requests
        if written < max(2 * assumed, assumed + 100):
            return
        notice = (
            f"{estimate.name} writes about {written:,} tokens a reply, thinking included, where "
            f"the estimate assumed {assumed:,}."
        )
        more, less = (solver.estimate(Material(""), "", 1, n).cost_usd for n in (written, assumed))
        if more and less is not None and estimate.cost_usd is not None:
            added = (more - less) * estimate.requests
            notice += f" That adds about {dollars(added)} to its {dollars(estimate.cost_usd)}."
        log.warning(f"{notice} Give --reply-tokens {written} for a truer estimate.")

    def _warn_of_no_hits(self, estimate: Estimate) -> None:
        notice = f"The replies of {estimate.name} show no cache hits on a shared document."
        if estimate.cost_apart_usd:
            notice += (
                f" If that goes on, it costs about {dollars(estimate.cost_apart_usd)} and not "
                f"{dollars(estimate.cost_usd)}. Ctrl-C stops the run and keeps its replies."
            )
        log.warning(notice)
