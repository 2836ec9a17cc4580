"""What the case explorer filters by. A link from a table names the same values.

Several values of one label are joined with " or ".
"""

from collections.abc import Callable
from typing import Any

from builder.spec.quantities import short
from needlework.analysis.breakdowns import facets_of
from needlework.analysis.choices import Row
from needlework.analysis.memory import band_of, kind_of_miss
from needlework.analysis.results import Result

TITLES = {
    "length": "Length",
    "depth": "Depth",
    "collection": "Documents",
    "shape": "Skill",
    "category": "Kind",
    "difficulty": "Setting",
    "variant": "Variant",
    "placement": "Place",
    "age": "Tokens ago",
    "role": "Counts as",
}
_SPELLING: dict[str, Callable[[Any], str]] = {
    "length": short,
    "depth": "{:g}%".format,
    "collection": "{:,}".format,
    "age": band_of,
}
SCORED = {"role": "scored"}
BY_EVIDENCE = {"count": "evidence"}  # for a figure that counts retrieval or keeping, not answers
ANY_MISS, UNMEASURED = "any miss", "not measured"
UNCERTAIN, JUDGED = "uncertain", "settled by a judge"
LOST, GAINED = "lost since the earlier run", "gained since the earlier run"
MEMORY_MISSES = {"stale": "a stale value", "lost": "a lost fact", "never_said": "a made-up fact"}


def spelled(facet: str, value: str | float) -> str:
    return value if isinstance(value, str) else _SPELLING[facet](value)


def at(**labels: str | float | None) -> dict[str, str]:
    """The filter for these values. None is no value."""
    return {name: spelled(name, value) for name, value in labels.items() if value is not None}


def of_case(result: Result) -> dict[str, str]:
    labels = result.labels
    sizes = at(length=labels.target_tokens, collection=labels.collection)
    place = at(depth=labels.target_depth, age=result.case.expected.age)
    return sizes | place | facets_of(labels) | {"role": "control" if labels.control else "scored"}


def of_row(row: Row) -> dict[str, str]:
    """The scored cases of one choice."""
    return SCORED | at(length=row.length, category=row.skill, collection=row.collection or None)


def of_reply(result: Result) -> tuple[str, ...]:
    """Its outcome, and then each wider group of outcomes that it is in."""
    outcome = result.verdict.outcome
    if not result.measured:
        return outcome, UNMEASURED
    groups = [] if result.verdict.score else [ANY_MISS]
    if groups and result.labels.told_in_turns:
        groups.append(MEMORY_MISSES[kind_of_miss(result)])
    if result.judgement or not result.verdict.certain:
        groups.append(JUDGED if result.verdict.certain else UNCERTAIN)
    return outcome, *groups
