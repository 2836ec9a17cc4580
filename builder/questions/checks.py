"""Finds the rows that cannot be asked or judged, before anything is spent."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal

from builder.questions.passages import MISSING, Passage, PassageFinder, Unusable, gives_an_answer
from builder.questions.quotations import key_words, letters, sentences_of
from builder.questions.rows import IN_MEMORY, Row, RowProblem
from builder.sections import Section, Sections
from builder.support import tokens
from builder.support.errors import SeveralErrors, log
from judges import can_judge, judge
from judges.answers import polarity

_MOST_LINES_LISTED = 20
_COMMON = 0.1  # the share of sections over which a word says nothing of the subject
_DAY_OR_MONTH_FIRST = re.compile(r"\b(0?[1-9]|1[0-2])/(0?[1-9]|1[0-2])/\d{2,4}\b")
_FIGURE = re.compile(r"-?[0-9]+(?:[.,][0-9]+)*")
_DAY_ZERO = datetime.date(1899, 12, 30)  # from which a spreadsheet counts


def check_rows(
    rows: Sequence[Row],
    file: str,
    sections: Sections | None,
    room: int | None,
    *,
    needs_answers: bool = True,
) -> tuple[dict[Row, Passage], list[RowProblem]]:
    """The passage of each row that can be used. `room` is the most tokens that one may move with.

    Raises `UserError` if none can.
    """
    finder = PassageFinder(sections.corpus, rows) if sections else None
    first_lines: dict[str, int] = {}
    usable, problems = {}, []
    for row in rows:
        try:
            _check_as_typed(row, needs_answers)
            if (first := first_lines.setdefault(row.identity, row.line)) != row.line:
                raise Unusable("a repeat", f"it repeats line {first}. Take one out.")
            passage = finder.find(row) if finder else _evidence_of(row, is_planted=room is not None)
            _check_against(passage, row)
            if room is not None:
                _check_size(passage, sections, room)
            usable[row] = passage
        except Unusable as fault:
            problems.append(RowProblem(row.line, row.question, *fault.args))
    if not usable:
        raise SeveralErrors(f"No row of {file} can be used:\n{_by_cause(problems, file)}")
    if problems:
        opening = f"Left out {len(problems):,} of the {len(rows):,} rows of {file}:"
        log.warning(f"{opening}\n{_by_cause(problems, file)}")
    unsupported = [row for row in usable if _lacks_the_answer(usable[row], row)]
    detail = "the passage has no answer. Check for a typo."
    problems += _doubts(unsupported, file, "an answer that its passage lacks", detail)
    telling = [r for r in usable if not r.is_yes_or_no and gives_an_answer(r.question)(r.answers)]
    detail = "the question holds an answer, so a reply that repeats it can pass. Reword it."
    problems += _doubts(telling, file, "a question that holds its answer", detail)
    if sections and room is not None:
        _warn_of_answers_elsewhere(usable, file, sections, room)
    return usable, problems


def _by_cause(problems: Sequence[RowProblem], file: str) -> str:
    lines = []
    for cause, count in Counter(each.cause for each in problems).most_common():
        first = next(each for each in problems if each.cause == cause)
        place = f"{_noun(file)} {first.line}"
        lines.append(f"  {count:,} with {cause}, {'first ' * (count > 1)}{place}: {first.detail}")
    return "\n".join(lines)


def _check_as_typed(row: Row, needs_answers: bool) -> None:
    if row.fault:
        raise Unusable("a broken cell", row.fault)
    if not row.question:
        raise Unusable("no question", "the question is empty. Fill it in, or take the row out.")
    if needs_answers and not row.answers:
        advice = "Fill it in; or, to test retrieval alone, run the task rag with no -m."
        raise Unusable("no answer", f"the answer is empty. {advice}")
    for answer in row.answers:
        if not any(map(str.isalnum, answer)):
            detail = f"the answer {answer[:40]!r} has no letter or digit. Spell it out."
            raise Unusable("no answer", detail)


def _evidence_of(row: Row, *, is_planted: bool) -> Passage:
    """With no corpus. Where the files are in a service, a source is enough."""
    if not row.evidence and (is_planted or not row.source):
        what = "the sentence to plant" if is_planted else "it or the source"
        raise Unusable(MISSING, f"the evidence is missing. Give {what}, or add --corpus.")
    return Passage(" ".join(row.quotations))


def _check_against(passage: Passage, row: Row) -> None:
    # A spreadsheet rewrites a date in its own way, and a judge would accept both readings.
    for date in _DAY_OR_MONTH_FIRST.finditer(" ".join(row.answers)):
        if int(date[1]) != int(date[2]) and date[0] not in passage.text:
            detail = "may have the day or the month first. Write the month as a word."
            raise Unusable("an ambiguous date", f"the date {date[0]} {detail}")
    if _lacks_the_answer(passage, row) and (contradiction := _contradiction(passage, row)):
        raise Unusable("an answer that its passage contradicts", contradiction)


def _lacks_the_answer(passage: Passage, row: Row) -> bool:
    """A yes, a no or a whole sentence is not expected to stand there."""
    is_quoted = any(can_judge(each) and not polarity(each) for each in row.answers)
    return is_quoted and bool(passage.text) and not gives_an_answer(passage.text)(row.answers)


def _contradiction(passage: Passage, row: Row) -> str | None:
    """An answer that the passage lacks may be worked out from it, but not in these cases."""
    answer, meant = row.answers[0], []
    if re.fullmatch(r"-?[0-9]{1,9}(?:[.,][0-9]{1,20})?", answer):
        meant.append(f"{(Decimal(answer.replace(',', '.')) * 100).normalize():f}%")
    if re.fullmatch(r"[0-9]{4,5}", answer):
        meant.append(str(_DAY_ZERO + datetime.timedelta(int(answer))))
    for each in meant:
        if gives_an_answer(passage.text)([each]):
            return f"{answer} is how a spreadsheet stores the passage's {each}. Write that."
    if len(figures := _FIGURE.findall(passage.text)) == 1 and _FIGURE.search(answer):
        verdict = judge(passage.text, {"matchers": [{"kind": "phrase", "accepted": row.answers}]})
        if verdict.certain and verdict.outcome == "wrong_value":
            return f"the answer is {answer}, and the passage says {figures[0]}. Correct it."
    return None


def _check_size(passage: Passage, sections: Sections | None, room: int) -> None:
    cause = "a passage that is too long"
    what, moved, advice = "passage", passage.text, "Quote less, or raise --lengths."
    if sections:
        section = passage.section(sections, room)
        if len(sections.corpus.files) == len(sections.of(passage.file, room)) == 1:
            raise Unusable(cause, "its section is the whole corpus. Add documents.")
        what, moved = "section", section.shown
        advice = "No function is cut, so raise --lengths." if section.is_code else advice
    if (size := tokens.count(moved)) > room:
        detail = f"its {what} has {size:,} tokens, and the shortest document has room for {room:,}."
        raise Unusable(cause, f"{detail} {advice}")


def _doubts(rows: Sequence[Row], file: str, cause: str, detail: str) -> list[RowProblem]:
    """Warns of rows that are asked all the same."""
    if rows:
        log.warning(f"{lines_of(file, rows)}: {detail}")
    return [RowProblem(row.line, row.question, cause, detail, asked=True) for row in rows]


def _warn_of_answers_elsewhere(
    passages: Mapping[Row, Passage], file: str, sections: Sections, length: int
) -> None:
    """Only of a sentence on the same subject, since nobody takes any other for the answer."""
    rows = [row for row in passages if not (row.vary or row.is_yes_or_no)]
    subjects = {row: [key_words(row.question), key_words(passages[row].text)] for row in rows}
    wanted = frozenset[str]().union(*(words for both in subjects.values() for words in both))
    having: dict[str, list[Section]] = defaultdict(list)
    n_sections = 0
    for path in sections.corpus.files if rows else ():
        for section in sections.of(path, length):
            n_sections += 1
            for word in key_words(section.text) & wanted:
                having[word].append(section)
    common = {word for word in having if len(having[word]) > max(_COMMON * n_sections, 5)}

    def is_elsewhere(row: Row, words: frozenset[str]) -> bool:
        passage, enough = passages[row], max(len(words) / 2, 2)
        own = passage.section(sections, length)
        evidence = letters(row.evidence or passage.text)  # A copy of it is kept out of documents.
        return any(
            len(words & key_words(sentence)) >= enough and gives_an_answer(sentence)(row.answers)
            for other, n in Counter(each for word in words for each in having[word]).items()
            if n >= enough and not own.overlaps(other) and evidence not in letters(other.text)
            for sentence in sentences_of(other.text)
        )

    if seen := [r for r in rows if any(is_elsewhere(r, words - common) for words in subjects[r])]:
        log.warning(
            f"{lines_of(file, seen)}: the answer also stands outside its passage, in another "
            "section on the same subject, so a model can be right without finding the passage."
        )


def lines_of(file: str, rows: Sequence[Row]) -> str:
    numbers = sorted(row.line for row in rows)
    listed = ", ".join(map(str, numbers[:_MOST_LINES_LISTED]))
    if len(numbers) > _MOST_LINES_LISTED:
        listed += f" and {len(numbers) - _MOST_LINES_LISTED:,} more"
    return f"{file}, {_noun(file)}{'s' * (len(numbers) > 1)} {listed}"


def _noun(file: str) -> str:
    return "row" if file.lower().endswith((".json", ".xlsx", ".xlsm", IN_MEMORY)) else "line"
