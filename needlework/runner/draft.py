"""The policy of `needlework draft`: a model writes a question on a section, and is tested on it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from builder.case import Expected, Plan
from builder.plot import IN_ITS_OWN_WORDS
from builder.questions.fresh_values import may_vary
from builder.questions.quotations import letters
from builder.sections import Section
from builder.support.errors import log
from judges.reply import judged_text
from needlework.records import Reply
from needlework.runner.policy import Policy
from needlework.runner.work import Pending, one_question, own_workload
from needlework.solvers.base import Solver
from needlework.store.folder import RunFolder
from needlework.verdicts import verdict_on
from needlework.wording import clipped

_REQUEST = """The document is one section of a larger collection. Write one test question that \
this section answers, and that someone who uses the collection might really ask.

- The question must make sense alone, among thousands of other sections. Name its subject, so that \
it has only one answer, and say in what unit or form that is wanted. Never mention "the document", \
"the section" or "the text".
- Write it in the section's language. Avoid the words of the sentence that answers it, so that a \
search for the question's words does not lead there. Keep the subject's name, and set no riddle.
- Ask for something particular, which nobody could know or guess without the section. Prefer a \
number, an amount or a name. Ask no yes-or-no question.
- The answer is at most six words, copied from the evidence.
- The evidence is the sentence or the lines that state the answer, copied letter for letter.

Reply with one JSON object that has the keys "question", "answer" and "evidence". If the answer is \
a figure that follows from other text of the section, or other text from it, as with a total and \
its parts, add "tied": true. If the section holds nothing worth asking, reply with {}."""
_READ = "If the question is vague, or the document allows more than one answer, answer UNCLEAR."
# One guess would let through many questions that the next model guesses.
_GUESS = (
    'If you do not know, guess. End your reply with a line that starts with "ANSWER:" and has your '
    "three likeliest answers, with semicolons between them."
)
_COMPARE = """A quiz asked: {draft.question}
The right answer is: {draft.answer}
A player guessed: {guesses}

Is any of the guesses the right answer, in whatever words, unit or rounding? End your reply with \
the line "ANSWER: yes" or the line "ANSWER: no"."""
_KNOWN = "were answered with no document"
_SHORTEST_SECTION = 80  # characters; less is a title or a link
_LONGEST_ANSWER = 12  # words
_MOST_SECTIONS_FOR_EACH = 4  # missing question, in one round
_ALIKE = 0.8  # the share of their words that two questions have in common if one repeats the other


@dataclass(frozen=True)
class DraftedQuestion:
    """A row of the file."""

    question: str
    answer: str
    evidence: str
    source: str
    vary: str


class _Dropped(Exception):
    """Its words follow a number, as in "3 repeated an earlier question"."""


class Draft(Policy):
    """Each round takes as many more sections as are likely to give the missing questions."""

    assumption = "Each draft that is dropped adds to this:"

    def __init__(
        self, folder: RunFolder, solver: Solver, sections: Sequence[Section], count: int
    ) -> None:
        self._solver, self._count = solver, count
        self._work = own_workload(folder, solver)
        self.work = {solver: self._work}
        self._sections = _evenly([s for s in sections if len(s.text.strip()) >= _SHORTEST_SECTION])
        self._files: defaultdict[str, list[str]] = defaultdict(list)
        for section in sections:
            self._files[section.path].append(section.text)
        self.kept: list[DraftedQuestion] = []
        self.dropped: Counter[str] = Counter()
        self.n_read = 0
        self.failure: Reply | None = None  # of a request that is still to be answered
        self.is_finished = False
        self._rounds = self._all_rounds()
        self._first = self._next_pending()

    def expected(self) -> Mapping[Solver, Sequence[Pending]]:
        with_no_document = [Pending(one_question(_GUESS), [0])] * 2 * len(self._first)
        return {self._solver: [*self._first, *self._first, *with_no_document]}

    def next(self, busy: Collection[Solver]) -> Mapping[Solver, Sequence[Pending]]:
        pending, self._first = [] if busy else self._first or self._next_pending(), []
        return {self._solver: pending} if pending else {}

    def _next_pending(self) -> list[Pending]:
        return next(filter(None, map(self._work.pending, self._rounds)), [])

    def _all_rounds(self) -> Iterator[list[Plan]]:
        """It is resumed once the requests that it gave have had their turn."""
        while batch := self._sections[self.n_read :][: self._round_size()]:
            requests = [one_question(_REQUEST, section.shown) for section in batch]
            yield requests
            if not (replies := self._replies(requests)):
                return
            checks = {d: _checks(d, section) for d, section in self._drafts(batch, replies).items()}
            yield [plan for plans in checks.values() for plan in plans]
            comparisons = {}
            for draft, plans in checks.items():
                if (replies := self._replies(plans)) and self._passes(draft, *replies):
                    comparisons[draft] = self._comparison(draft, replies[1])
            yield [plan for plans in comparisons.values() for plan in plans]
            for draft, plans in comparisons.items():
                if (replies := self._replies(plans)) is None:
                    continue
                if any(self._outcome(each, "yes", draft) == "correct" for each in replies):
                    self.dropped[_KNOWN] += 1
                elif len(self.kept) < self._count:
                    self.kept.append(draft)
            if self.failure:
                return
            self.n_read += len(batch)
            log.info(f"Kept {len(self.kept):,} of {self._count:,}, from {self.n_read:,} sections.")
        self.is_finished = True

    def _round_size(self) -> int:
        sections_for_each = min((self.n_read + 2) / (len(self.kept) + 2), _MOST_SECTIONS_FOR_EACH)
        return round((self._count - len(self.kept)) * sections_for_each)

    def _replies(self, plans: Sequence[Plan]) -> list[Reply] | None:
        replies = []
        for plan in plans:
            reply = self._work.look_up(plan.cases[0]) or Reply(failure="skipped")
            if reply.failure not in (None, "too_long"):
                self.failure = self.failure if self.failure and self.failure.reason else reply
                return None
            replies.append(reply)
        return replies

    def _drafts(
        self, sections: Sequence[Section], replies: Sequence[Reply]
    ) -> dict[DraftedQuestion, Section]:
        drafts: dict[DraftedQuestion, Section] = {}
        for section, reply in zip(sections, replies, strict=True):
            try:
                draft = _read(reply, section, [*self.kept, *drafts])
                file = letters("".join(self._files[section.path]))
                if file.count(letters(draft.evidence)) > 1:
                    raise _Dropped("had evidence that stands more than once in their file")
                drafts[draft] = section
            except _Dropped as cause:
                self.dropped[str(cause)] += 1
        return drafts

    def _passes(self, draft: DraftedQuestion, reading: Reply, guessing: Reply) -> bool:
        if self._outcome(reading, draft.answer, draft) != "correct":
            self.dropped["were not answered from their own section"] += 1
        elif self._outcome(guessing, draft.answer, draft, may_hedge=True) == "correct":
            self.dropped[_KNOWN] += 1
        else:
            return True
        return False

    def _comparison(self, draft: DraftedQuestion, guessing: Reply) -> list[Plan]:
        """The rules miss a right guess in other words, and just those drafts would be left."""
        if self._outcome(guessing, draft.answer, draft) in ("declined", "no_answer"):
            return []
        guesses = clipped(judged_text(guessing.text, answer_line=True), 1_000)
        return [one_question(_COMPARE.format(draft=draft, guesses=guesses))]

    def _outcome(
        self, reply: Reply, answer: str, draft: DraftedQuestion, *, may_hedge: bool = False
    ) -> str:
        matchers: list[dict[str, object]] = [{"kind": "phrase", "accepted": [answer]}]
        matchers += [] if may_hedge else [{"kind": "no_hedge"}]
        expected = Expected(matchers, answer, evidence=[draft.evidence], answer_line=True)
        return verdict_on(reply, expected, self._solver.info, draft.question).outcome


def _checks(draft: DraftedQuestion, section: Section) -> list[Plan]:
    """The question on its section, and with no document."""
    reading = one_question(f"{draft.question}\n\n{_READ} {IN_ITS_OWN_WORDS}", section.shown)
    return [reading, one_question(f"{draft.question}\n\n{_GUESS}")]


def _evenly(sections: Sequence[Section]) -> list[Section]:
    """In an order of which every beginning is spread over the whole: by their bits, reversed."""
    width = max(len(sections) - 1, 1).bit_length()
    shares = (int(f"{n:0{width}b}"[::-1], 2) / 2**width for n in range(2**width))
    return [sections[n] for n in dict.fromkeys(int(s * len(sections)) for s in shares if sections)]


def _read(reply: Reply, section: Section, earlier: Sequence[DraftedQuestion]) -> DraftedQuestion:
    fields = _last_object(reply.text.rpartition("</think>")[2])
    if fields == {}:
        raise _Dropped("held nothing worth asking")
    values = [(fields or {}).get(name) for name in ("question", "answer", "evidence")]
    if not fields or not all(isinstance(value, str) and value.strip() for value in values):
        raise _Dropped("got a reply that was not the JSON asked for")
    question, answer, quoted = (" ".join(str(value).split()) for value in values)
    if len(answer.split()) > _LONGEST_ANSWER:
        raise _Dropped("had no short answer")
    # Line breaks may differ, since a model does not copy those of wrapped text.
    found = re.search(r"\s+".join(map(re.escape, quoted.split())), section.text)
    if not found:
        raise _Dropped("had evidence that is not in their section")
    varies = may_vary(answer, section.text) and fields.get("tied") not in (True, "true")
    draft = DraftedQuestion(question, answer, found[0], section.path, "yes" if varies else "no")
    if any(_repeats(draft, each) for each in earlier):
        raise _Dropped("repeated an earlier question")
    return draft


def _last_object(text: str) -> dict[str, object] | None:
    """Models put words or a code fence around it. A number stays as it is written."""
    decoder, found, end = json.JSONDecoder(parse_int=str, parse_float=str, strict=False), None, 0
    for opening in re.finditer(r'\{\s*["}]', text[-20_000:]):
        if opening.start() >= end:
            try:
                fields, end = decoder.raw_decode(opening.string, opening.start())
            except (ValueError, RecursionError):
                continue
            found = fields or found or {}
    return found


def _repeats(draft: DraftedQuestion, other: DraftedQuestion) -> bool:
    words, others = (set(re.findall(r"\w+", each.question.casefold())) for each in (draft, other))
    if words == others:
        return True
    is_alike = len(words & others) >= _ALIKE * len(words | others)
    same_evidence = draft.evidence.split() == other.evidence.split()
    return draft.answer.casefold() == other.answer.casefold() and (is_alike or same_evidence)
