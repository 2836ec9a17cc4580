import json
import re
from pathlib import Path

import pytest

import needlework
from needlework import UserError
from needlework.solvers.baselines import keyword
from tests.helpers import ROOT, TINY, command, write


@pytest.fixture(scope="module")
def lines():
    return needlework.cases("grid", **TINY)


@pytest.fixture
def right(lines):
    return [{"id": line["id"], "reply": line["target"]} for line in lines]


def score(replies, name="mine", **options):
    return needlework.score("grid", replies, name=name, **TINY | {"no_report": True} | options)


def outcomes(report):
    return report.solvers[0].outcomes


def test_an_id_may_be_in_capitals(right):
    assert outcomes(score([each | {"id": each["id"].upper()} for each in right])) == {"correct": 6}


def test_replies_get_the_figures_of_a_run_that_made_them():
    options = {"shape": "absent", "lengths": "1k,2k", "samples": 1, "no_report": True}
    [ran] = needlework.run(
        "grid", lambda prompt: keyword(prompt.document, prompt.question), **options
    ).solvers
    replies = {}
    for line in needlework.cases("grid", shape="absent", lengths="1k,2k", samples=1):
        document = line["input"][0]["content"].partition("End of the document.")[0]
        replies[line["id"]] = keyword(document, line["metadata"]["question"])
    [scored] = needlework.score("grid", replies, name="mine", **options).solvers
    assert 0 < scored.score < 1
    for figure in ("outcomes", "n_independent", "interval", "by_depth", "heatmaps", "breakdowns"):
        assert getattr(scored, figure) == getattr(ran, figure)
    assert len(needlework.load("runs/grid").solvers) == 2


def test_the_command_writes_a_run_folder_with_its_page():
    rows = [f"{line['id']},{line['target']},0.5" for line in needlework.cases()]
    write("replies.csv", "\n".join(["id,reply,cost_usd", *rows]))
    done = command("score", "replies.csv", "--name", "mine", "--out", "run", "--json")
    [solver] = json.loads(done.stdout)["solvers"]
    assert (done.returncode, solver["name"], solver["score"]) == (0, "mine", 1)
    assert solver["cost_usd"] == 0.5 * len(rows)
    assert "mine" in Path("run/report.html").read_text()
    assert needlework.load("run").solvers[0].n_passed == len(rows)


@pytest.mark.parametrize("gap", ["row", None, float("nan")])
def test_a_missing_reply_is_no_miss_and_no_pass(right, gap, caplog):
    report = score(right[1:] + ([] if gap == "row" else [right[0] | {"reply": gap}]))
    assert (report.exit_status, outcomes(report)) == (3, {"correct": 5, "skipped": 1})
    assert f"1 of the 6 cases have no reply, such as {right[0]['id']}" in caplog.text
    assert "so add the missing replies and score them again" in report.verdict


def test_an_empty_cell_is_no_reply_but_empty_text_is_one(right):
    rows = [f"{row['id']},{row['reply']}" for row in right[1:]]
    table = write("replies.csv", "\n".join(["id,reply", f"{right[0]['id']},", *rows]))
    assert outcomes(score(table)) == {"correct": 5, "skipped": 1}
    assert outcomes(score([right[0] | {"reply": ""}, *right[1:]])) == {"correct": 5, "no_answer": 1}


def test_a_repeated_row_counts_once_and_a_second_reply_is_refused(right):
    assert outcomes(score([*right, right[0]])) == {"correct": 6}
    with pytest.raises(UserError, match=r"Reply 7: the case \w+ has another reply at Reply 1"):
        score([*right, right[0] | {"reply": "1234"}])


def test_an_unknown_id_is_refused_and_nothing_is_stored(right):
    with pytest.raises(UserError, match=r"Reply 7: grid has no case 'stray'.* 1 of the 7 rows"):
        score([*right, {"id": "stray", "reply": "1234"}])
    assert not Path("runs").exists()


@pytest.mark.parametrize(("made", "scored"), [(2, None), (None, 2), (2, 3)])
def test_replies_to_another_edition_of_core_are_refused(made, scored):
    lines = needlework.cases(seed=made, tags="retrieval_clean")
    replies = {line["id"]: line["target"] for line in lines}
    options = {"name": "mine", "tags": "retrieval_clean", "no_report": True}
    assert needlework.score("core", replies, seed=made, **options).solvers[0].score == 1
    with pytest.raises(UserError, match="5 of the 5 rows have such an id"):
        needlework.score("core", replies, seed=scored, **options)


def test_replies_to_a_corpus_that_has_changed_are_refused():
    corpus = write("corpus.txt", " ".join(f"Sentence {n} is about boats." for n in range(900)))
    lines = needlework.cases("grid", corpus=corpus, **TINY)
    write(corpus, corpus.read_text().replace("boats", "trains"))
    with pytest.raises(UserError, match="6 of the 6 rows"):
        score({line["id"]: line["target"] for line in lines}, corpus=corpus)


def test_new_replies_under_one_name_are_never_mixed_with_the_old(right, caplog):
    score(right)
    later = [row | {"reply": "12"} for row in right[:2]]
    for report in (score(later), needlework.load("runs/grid")):
        assert [each.outcomes for each in report.solvers] == [{"skipped": 4, "wrong_value": 2}]
    assert "take the place of the earlier ones of mine" in caplog.text
    score(right)
    assert outcomes(needlework.load("runs/grid")) == {"correct": 6}


@pytest.mark.parametrize(
    ("outcome", "endings"),
    [
        ("cut_off", "length max_tokens MAX_TOKENS FinishReason.MAX_TOKENS max_output_tokens"),
        ("cut_off", "model_length model_context_window_exceeded limit incomplete"),
        ("hedged", "refusal content_filter SAFETY guardrail_intervened"),
        ("error", "error tool_use MALFORMED_FUNCTION_CALL"),
        ("no_answer", "stop end_turn COMPLETE whatever"),
    ],
)
def test_any_providers_finish_reason_is_read_as_in_a_run(right, outcome, endings):
    for ending in endings.split():
        ended = right[0] | {"reply": "Let me think about", "finish_reason": ending}
        assert outcomes(score([ended, *right[1:]])) == {"correct": 5, outcome: 1}, ending


@pytest.mark.parametrize(
    ("name", "opening", "row", "encoding"),
    [
        ("a.csv", "My replies\r\n\r\nReply;ID\r\n", '"It is\r\n{reply}; yes";{id} \r\n', "utf-16"),
        ("a.tsv", "id\treply\tinput\n", "{id}\t{reply}\t" + "x" * 200_000 + "\n\n", "utf-8-sig"),
        ("a.jsonl", "\n", '{{"id": "{id}", "reply": {reply}.0, "target": []}}\r\n', "utf-8-sig"),
    ],
    ids=["spreadsheet", "with its inputs", "data frame"],
)
def test_a_file_is_read_as_it_is_really_saved(right, name, opening, row, encoding):
    text = opening + "".join(row.format(**each) for each in right)
    assert outcomes(score(write(name, text.encode(encoding)))) == {"correct": 6}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,answer\na,1\n", "no header with the columns id and reply"),
        ("id,reply\n", "holds no reply"),
        ("id,reply,Reply\na,1,2\n", "two columns named reply"),
        ("id,reply\na,1234, 5678\n", "line 2: it has more cells than the header"),
        ('id,reply\na,1\nb,"1234\nc,5678\n', "line 3: a quotation mark is left open"),
        ("id,reply\n,1234\n", "line 2 has no id"),
        ("id;reply;cost_usd\na;1;0,5\n", "cannot read '0,5' as cost_usd"),
        ('{"id": "a", "reply": "1"}\n{"id": "b", "rep', "line 2: it is no JSON object"),
        ('{"id": "a", "target": "1"}\n', "line 1 has no field reply"),
        ('{"id": "a", "reply": {"text": "1"}}\n', "the reply is not text"),
        ('[{"id": "a", "reply": "1"}', "is not valid JSON"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(content, message):
    with pytest.raises(UserError, match=message):
        score(write("replies.txt", content))


def test_the_script_in_the_guide_gets_the_score_that_the_guide_shows():
    guide = (ROOT / "docs" / "other-harnesses.md").read_text()
    write("cases.jsonl", "".join(json.dumps(line) + "\n" for line in needlework.cases("core")))
    exec(re.search(r"```python\n(.*?)```", guide, re.S)[1], {})
    [solver] = needlework.score("core", "replies.jsonl", name="first", no_report=True).solvers
    assert f"({solver.n_passed}/{solver.n_total})" in guide
    assert f"{solver.outcomes['wrong_key']} wrong_key" in guide
