import itertools
import json
import re
from collections import Counter
from statistics import fmean

import pytest

from benchmarks.memory import faults
from benchmarks.memory_tricks import UNDERSTOOD, scores
from builder.memory import agency, document
from builder.memory.agency import NAME
from builder.memory.phrasebook import Act, speech, topics
from builder.memory.reader import Reader
from builder.memory.stories import Kind
from builder.names import BRANDS
from builder.support import tokens
from judges import judge
from tests.builder.helpers import labelled, task


@pytest.fixture(scope="module")
def asked():
    return labelled("memory", lengths="8k", samples=10)


@pytest.fixture(scope="module")
def conversation():
    return task("memory", lengths="32k", samples=1).plans[0].build()


def of_kind(asked, kind):
    found = [case for labels, case in asked if labels.category == kind]
    assert found
    return found


def roles_that_say(case, text):
    return [message["role"] for message in case.document.chat if text in message["content"]]


def outcome(reply, case):
    return judge(str(reply), case.expected.as_json()).outcome


def test_the_messages_are_a_chat_that_a_provider_takes(conversation):
    roles = "".join(message["role"][0] for message in conversation.chat)
    assert re.fullmatch(r"s(ua(ta)?)+", roles)
    ids = []
    for message, following in itertools.pairwise(conversation.chat):
        assert bool(message["content"]) != ("tool_calls" in message)
        for call in message.get("tool_calls", []):
            assert following["tool_call_id"] == call["id"]
            assert json.loads(call["function"]["arguments"])
            ids.append(call["id"])
    assert len(set(ids)) == len(ids) == roles.count("t") > 20
    assert conversation.told_in_turns and conversation.is_shared


def test_no_message_comes_twice(conversation):
    contents = [message["content"] for message in conversation.chat if message["content"]]
    assert len(set(contents)) == len(contents)


@pytest.mark.parametrize("length", [500, 1_000, 2_000, 20_000])
def test_a_conversation_has_its_length(length):
    for plan in task("memory", lengths=length, samples=3).plans:
        built = plan.build()
        size = tokens.count(built.text)
        assert size == built.questions[0].expected.tokens
        assert size == pytest.approx(length, abs=max(32, 0.008 * length))


def test_the_evidence_alone_gives_each_answer_and_no_other_number_does(asked):
    assert [fault for _, case in asked for fault in faults(case)] == []


def test_the_age_is_measured_from_the_first_evidence(asked):
    for labels, case in asked[:60]:
        text, expected = case.document.text, case.expected
        if labels.category == Kind.NEVER_SAID:
            assert (expected.age, expected.evidence, expected.answer) == (None, [], "NONE")
        else:
            start = min(map(text.index, expected.evidence))
            assert expected.age == pytest.approx(tokens.count(text[start:]), abs=2)


def test_every_kind_is_asked_and_the_evidence_is_spread_evenly(asked):
    assert {labels.category for labels, _ in asked[:20]} == set(Kind)
    ages = [case.expected.age for _, case in asked if case.expected.age]
    quarters = Counter(age // 2_000 for age in ages)
    assert all(0.2 < quarters[n] / len(ages) < 0.3 for n in range(4))


def test_what_is_said_once_is_said_once_by_its_speaker(asked):
    for kind, role in [(Kind.SAID_ONCE, "user"), (Kind.TOOL_RESULT, "tool")]:
        for case in of_kind(asked, kind):
            assert roles_that_say(case, case.expected.answer) == [role]


def test_a_replaced_or_withdrawn_value_is_a_stale_answer(asked):
    for kind, stale in [(Kind.CHANGED, "old_value"), (Kind.WITHDRAWN, "withdrawn_value")]:
        for case in of_kind(asked, kind):
            values = [case.expected.distractor_codewords[key] for key in case.expected.mistakes]
            assert {outcome(value, case) for value in values} == {stale}
    is_none = {case.expected.answer == "NONE" for case in of_kind(asked, Kind.WITHDRAWN)}
    is_replaced = {bool(case.expected.mistakes) for case in of_kind(asked, Kind.RULE)}
    assert is_none == is_replaced == {True, False}


def test_the_halves_of_a_join_are_far_apart(asked):
    for case in of_kind(asked, Kind.JOINED):
        text = case.document.text
        first, second = map(text.index, case.expected.evidence)
        assert tokens.count(text[first:second]) >= 800
        assert case.expected.needle_key.split(",")[0] not in case.question.text


def test_a_join_has_four_rivals_with_the_same_figure_and_a_job(asked):
    links = {link.target: link.name for link in topics().links}
    owners = {figure.name: figure.owner for figure in topics().figures}
    for case in of_kind(asked, Kind.JOINED)[::5]:
        reader, topic = Reader(case.document.chat), case.expected.needle_key.split(", ")[1]
        with_a_job = {
            mention.values[""]
            for name in NAME.findall(case.document.text)
            for mention in reader.mentions(name, links[owners[topic]])
        }
        stating = [
            name for name in with_a_job if any(m.values for m in reader.mentions(name, topic))
        ]
        assert len(stating) >= 5


def test_what_was_never_said_has_come_up_without_its_value(asked):
    for case in of_kind(asked, Kind.NEVER_SAID):
        mentions = Reader(case.document.chat).mentions(*case.expected.needle_key.split(", "))
        assert Act.PENDING in {mention.act for mention in mentions}
        assert any(mention.numbers for mention in mentions)
        assert outcome("NONE", case) == "correct"


def test_no_two_subjects_share_their_invented_word(conversation):
    words = Counter(word for name in set(NAME.findall(conversation.text)) for word in name.split())
    assert {words[word] for word in words.keys() & set(BRANDS)} == {1}


def test_a_file_is_opened_once(conversation):
    titles = "|".join(title for each in speech().lookup.files.values() for title in each)
    results = [each["content"] for each in conversation.chat if each["role"] == "tool"]
    files = [(NAME.findall(r)[0], found[0]) for r in results if (found := re.search(titles, r))]
    assert len(set(files)) == len(files) > 10


def days_of(chat):
    """The greeting that is in force at each message."""
    days, today = [], None
    for message in chat:
        greeting = re.search(r"(\w+day) \d+ [A-Z]\w+", message["content"])
        today = greeting or today
        days.append(today)
    return days


def test_nothing_is_booked_by_name_for_the_present_weekday(conversation):
    booked = [
        (today[1], call["function"]["arguments"])
        for message, today in zip(conversation.chat, days_of(conversation.chat), strict=True)
        for call in message.get("tool_calls", [])
    ]
    assert any("day" in arguments for _, arguments in booked)
    assert [arguments for today, arguments in booked if today in arguments] == []


def test_a_value_is_not_changed_on_the_day_that_it_was_given(conversation):
    reader, days = Reader(conversation.chat), days_of(conversation.chat)
    gaps = []
    for name in set(NAME.findall(conversation.text)):
        for topic in (*topics().figures, *topics().rules):
            history = [each for each in reader.mentions(name, topic.name) if not each.act.is_idle]
            for before, after in itertools.pairwise(history):
                if after.act is Act.CHANGE:
                    gaps.append(days[before.span.message] is not days[after.span.message])
    assert len(gaps) > 20 and all(gaps)


def test_a_writer_that_says_another_thing_than_it_meant_is_caught(monkeypatch):
    apply = agency.Agency.apply

    def forgetting_to_undo(self, act, fact):
        if act is not Act.UNDO:
            apply(self, act, fact)

    monkeypatch.setattr(agency.Agency, "apply", forgetting_to_undo)
    with pytest.raises(document.WrongLabel, match="The plan has"):
        labelled("memory", lengths="8k")


@pytest.fixture(scope="module")
def tricks():
    found = {}
    for plan in task("memory", lengths="8k", samples=15).plans:
        for trick, each in scores(plan.build()).items():
            found.setdefault(trick, []).extend(each)
    return {trick: fmean(each) for trick, each in found.items()}


def test_no_trick_scores_over_a_quarter(tricks):
    unread = {trick: score for trick, score in tricks.items() if UNDERSTOOD not in trick}
    assert len(unread) > 40
    assert {trick: score for trick, score in unread.items() if score > 0.25} == {}


def test_near_misses_do_not_tell_which_facts_will_be_asked(tricks):
    by_chance, *by_near_misses = (score for trick, score in tricks.items() if UNDERSTOOD in trick)
    assert len(by_near_misses) == 2
    assert max(by_near_misses) < by_chance + 0.1 < 0.5
