import itertools
import json
from pathlib import Path

import pytest

import needlework
from benchmarks import findings
from needlework import UserError
from needlework.analysis import breakdowns
from needlework.render.tables import heatmap_table
from tests.helpers import ask, cases, command, rows, write
from tests.stand_in import completion, find_in_page, refusal

PRICES = {"openai/cheap": (1, 1), "openai/dear": (5, 5)}


def failing(provider, **shares):
    """Each named model fails that share of its first 20 requests, and so on."""
    counters = {model: itertools.count() for model in shares}

    def respond(request):
        model = request.body["model"]
        wrong = model in shares and next(counters[model]) % 20 < 20 * shares[model]
        return completion(request, "0") if wrong else find_in_page(request)

    provider.respond = respond


def test_the_cheapest_that_passes_is_named_with_its_doubts(provider):
    report = ask(provider, [*PRICES, "openai/unpriced", "baseline/keyword"], prices=PRICES)
    assert report.cheapest == "openai/cheap"
    assert "openai/unpriced (cost unknown" in report.verdict
    assert "openai/cheap is too close to call at 1k" in report.verdict
    assert report.next_command.startswith("needlework choose grid -m openai/cheap -m openai/dear")


def test_the_next_command_has_no_flag_that_choose_refuses(provider):
    report = ask(provider, list(PRICES), prices=PRICES, wrappers="quote-first")
    assert report.next_command.startswith("needlework choose")
    assert "--wrapper" not in report.next_command and "quote-first" not in report.next_command


def test_with_enough_cases_there_is_no_doubt(provider):
    failing(provider, cheap=0.5)
    report = ask(provider, list(PRICES), prices=PRICES, samples=7)
    assert (report.cheapest, report.exit_status) == ("openai/dear", 1)
    assert "too small" not in report.verdict
    cheap = report.solvers[0]
    assert cheap.cost_per_correct_usd == cheap.cost_usd / cheap.n_passed


def test_joined_runs_are_compared_on_the_cases_they_share(provider):
    ask(provider, "openai/cheap", prices={"openai/cheap": (1, 1)}, samples=12, out="a")
    ask(provider, "openai/dear", prices={"openai/dear": (5, 5)}, samples=1, out="b")
    report = needlework.load("a", "b", "b")
    assert [solver.n_total for solver in report.solvers] == [36, 3]
    assert report.solvers[0].cost_usd > report.solvers[1].cost_usd
    assert report.cheapest == "openai/cheap"


def test_joining_pools_seeds_parts_setups_and_refuses_other_tasks(provider):
    ask(provider, out="a")
    ask(provider, out="b", seed=2)
    ask(provider, out="c", params={"temperature": 1})
    totals = {solver.name: solver.n_total for solver in needlework.load("a", "b", "c").solvers}
    assert totals == {"openai/gpt-4o-mini": 12, "openai/gpt-4o-mini (c)": 6}
    needlework.run("core", "baseline/keyword", out="d", no_report=True)
    with pytest.raises(UserError, match="different tasks"):
        needlework.load("a", "d")


def test_a_report_judges_the_stored_replies_again(provider):
    ask(provider)
    write("run/results.jsonl", "".join(json.dumps(row | {"reply": "0"}) + "\n" for row in rows()))
    assert needlework.load("run").solvers[0].outcomes == {"wrong_value": 6}


def test_replies_stay_text_in_a_spreadsheet_and_a_terminal(provider):
    provider.respond = lambda request: completion(request, "=1+1 \x1b[2J[bold]")
    report = ask(provider, "openai/[red]m")
    assert "'=1+1 \\x1b[2J" in report.to_csv()
    assert "openai/[red]m" in command("report", "run", "--out", "page").stdout
    assert "\x1b" not in command("show", "run", rows()[0]["case"]).stdout


def test_rulers_published_row_for_gpt_4_comes_out():
    row = [0.966, 0.963, 0.952, 0.932, 0.870, 0.812]
    scores = {4_000 << n: score for n, score in enumerate(row)}
    assert breakdowns.effective_lengths(scores, 0.8)["ruler"] == 64_000
    averages = {name: round(100 * value, 1) for name, value in breakdowns.averages(scores).items()}
    assert averages == {"mean": 91.6, "increasing": 89.0, "decreasing": 94.1}


def test_each_definition_of_effective_length_is_its_own():
    scores = {1_000: 0.9, 2_000: 0.82, 4_000: 0.7, 8_000: 0.8, 16_000: 0.77, 32_000: 0.1}
    expected = {"pass-rate": 2_000, "ruler": 1_000, "nolima": 16_000}
    assert breakdowns.effective_lengths(scores, 0.8) == expected


def test_an_effective_length_says_when_it_leaves_replies_out(provider):
    def respond(request):
        return refusal(400, "odd") if len(provider.requests) == 1 else find_in_page(request)

    provider.respond = respond
    ask(provider, lengths="1k,2k", concurrency=1)
    table = command("report", "run").stdout.partition("Effective length (pass-rate)")[2]
    assert "at least 2k (on those measured)" in table


def test_a_grid_shows_decay_in_its_map_its_length_and_its_findings(provider):
    provider.respond = lambda r: completion(r, "0") if r.tokens > 3_000 else find_in_page(r)
    [solver] = ask(provider, lengths="1k,2k,4k", no_report=False).solvers
    assert solver.effective_length == 2_000
    assert [finding.name for finding in solver.findings] == ["decay with length"]
    top_row = heatmap_table(solver.heatmaps[0], 0.8).lines[1]
    assert [cell.text for cell in top_row] == ["0%", "2/2", "2/2", "0/2"]
    assert Path("run/heatmap-openai-gpt-4o-mini.png").read_bytes().startswith(b"\x89PNG")


def test_all_or_nothing_is_a_finding():
    report = needlework.run(
        "grid", ["baseline/keyword", "baseline/always-none"], lengths="1k", no_report=True
    )
    assert [s.findings[0].name for s in report.solvers] == ["everything passes", "everything fails"]


def test_flat_solvers_seldom_raise_a_finding_and_a_sag_is_found():
    assert findings.share_with(None, findings.flat(0.7), runs=300) <= 0.05
    assert findings.share_with("middle sag", findings.sagging(0.9), runs=100) >= 0.9
    assert findings.share_with("middle sag", lambda depth: 0.4 + depth / 200, runs=100) <= 0.05


def test_recall_is_reported_by_count_and_position(provider):
    [case] = cases(shape="multi_needle", lengths="1k", depths=0, samples=1)
    provider.respond = lambda request: completion(request, case.expected.answer[:4])
    [solver] = ask(provider, shape="multi_needle", depths=0, samples=1).solvers
    assert solver.recall["by_count"] == {3: pytest.approx(1 / 3)}
    assert solver.recall["precision"] == 1
    assert [band for band, share in solver.recall["by_position"].items() if share] == ["0-20%"]


def test_hard_is_broken_down_and_its_controls_are_outside_the_score():
    [solver] = needlework.run("hard", "baseline/keyword", no_report=True).solvers
    assert solver.n_total == len(cases("hard")) - 7
    assert solver.breakdowns["variant"]["implied: literal (control)"].score == 1
    assert solver.breakdowns["shape"]["lookup"].score == 1
    assert "chain: hops=8, decoys=9" in solver.breakdowns["difficulty"]
    assert solver.effective_length is None


def test_the_best_placement_is_named_only_when_the_data_tells(provider):
    flags = {"lengths": "1k", "settings": {"rivals": 2}}
    at_the_end = {
        case.messages[0]["content"]: case.expected.answer
        for case in cases("rules", **flags)
        if case.expected.depth > 90
    }
    provider.respond = lambda r: completion(
        r, at_the_end.get(r.body["messages"][0]["content"], "0")
    )
    assert "cannot tell" in ask(provider, task="rules", samples=2, **flags).solvers[0].placement
    told = ask(provider, task="rules", **flags).solvers[0].placement
    assert told.startswith("The rule held best in the system prompt at 100%")


def test_one_model_on_the_same_cases_in_two_runs_has_two_columns(provider):
    ask(provider, out="a")
    provider.respond = lambda request: completion(request, "0")
    ask(provider, out="b")
    scores = {s.name: (s.n_passed, s.n_total) for s in needlework.load("a", "b").solvers}
    assert scores == {"openai/gpt-4o-mini": (6, 6), "openai/gpt-4o-mini (b)": (0, 6)}
