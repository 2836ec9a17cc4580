"""A conversation's plan and its document, whose every answer is derived again from its messages."""

from collections.abc import Sequence
from functools import partial
from random import Random

from msgspec import structs

from builder.case import Document, Expected, Labels, Plan, PlannedCase, Question
from builder.memory.phrasebook import Rule, all_spellings, speech
from builder.memory.reader import Finding, Reader
from builder.memory.stories import Ask, Story, n_questions, spread_asks, stories_for
from builder.memory.transcript import HOW_TO_REPLY, line_of
from builder.memory.writer import Writer
from builder.plot import Plot, tolerance
from builder.support import tokens
from builder.support.errors import UserError
from builder.support.hashes import opaque_name

SHAPE_LABEL = "memory"
_ATTEMPTS = 100


def conversation_plan(
    group_name: str, origin: str, length: int, per_document: int, sample: int
) -> Plan:
    n = n_questions(length, per_document)
    seed = f"{group_name}/{length}/{n} questions/{sample}"
    asks = spread_asks(seed, sample, n, length)
    draw, cases = opaque_name(seed), []
    for number, ask in enumerate(asks):
        labels = Labels(
            category=ask.kind.value,
            shape=SHAPE_LABEL,
            target_tokens=length,
            draw=draw,
            per_document=len(asks),
            told_in_turns=True,
        )
        case_id = opaque_name(seed, number)
        cases.append(PlannedCase(case_id, labels, draw, origin, sample, (labels.category,)))
    build = partial(build_document, seed, length, asks, [case.id for case in cases])
    return Plan(tuple(cases), (group_name, length), build)


class WrongLabel(Exception):
    """The messages do not say what was planned. It is a fault in the writer or the wordings."""


def build_document(seed: str, length: int, asks: Sequence[Ask], ids: Sequence[str]) -> Document:
    writer, stories = _written(seed, length, asks)
    reader, rng = Reader(writer.chat), Random(f"{seed}/questions")
    questions = []
    for case_id, story in zip(ids, stories, strict=True):
        question, planned = _question(story, rng)
        found = reader.answer(question)
        if (found.answer, found.kind) != (planned, story.kind):
            raise WrongLabel(
                f"{question} The plan has {planned} ({story.kind}), "
                f"and the messages have {found.answer} ({found.kind})."
            )
        text = question + HOW_TO_REPLY
        questions.append(Question(case_id, text, _expected(text, found, writer)))
    transcript = "".join(map(line_of, writer.chat))
    chat = tuple(writer.chat)
    return Document(transcript, tuple(questions), chat, is_shared=True, told_in_turns=True)


def _written(seed: str, length: int, asks: Sequence[Ask]) -> tuple[Writer, list[Story]]:
    """Only a short conversation can come out wrong, and that is quickly written again."""
    for attempt in range(_ATTEMPTS):
        rng = Random(f"{seed}/{attempt}")
        writer, stories = Writer(length, rng), stories_for(asks, rng)
        writer.write(stories)
        asked = stories[: len(asks)]
        fits = abs(writer.size - length) <= tolerance(length)
        if fits and not any(story.is_cramped(length) for story in asked):
            return writer, asked
    raise UserError(
        f"The facts of {len(asks)} questions do not fit in {length:,} tokens. "
        "Ask for greater --lengths, or for a smaller --per-document."
    )


def _question(story: Story, rng: Random) -> tuple[str, str | None]:
    """With the answer that the writer meant it to have."""
    fact = story.fact
    assert fact
    wording, subject = rng.choice(all_spellings(fact.topic.asks)), fact.subject.in_a_sentence
    if isinstance(fact.topic, Rule):
        side, code = rng.choice(list(zip(fact.sides, fact.value, strict=True)))
        frame = rng.choice(all_spellings(speech().rule_question))
        return frame.format(s=subject, example=wording, case=rng.choice(side.cases)), str(code)
    if story.link:
        way = rng.choice(all_spellings(story.link.topic.asks))
        subject = way.format(s=story.link.subject.in_a_sentence)
    return wording.format(s=subject), str(fact.value[0]) if fact.value else None


def _expected(question: str, found: Finding, writer: Writer) -> Expected:
    stale = dict.fromkeys(found.replaced, "old_value")
    stale |= dict.fromkeys(found.withdrawn, "withdrawn_value")
    decoys: dict[str, str] = {}
    mistakes = {}
    for number, topic in found.rivals.items():
        if number != found.answer:
            label = f"{found.subject}, {topic}, mention {len(decoys) + 1}"
            decoys[label] = number
            if number in stale:
                mistakes[label] = stale[number]
    plot = Plot(
        [],
        question,
        [found.answer or "NONE"],
        "leading_numeric" if found.answer else "none",
        key=f"{found.subject}, {found.topic}",
        decoys=decoys,
        evidence=[writer.chat[n]["content"][start:end] for n, start, end in found.evidence],
        mistakes=mistakes,
        may_be_absent=True,
    )
    expected = structs.replace(plot.expected(), tokens=writer.size)
    if not found.evidence:
        return expected
    n, start, _ = found.evidence[0]
    message = writer.chat[n]
    lead_in = f"{message['role']}: {message['content'][:start]}".rstrip()
    before = writer.starts[n] + tokens.count(lead_in)
    depth = round(100 * before / writer.size, 1)
    return structs.replace(expected, age=writer.size - before, depth=depth)
