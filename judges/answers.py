"""Reads an accepted answer into words and values, and finds where a text gives it."""

from __future__ import annotations

from bisect import bisect_left
from functools import cached_property, lru_cache
from typing import NamedTuple

from judges.detection import uses_decimal_comma
from judges.figures import Figure, Value, are_rivals, figures_in, is_given_by
from judges.figures.quantities import Quantity
from judges.languages.vocabulary import ANSWER_MARK, RIVAL_MARK, pattern, tokens_of, vocabulary
from judges.markup import without_markup
from judges.reply import fold
from judges.words import FIGURE_MARK, occurrences

_MAX_WORDS = 8
_MAX_CHARACTERS = 200
_QUOTED = r"\A['«„「]\s?(.+?)\s?['»\"」]\Z"
_UNSPACED = "[\u0e00-\u0eff\u3040-\u9fff]"  # Two of these characters count as a word.

Span = tuple[int, int]


class Accepted(NamedTuple):
    kind: str  # figure, name or words
    words: str  # folded
    values: tuple[Value, ...]
    frame: str  # the words, with `FIGURE_MARK` for each value


def can_judge(answer: str) -> bool:
    """Whether an accepted answer is short enough to be judged by rule. A figure is one word."""
    if len(answer) > _MAX_CHARACTERS or not any(map(str.isalnum, answer)):
        return False
    spaced, n_unspaced = pattern(_UNSPACED).subn(" ", read_accepted(answer).frame)
    words = filter(pattern(rf"[\w{FIGURE_MARK}]").search, spaced.split())
    return len(list(words)) + n_unspaced / 2 <= _MAX_WORDS


@lru_cache(maxsize=4096)
def read_accepted(answer: str, evidence: str = "", language: str | None = None) -> Accepted:
    """The evidence, folded, and the language tell whether 1.200 is over a thousand."""
    words = fold(without_markup(answer)).rstrip(".。")
    words = pattern(_QUOTED).sub(r"\1", words).strip('"').rstrip(".。")
    figures = figures_in(words, decimal_comma=uses_decimal_comma([words, evidence], language))
    figures = [figure for figure in figures if not _is_an_identifier(figure, words)]
    frame = _spliced(words, {figure.start: (figure.end, FIGURE_MARK) for figure in figures})
    if article := pattern("(?:the|an?) (?=...)").match(frame):
        words, frame = words[article.end() :], frame[article.end() :]
    is_a_name = next(filter(str.isalpha, answer), "").isupper()
    if figures and (frame.startswith(FIGURE_MARK) or not is_a_name):
        kind = "figure"
    else:
        kind = "name" if is_a_name else "words"
    return Accepted(kind, words, tuple(figure.value for figure in figures), frame)


@lru_cache(maxsize=4096)
def polarity(answer: str) -> str | None:
    """Which of "yes" and "no" the accepted answer is, in any language, if it is one."""
    tokens = tokens_of(fold(answer).strip(".!。"))
    field, end = vocabulary("yes", "no").at(tokens, 0)
    return field if end == len(tokens) else None


def _is_an_identifier(figure: Figure, words: str) -> bool:
    """Python 3.10 is not Python 3.1, and 007 is not 7."""
    written = words[figure.start : figure.end]
    if pattern(r"0\d\d+").fullmatch(written):
        return True
    return figure.start > 0 and bool(pattern(r"\d+\.0*[1-9]\d*").fullmatch(written))


class FoldedText:
    """A reply or a piece of evidence, after `fold`."""

    def __init__(self, text: str, evidence: str = "", language: str | None = None) -> None:
        self.text, self._evidence, self._language = text, evidence, language

    def mentions(self, answer: Accepted) -> list[Span]:
        as_written = [found.span() for found in occurrences(answer.words, self.text)]
        if not answer.values:
            return as_written
        if answer.frame == FIGURE_MARK:
            if self._is_named_only_as_a_place(answer.values[0]):
                return []
            by_value = self._equal_figures(answer.values[0])
        else:
            by_value = self._in_its_frame(answer)
        inside = {at for each in self.figures for at in range(each.start + 1, each.end)}
        whole = [span for span in as_written if inside.isdisjoint(span)]
        return (whole + by_value) or self._without_its_unit(answer)

    def rivals(self, answer: Accepted) -> list[Figure]:
        """The other figures that could answer the same question."""
        if answer.kind != "figure":
            return []
        wanted = answer.values[0]
        # Beside "12% a year", "1% a month" is no rival, though it would be one of "12%".
        equal = (each.value for each in self.figures if self._gives(wanted, each.value))
        said = next(equal, wanted)
        others = (each for each in self.figures if each.value != said and not each.labelled)
        return [each for each in others if are_rivals(said, each.value)]

    def gives_another_figure(self, answer: Accepted) -> bool:
        """Whether its one figure of the answer's kind is no rounding, rescaling or part of it."""
        others = {each.value for each in self.rivals(answer)}
        if answer.frame != FIGURE_MARK or len(others) != 1:
            return False
        wanted, given = answer.values[0], others.pop()
        if not (isinstance(wanted, Quantity) and isinstance(given, Quantity)):
            return None not in (wanted[0], given[0]) and wanted[0] != given[0]  # another year
        own, its = (pattern(r"\D").sub("", each) for each in (answer.words, self.text))
        if wanted[2:] != given[2:] or given.low != given.high or own.strip("0") in its:
            return False
        one, other = (abs(each.low).scaleb(-each.low.adjusted()) for each in (wanted, given))
        is_a_year = pattern(r"1\d{3}|20\d\d").fullmatch(answer.words)
        return wanted.low == wanted.high and bool(is_a_year or abs(one - other) > one / 20)

    def marked(self, mentions: list[Span], answer: Accepted) -> str:
        """The text with a mark for each mention, and for each other figure of the answer's kind."""
        marks = self._marks_of_figures(answer) if answer.kind == "figure" else {}
        marks.update({start: (end, ANSWER_MARK) for start, end in sorted(mentions)})
        return _spliced(self.text, marks)

    @cached_property
    def figures(self) -> list[Figure]:
        decimal_comma = uses_decimal_comma([self.text, self._evidence], self._language)
        return figures_in(self.text, decimal_comma=decimal_comma)

    def _gives(self, wanted: Value, given: Value) -> bool:
        if is_given_by(wanted, given):
            return True
        # The answer may be typed as "10 days" where its evidence says which days.
        if not isinstance(given, Quantity) or given.unit != "business day":
            return False
        return is_given_by(wanted, given._replace(unit="day")) and given in self._in_the_evidence

    @cached_property
    def _in_the_evidence(self) -> set[Value]:
        return {figure.value for figure in figures_in(self._evidence)}

    def _equal_figures(self, wanted: Value) -> list[Span]:
        return [(each.start, each.end) for each in self.figures if self._gives(wanted, each.value)]

    def _is_named_only_as_a_place(self, wanted: Value) -> bool:
        """The reply "Section 7 gives 30 days" does not answer 7, unless a section is asked for."""
        others = [figure for figure in self.figures if not figure.labelled]
        if not (others and _are_only_places(self.figures, wanted)):
            return False
        return not _are_only_places(figures_in(self._evidence), wanted)

    def _in_its_frame(self, answer: Accepted) -> list[Span]:
        """Where the answer's words stand with equal figures among them, in the same order."""
        equal = [set(self._equal_figures(value)) for value in answer.values]
        spans = sorted(set.union(*equal))
        marks = {start: (end, FIGURE_MARK * (end - start)) for start, end in spans}
        mentions = []
        for found in occurrences(answer.frame, _spliced(self.text, marks)):
            first = bisect_left(spans, (found.start(), 0))
            inside = spans[first : first + len(equal)]
            if sum(span in among for span, among in zip(inside, equal)) == len(equal):
                mentions.append(found.span())
        return mentions

    def _without_its_unit(self, answer: Accepted) -> list[Span]:
        """A reply may leave out the unit or what is counted, if it has no other figure."""
        wanted = answer.values[0]
        if len(self.figures) != 1 or not isinstance(wanted, Quantity):
            return []
        given = self.figures[0]
        if answer.frame[0] != FIGURE_MARK or len(tokens_of(answer.frame)) > 2:
            return []
        is_bare = given.value == Quantity(wanted.low, wanted.high) and not given.labelled
        ends_a_clause = not pattern(r" ?[\w-]").match(self.text, given.end)
        return [(given.start, given.end)] if is_bare and ends_a_clause else []

    def _marks_of_figures(self, answer: Accepted) -> dict[int, tuple[int, str]]:
        """The end and the mark of each figure, by its start."""
        counted = answer.frame.rpartition(FIGURE_MARK)[2]
        rivals, marks = {each.start for each in self.rivals(answer)}, {}
        for value, start, end, labelled in self.figures:
            digits = "".join(filter(str.isdecimal, self.text[start:end])) or "0"
            if start in rivals:
                mark = f"{RIVAL_MARK}{digits} "
                if self.text.startswith(counted, end):  # "600 calls", beside "300 calls"
                    end += len(counted)
            else:
                is_bare = isinstance(value, Quantity) and value.unit is None and not labelled
                mark = f" {digits} " if is_bare else " figure "
            marks[start] = end, mark
        return marks


def _spliced(text: str, marks: dict[int, tuple[int, str]]) -> str:
    """With a mark from each start to its end. Where they overlap, the first stands for all."""
    pieces, done = [], 0
    for start, (end, mark) in sorted(marks.items()):
        if start >= done:
            pieces += [text[done:start], mark]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _are_only_places(figures: list[Figure], wanted: Value) -> bool:
    equal = [figure for figure in figures if is_given_by(wanted, figure.value)]
    return bool(equal) and all(figure.labelled for figure in equal)
