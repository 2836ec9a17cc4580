"""Reports in the form that trap 0.0.14 writes. `tests/test_trap.py` has the real ones."""

import json

import pytest

import needlework
from tests.helpers import write


def report(folder, *uses, cell="4000@50", **fields):
    cost = {"by_model": uses, "cost_usd": sum(use["cost_usd"] for use in uses)} if uses else None
    metrics = {"score": 1, "expected": "1234", "cell": cell}
    case = {"case_id": "a", "exit_code": 0, "duration": 1, "metrics": metrics, "cost": cost}
    return write(f"{folder}/report.json", json.dumps({"cases_results": [case], **fields}))


def use(model, tokens=4_000, provider="anthropic"):
    return {"provider": provider, "model": model, "prompt_tokens": tokens, "cost_usd": tokens / 1e6}


@pytest.mark.parametrize(
    ("uses", "fields", "name"),
    [
        ([use("m")], {"solution_name": "a", "profile": {"model": ["stale"]}}, "a (m)"),
        ([use("n"), use("m")], {}, "m, n"),
        ([], {"solution_name": "a", "profile": {"model": ["declared"]}}, "a (declared)"),
        ([use(None)], {"solution_name": "a"}, "a"),
    ],
)
def test_a_run_is_named_by_the_models_that_it_called(uses, fields, name):
    assert needlework.load(report("run", *uses, **fields)).solvers[0].name == name


@pytest.mark.parametrize("cell", ["4000@50", ""])
def test_a_cost_without_the_cached_document_is_unknown_and_never_the_cheapest(cell):
    runs = [report(name, use(name, n), cell=cell) for name, n in (("cached", 40), ("whole", 4_000))]
    joined = needlework.load(*runs)
    assert [solver.cost_usd for solver in joined.solvers] == [None, 0.004]
    assert joined.cheapest != "cached"
    cached, whole = (note for note in joined.notes if "cached tokens" in note)
    assert "unknown" in cached and "If the agent uses prompt caching" in whole


def test_openais_count_includes_its_cache_and_is_taken_as_it_is():
    joined = needlework.load(report("run", use("m", 40, "openai")))
    assert joined.solvers[0].cost_usd == pytest.approx(40e-6)
    assert not any("cached" in note for note in joined.notes)


@pytest.mark.parametrize(
    ("status", "stderr", "outcome"),
    [
        (3, "A notice.\ntoo_long: the window is 2,000 tokens\n", "too_long"),
        (3, "too_long: the server said\nthat it is\n", "too_long"),
        (3, "truncated: the server read 512 tokens of about 4,000\n", "truncated"),
        (3, "error: the key was refused\n", "error"),
        (1, "too_long: and then it crashed\n", "error"),
    ],
)
def test_a_case_that_solve_could_not_fit_is_a_miss(status, stderr, outcome):
    case = {"case_id": "a", "exit_code": status, "metrics": {"score": 0, "expected": "1234"}}
    write("run/a/solution/stderr", stderr)
    path = write("run/report.json", json.dumps({"cases_results": [case]}))
    [solver] = needlework.load(path).solvers
    assert (solver.outcomes, solver.complete) == ({outcome: 1}, outcome != "error")


def test_a_judge_is_refused_with_the_reason_and_the_way_round():
    before, after = report("before"), report("after")
    for read in (needlework.load, needlework.compare):
        with pytest.raises(needlework.UserError, match=r"another harness.*needlework score"):
            read(before, after, judge=lambda prompt: "VERDICT: correct")


def test_uncertain_verdicts_bring_no_command_that_would_be_refused():
    def uncertain(folder, score):
        metrics = {"score": score, "expected": "Porto", "certain": bool(score)}
        for n in range(30):
            write(f"{folder}/{n}/solution/stdout", "Porto" if score else "The city on the Douro")
        cases = [{"case_id": n, "exit_code": 0, "metrics": metrics} for n in range(30)]
        return write(f"{folder}/report.json", json.dumps({"cases_results": cases}))

    before, after = uncertain("before", 1), uncertain("after", 0)
    for result in (needlework.load(after, out="page"), needlework.compare(before, after)):
        assert "the rules cannot settle 30 replies" in result.verdict
        assert "--judge" not in result.verdict
        assert result.next_command is None
