"""Follows the needle through a retriever's results, by their text alone."""

from collections.abc import Iterable, Iterator, Sequence

from builder.case import Case
from needlework.records import Trace


def trace(case: Case, ranked: Sequence[str], top_k: int, chunks: Sequence[str] | None) -> Trace:
    """`ranked` may run past `top_k`. `chunks` are those of the case's own document, if known.

    A needle is retrieved once the passages hold all of it, whole or in parts. Where an answer takes
    several needles, the rank is that of the last to arrive; the other facts are the first one's.
    """
    passages = list(ranked[:top_k])
    needles = [_squashed(needle) for needle in case.expected.get("evidence", ())]
    if not needles:
        return Trace(passages)
    document, texts = _squashed(case.document), list(map(_squashed, ranked))
    ranks = [_rank(needle, _parts(needle, document, texts)) for needle in needles]
    rank = max(filter(None, ranks)) if all(ranks) else None
    seen = texts if chunks is None else list(map(_squashed, chunks))
    home = next((text for text in seen if needles[0] in text), None)
    in_parts = any(_parts(needles[0], document, seen))
    room = len(home or "") - len(needles[0])
    return Trace(
        passages,
        needle_retrieved=rank is not None and rank <= top_k,
        needle_rank=rank,
        chunk_position=round(100 * home.index(needles[0]) / max(room, 1), 1) if home else None,
        needle_split=False if home else in_parts or None,
    )


def _rank(needle: str, parts: Iterable[range]) -> int | None:
    lacking = set(range(len(needle)))
    for rank, part in enumerate(parts, 1):
        lacking.difference_update(part)
        if not lacking:
            return rank
    return None


def _parts(needle: str, document: str, texts: Iterable[str]) -> Iterator[range]:
    """The needle's characters that each text holds. A part counts only in its true surroundings."""
    start = document.find(needle)
    for text in texts:
        found = document.find(text, max(start - len(text), 0), start + len(needle) + len(text))
        if needle in text:
            yield range(len(needle))
        elif start < 0 or found < 0:
            yield range(0)
        else:
            yield range(max(found - start, 0), min(found + len(text) - start, len(needle)))


def _squashed(text: str) -> str:
    """Chunkers trim and rejoin text, so neither case nor white space counts."""
    return "".join(text.casefold().split())
