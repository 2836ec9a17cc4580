"""Reads one date: 29 June 2007, June 29th, 2007-06-29, 29.06.2007, 2007年6月29日."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from judges.figures.numerals import number_at
from judges.figures.quantities import unit_names
from judges.languages import counted, languages
from judges.languages.vocabulary import Vocabulary, pattern, vocabulary


class Date(NamedTuple):
    year: int | None
    month: int
    day: int | None
    either_order: bool = False  # 04/05/2020 does not say which is the month

    def is_given_by(self, other: Date) -> bool:
        """Whether the other says all that this one says. It may say more."""
        if self.year not in (None, other.year):
            return False
        if self.month == other.month and self.day in (None, other.day):
            return True
        swapped = (self.month, self.day) == (other.day, other.month)
        return swapped and self.either_order != other.either_order


@cache
def months() -> Vocabulary[int]:
    return Vocabulary(
        (spelling, month)
        for language in languages().values()
        for month, spellings in enumerate(counted(language.words["months"]), 1)
        for spelling in spellings
    )


def date_at(tokens: Sequence[str], start: int) -> tuple[Date, int] | None:
    """The date that starts at that token, and the token after it."""
    for reader in (_in_digits, _with_month_name, _with_counters):
        found = reader(tokens, start)
        if found:
            date, end = found
            if 1 <= date.month <= 12 and (date.day is None or 1 <= date.day <= 31):
                unit, after_unit = unit_names().at(tokens, end)
                return date, after_unit if unit == "year" else end
    return None


def _in_digits(tokens: Sequence[str], start: int) -> tuple[Date, int] | None:
    end = start + (1 if "." in tokens[start] else 5)
    text = "".join(tokens[start:end])
    if written := pattern(r"(\d{4})([./-])(\d\d?)\2(\d\d?)").fullmatch(text):
        return Date(int(written[1]), int(written[3]), int(written[4])), end
    if written := pattern(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|(?<=/)\d\d)").fullmatch(text):
        day, month, year = int(written[1]), int(written[3]), int(written[4])
        if year < 100:
            year += 2000 if year < 69 else 1900  # as POSIX reads it
        if month > 12:
            day, month = month, day
        return Date(year, month, day, either_order=written[2] != "." and day <= 12), end
    return None


def _with_month_name(tokens: Sequence[str], start: int) -> tuple[Date, int] | None:
    day, after_day = _day(tokens, start)
    month, end = months().at(tokens, _after_links(tokens, after_day) if day else start)
    if month is None:
        return None
    may_be_a_verb = tokens[end - 1] in vocabulary("ambiguous").words
    if day is None:
        day, after_day = _day(tokens, _after_links(tokens, end))
        end = after_day if day else end
    before_year = _after_links(tokens, end)
    if before_year < len(tokens) and pattern(r"\d{4}").fullmatch(tokens[before_year]):
        return Date(int(tokens[before_year]), month, day), before_year + 1
    if may_be_a_verb and end != after_day and "".join(tokens[end : end + 1]) in ("be", "not"):
        return None
    return (Date(None, month, day), end) if day else None


def _day(tokens: Sequence[str], start: int) -> tuple[int | None, int]:
    number = number_at(tokens, start)
    if number is None or number.value not in range(1, 32) or tokens[start] in ("a", "an"):
        return None, start
    unit, end = unit_names().at(tokens, number.end)
    return int(number.value), end if unit == "nth" else number.end


def _after_links(tokens: Sequence[str], start: int) -> int:
    if start < len(tokens) and tokens[start] in ".,-":
        start += 1
    return vocabulary("date_links").skip(tokens, start)


def _with_counters(tokens: Sequence[str], start: int) -> tuple[Date, int] | None:
    year, end = _counted(tokens, start, ("year",))
    month, end = _counted(tokens, end, ("month of the year",))
    if month is None:
        return None
    day, end = _counted(tokens, end, ("day", "day of the month"))
    return Date(year, month, day), end


def _counted(tokens: Sequence[str], start: int, among: tuple[str, ...]) -> tuple[int | None, int]:
    if number := number_at(tokens, start):
        unit, end = unit_names().at(tokens, number.end)
        if unit in among:
            return int(number.value), end
    return None, start
