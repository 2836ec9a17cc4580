import json
import re
import shlex
import signal
import time
from collections import Counter
from pathlib import Path
from random import Random
from statistics import fmean

import pytest

import needlework
from benchmarks import choose as simulation
from builder.spec.overrides import Overrides
from builder.task import load_task
from needlework import UserError
from needlework.cli.transcript import transcript
from needlework.render.advice import next_step
from needlework.render.briefing import briefing
from needlework.solvers.baselines import keyword as find_by_keyword
from tests.helpers import command, write
from tests.stand_in import completion, find_in_page, refusal

PRICES = {"openai/small": (1, 1), "openai/middle": (4, 4), "openai/large": (20, 20)}
DEAREST_FIRST = list(reversed(PRICES))
LENGTHS = "500,1k,2k,4k"


def failing_above(provider, **limits):
    """Each named model is wrong on every prompt of more tokens than its limit."""

    def respond(request):
        is_wrong = request.tokens > limits.get(request.body["model"], 10**9)
        return completion(request, "0") if is_wrong else find_in_page(request)

    provider.respond = respond


def choose(provider, models=DEAREST_FIRST, task="grid", **options):
    defaults = {"api_base": provider.url, "out": "run", "no_report": True, "yes": True}
    defaults["prices"] = {model: PRICES[model] for model in models if model in PRICES}
    defaults |= {"lengths": LENGTHS} if task == "grid" else {}
    return needlework.choose(task, list(models), **defaults | options)


def keyword(prompt):
    return find_by_keyword(prompt.document, prompt.question)


def costing(usd, calls, *, interrupt_at=None, right=True):
    def answer(prompt):
        calls.append(usd)
        if len(calls) == interrupt_at:
            signal.raise_signal(signal.SIGINT)
            time.sleep(0.3)  # so that the run has stopped before this reply comes
        return needlework.Answer(keyword(prompt) if right else "0", cost_usd=usd)

    return answer


ALONE = {"lengths": "500", "out": "run", "no_report": True, "concurrency": 1}


def asked(provider):
    return Counter(request.body["model"] for request in provider.requests)


def decision(report):
    return [(choice.length, choice.cheapest, choice.sure) for choice in report.choices]


def test_a_dearer_model_is_asked_only_where_the_cheaper_fails(provider):
    failing_above(provider, small=1_500)
    report = choose(provider)
    small, middle = "openai/small", "openai/middle"
    expected = [(500, small, True), (1000, small, True), (2000, middle, True), (4000, middle, True)]
    assert (decision(report), report.exit_status) == (expected, 0)
    assert "large" not in asked(provider)
    assert min(r.tokens for r in provider.requests if r.body["model"] == "middle") > 1_500
    assert "up to 1k tokens use openai/small" in report.verdict
    assert "from 2k to 4k use openai/middle" in report.verdict

    sent = len(provider.requests)
    assert choose(provider).to_dict() == report.to_dict() == needlework.load("run").to_dict()
    assert len(provider.requests) == sent


def test_where_none_passes_the_choice_is_none_and_the_status_1(provider):
    failing_above(provider, small=0, middle=700, large=700)
    report = choose(provider, lengths="500,1k")
    assert decision(report) == [(500, "openai/middle", True), (1000, None, True)]
    assert (report.exit_status, report.cheapest) == (1, None)


def test_a_model_whose_thinking_makes_it_dear_loses_its_turn(provider):
    def respond(request):
        response = find_in_page(request)
        if request.body["model"] == "small":
            response.body["usage"] |= {"completion_tokens": 9_000, "total_tokens": 9_500}
        return response

    provider.respond = respond
    report = choose(provider, lengths="500")
    assert (decision(report), asked(provider)["small"]) == ([(500, "openai/middle", True)], 5)


def test_the_cap_holds_and_a_higher_one_goes_on(provider):
    stopped = choose(provider, max_cost=0.02, params={"max_tokens": 20})
    assert sum(request.tokens + 5 for request in provider.requests) / 1e6 <= 0.02
    assert (stopped.exit_status, stopped.choices[-1].sure) == (3, False)
    assert "raise --max-cost" in stopped.verdict
    assert needlework.load("run").to_dict() == stopped.to_dict()
    assert choose(provider, max_cost=5, params={"max_tokens": 20}).cheapest == "openai/small"
    assert len({request.text for request in provider.requests}) == len(provider.requests)


def test_a_cheap_models_errors_do_not_spend_money_on_dearer_ones(provider):
    provider.respond = lambda request: refusal(401, "bad key")
    report = choose(provider)
    assert (report.exit_status, list(asked(provider))) == (3, ["small"])
    assert decision(report)[0] == (500, None, False)


def test_a_window_ends_a_models_lengths_with_no_request(provider):
    report = choose(provider, lengths="500,2k", windows={"openai/small": 1000})
    assert [choice.cheapest for choice in report.choices] == ["openai/small", "openai/middle"]
    assert max(r.tokens for r in provider.requests if r.body["model"] == "small") < 1000


def right_in(hits, of):
    """An agent that is right so often, in a fixed pattern, and its calls."""
    calls = []

    def patterned(prompt):
        calls.append(prompt)
        is_right = len(calls) * hits // of > (len(calls) - 1) * hits // of
        return needlework.Answer(keyword(prompt) if is_right else "0", cost_usd=0.001)

    return patterned, calls


def test_a_close_score_stops_within_the_margin_and_prices_a_smaller_one():
    agent, calls = right_in(17, 20)
    report = needlework.choose("grid", agent, **ALONE)
    [choice], first = report.choices, len(calls)
    assert (choice.sure, choice.margin, choice.how_sure) == (False, 9, "passes within 9 points")
    assert 0.71 <= report.solvers[0].by_length[500].interval[0] < 0.8
    [more] = re.findall(
        r"A margin of 5 points would take about (\d+) more requests", report.verdict
    )
    assert float(report.verdict.partition("for about $")[2][:-1]) == pytest.approx(
        int(more) / 1000, rel=0.02
    )

    agent, calls = right_in(17, 20)
    report = needlework.choose("grid", agent, margin="5", **ALONE)
    assert report.choices[0].margin == 5
    assert len(calls) == pytest.approx(first + int(more), rel=0.4)
    assert needlework.load("run").to_dict() == report.to_dict()


def test_the_pass_rate_is_a_config_field_and_a_report_can_change_it():
    write("strict.yaml", "pass_rate: 95%\n")
    report = needlework.choose("grid", right_in(9, 10)[0], config="strict.yaml", **ALONE)
    [choice] = report.choices
    assert (report.pass_rate, choice.cheapest, report.exit_status) == (0.95, None, 1)
    assert choice.sure or choice.margin <= 2.5
    lenient = needlework.load("run", pass_rate="60%")
    assert (decision(lenient), lenient.exit_status) == ([(500, "patterned", True)], 0)


def test_a_pass_rate_of_100_is_never_sure_and_still_ends():
    [choice] = needlework.choose("grid", right_in(1, 1)[0], pass_rate=1, margin=10, **ALONE).choices
    assert (choice.cheapest, choice.sure, choice.margin) == ("patterned", False, 10)


@pytest.mark.parametrize("margin", [0, 0.05, -1, "some", "nan"])
def test_a_margin_that_could_not_be_reached_is_refused(margin):
    with pytest.raises(UserError, match="--margin"):
        needlework.choose("grid", keyword, margin=margin)


def test_a_cheap_model_that_recovers_is_asked_and_chosen(provider):
    provider.respond = lambda r: (
        completion(r, "0") if r.body["model"] == "small" and r.tokens < 800 else find_in_page(r)
    )
    report = choose(provider, lengths="500,1k")
    assert decision(report) == [(500, "openai/middle", True), (1000, "openai/small", True)]


@pytest.mark.parametrize(("max_tokens", "rests_on"), [(32_000, 25), (20, None)])
def test_the_cost_is_in_doubt_where_a_long_reply_could_turn_the_order(
    provider, max_tokens, rests_on
):
    report = choose(provider, lengths="500", params={"max_tokens": max_tokens})
    assert report.choices[0].cost_rests_on == rests_on
    assert ("rests on the cost of 25 replies" in report.verdict) == bool(rests_on)


def skilled(provider, lengths=None, **fails):
    """Each model is right, but for the skills and depths that it is given to fail."""
    known = {}
    for plan in load_task("skills", Overrides(lengths=lengths, samples=6)).plans:
        if not plan.cases[0].labels.control:
            [case] = plan.build().cases
            known[case.document.text] = plan.cases[0].labels, case.expected.answer

    def respond(request):
        labels, answer = next(each for text, each in known.items() if text in request.text)
        weak = fails.get(request.body["model"], ())
        is_wrong = labels.category in weak or labels.target_depth in weak
        return completion(request, f"ANSWER: {0 if is_wrong else answer}")

    provider.respond = respond


def test_by_default_the_skills_are_settled_for_under_5_dollars_at_1_a_million(provider):
    skilled(provider)
    options = {"prices": {"openai/small": (1, 5), "openai/large": (20, 20)}, "yes": True}
    report = needlework.choose(
        None, [*options["prices"]], api_base=provider.url, no_report=True, **options
    )
    assert (report.task, report.cheapest, len(report.choices)) == ("skills", "openai/small", 8)
    assert all(choice.sure for choice in report.choices)
    assert sum(request.tokens + 5 * 10 for request in provider.requests) / 1e6 < 5
    assert list(asked(provider)) == ["small"]
    assert "the test did not separate them" in report.verdict
    assert report.next_command.endswith("--lengths 128k")


def test_the_model_for_every_skill_is_asked_every_skill(provider):
    skilled(provider, "2k", small=["tracking"], middle=["ordering"])
    report = choose(provider, task="skills", lengths="2k", no_report=False)
    picks = {choice.skill: choice.cheapest for choice in report.choices}
    assert picks == dict.fromkeys(picks, "openai/small") | {"tracking": "openai/middle"}
    assert "openai/large is the cheapest model that passes every skill" in report.verdict
    assert [solver.passed for solver in report.solvers] == [True, False, False]
    assert (report.cheapest, report.next_command) == ("openai/large", None)
    assert [row[0].text for row in briefing(report).table.rows] == list(picks)


def test_a_failed_skill_is_not_averaged_into_a_pass(provider):
    skilled(provider, "2k", small=["tracking"])
    options = {"lengths": "2k", "samples": 1, "pass_rate": 0.7, "no_report": True}
    report = needlework.run("skills", "openai/small", api_base=provider.url, **options)
    [solver] = report.solvers
    assert (solver.score, solver.passed, solver.effective_length) == (0.75, False, None)
    [advice] = briefing(report).advice
    assert (report.exit_status, advice.text.split(" (")[0]) == (1, "Weakest skill: tracking at 2k")


def test_a_depth_that_is_shown_to_fail_is_named_beside_the_choice(provider):
    skilled(provider, "2k", small=[50])
    options = {"lengths": "2k", "samples": 6, "tags": ["lookup"], "no_report": True}
    options |= {"prices": {"openai/small": (1, 1)}, "api_base": provider.url}
    report = needlework.run("skills", "openai/small", **options)
    assert (report.choices[0].cheapest, report.choices[0].failing_depths) == ("openai/small", [50])
    assert "fails at a depth of 50%" in report.verdict
    assert "fails at a depth of 50%" in briefing(report).table.rows[0][1].plain


@pytest.mark.parametrize(
    "flag", [{"shape": "chain"}, {"depths": "50"}, {"language": "de"}, {"settings": {"decoys": 2}}]
)
def test_a_flag_of_the_grid_still_means_the_grid(flag):
    assert needlework.choose(None, lambda prompt: "0", **ALONE | flag).task == "grid"


def test_agents_are_ranked_by_what_they_report_and_the_unpriced_are_tested_apart():
    calls = []
    prices = {"dear": 0.1, "cheap": 0.01, "silent": None}
    agents = {name: costing(usd, calls) for name, usd in prices.items()}
    report = needlework.choose("grid", agents, lengths="500,1k", no_report=True)
    assert decision(report) == [(500, "cheap", True), (1000, "cheap", True)]
    assert calls.count(0.1) == 5
    assert [each.name for each in report.choices[1].free_or_unpriced] == ["silent"]


def test_agents_with_prices_take_their_turns_by_them_until_they_report_nothing():
    calls = Counter()

    def agent(name, n_tokens):
        def answer(prompt):
            calls[name] += 1
            return needlework.Answer(keyword(prompt), prompt_tokens=n_tokens, completion_tokens=1)

        return answer

    agents = {"dear": agent("dear", 500), "fair": agent("fair", 500), "mute": agent("mute", None)}
    prices = {"dear": (20, 20), "fair": (4, 4), "mute": (1, 1)}
    report = needlework.choose("grid", agents, lengths="500", prices=prices, no_report=True)
    assert (decision(report), calls["dear"]) == ([(500, "fair", True)], 0)


@pytest.mark.parametrize(("task", "options"), [("core", {}), ("hard", {"tags": ["lookup"]})])
def test_a_task_that_is_no_grid_has_one_choice(provider, task, options):
    failing_above(provider, small=0)
    report = choose(provider, ["openai/small", "openai/middle"], task, **options)
    [choice] = report.choices
    assert (choice.length, choice.sure, "openai/small" in choice.passing) == (None, True, False)
    assert (choice.cheapest == "openai/middle") == (report.solvers[1].score >= 0.8)


def test_on_shared_documents_each_counts_as_one_piece_of_evidence(provider):
    report = choose(provider, ["openai/small"], lengths="1k", per_document=4)
    assert decision(report) == [(1000, "openai/small", True)]
    assert report.solvers[0].n_independent * 4 == len(provider.requests) >= 40


def test_run_prints_the_command_that_settles_it_and_nothing_is_bought_twice(provider):
    write("my models.yaml", "solvers:\n  small: {model: openai/small, price: [1, 1]}\n")
    flags = ["--config", "my models.yaml", "--lengths", "500", "--samples", "1", "--no-report"]
    secrets = ["--param", "api_key=a-secret-key", "--api-base", provider.url]
    done = command("run", "grid", *flags, *secrets)
    assert "too close to call" in done.stdout
    assert "a-secret-key" not in done.stdout
    lines = done.stdout.replace("\\\n", "").splitlines()  # A long command is wrapped.
    [line] = [line for line in lines if line.startswith("needlework choose")]
    settled = json.loads(command(*shlex.split(line)[1:], "--json").stdout)
    assert settled["choices"][0] | {"cheapest": "small", "sure": True} == settled["choices"][0]
    texts = [request.text for request in provider.requests]
    assert len(set(texts)) == len(texts) == settled["solvers"][0]["n_total"] > 5


def test_an_interrupt_at_the_end_of_a_round_leaves_the_search_unfinished():
    calls = []
    agent = costing(0.01, calls, interrupt_at=5)
    stopped = needlework.choose("grid", agent, **ALONE)
    assert (len(calls), stopped.exit_status, needlework.load("run").exit_status) == (5, 3, 3)
    report = needlework.choose("grid", agent, **ALONE)
    assert (report.exit_status, report.solvers[0].n_total) == (0, len(calls))


def test_an_interrupted_limit_resumes_an_agent_too():
    calls = []
    agent = costing(0.01, calls, interrupt_at=5)
    options = {"max_length": "1k", "no_report": True, "concurrency": 1}
    assert needlework.limit("grid", agent, **options).exit_status == 3
    assert needlework.limit("grid", agent, **options).solvers[0].n_total == len(calls)


def test_a_search_that_goes_on_does_not_buy_a_settled_agent_again():
    calls = []
    agents = {"cheap": costing(0.01, calls, right=False), "dear": costing(0.1, calls)}
    assert needlework.choose("grid", agents, max_cost=0.7, **ALONE).exit_status == 3
    assert needlework.choose("grid", agents, max_cost=5, **ALONE).cheapest == "dear"
    assert calls.count(0.01) == 5


class Whole:
    finds = True

    def index(self, documents):
        self.texts = [document.text for document in documents]

    def search(self, query, k):
        return self.texts if self.finds else ["Nothing."]


def test_the_cap_counts_every_earlier_round_behind_a_users_retriever(provider):
    options = {"retrievers": [Whole], "lengths": "500", "params": {"max_tokens": 20}}
    for _ in range(2):
        report = choose(provider, ["openai/small"], max_cost=0.008, **options)
        assert report.exit_status == 3
    assert len(provider.requests) > 5
    assert sum(request.tokens + 5 for request in provider.requests) / 1e6 <= 0.008


def test_a_mended_retrievers_search_is_not_mixed_with_its_earlier_one():
    retriever = Whole()
    assert needlework.choose("grid", retrievers=[retriever], **ALONE).exit_status == 0
    retriever.finds = False
    report = needlework.choose("grid", retrievers=[retriever], **ALONE)
    assert (report.exit_status, report.solvers[0].n_passed) == (1, 0)
    assert needlework.load("run").to_dict() == report.to_dict()


def write_questions(number):
    rows = (
        f"What is the code of vault {n}?,{7000 + n},Vault {n} has {7000 + n}."
        for n in range(number)
    )
    write("q.csv", "\n".join(["question,answer,evidence", *rows]))


def test_too_few_questions_are_named_before_spending(provider, caplog):
    write_questions(9)
    expensive = {"prices": {"openai/small": (2000, 2000)}, "yes": False}
    with pytest.raises(UserError, match="Add --yes"):
        choose(provider, ["openai/small"], questions="q.csv", lengths="500", **expensive)
    assert not provider.requests
    assert "there are 9. It takes 22 if every answer is right" in caplog.text


def test_own_questions_share_documents_only_if_every_solver_caches(provider):
    write_questions(50)

    def respond(request):
        number = re.findall(r"code of vault (\d+)", request.text)[-1]
        return completion(request, "".join(re.findall(rf"Vault {number} has (\d+)", request.text)))

    provider.respond = respond
    models, own = ["openai/gpt-4o-mini", "openai/gpt-4o"], {"questions": "q.csv", "lengths": "2k"}
    own["closed_book"] = False
    shared = choose(provider, models, **own)
    assert (shared.solvers[0].per_document, shared.choices[0].sure) == (2, True)
    assert shared.solvers[0].n_total == len(provider.requests) == 2 * 22  # A document counts once.
    apart = choose(provider, [*models, "baseline/keyword"], out="apart", **own)
    assert {solver.per_document for solver in apart.solvers} == {None}


def test_a_baseline_that_scores_enough_is_said_to_pass():
    report = needlework.choose("grid", "baseline/keyword", **ALONE)
    assert (report.solvers[0].passed, report.choices) == (True, [])


def test_show_has_a_baselines_prompt_for_a_case_that_choose_added():
    report = needlework.choose("core", "baseline/keyword", out="run", no_report=True)
    last = report.rows()[-1]["case"]
    assert last not in {case.id for case in load_task("core", Overrides()).cases}
    assert "Start of the document." in next(transcript(Path("run"), last))


def test_the_next_step_promises_no_reuse_of_an_agent_with_no_version():
    write(
        "agent.py",
        "from needlework.solvers.baselines import keyword as find\n"
        "def keyword(prompt): return find(prompt.document, prompt.question)\n",
    )
    report = needlework.run("grid", "agent.py:keyword", samples=1, **ALONE)
    assert "asks again" in next_step(report).why


def test_it_picks_its_own_sample(provider):
    with pytest.raises(UserError, match="drop --samples"):
        choose(provider, samples=3)


def simulated(scores, runs, **how):
    return [simulation.trial(scores, Random(n), **how) for n in range(runs)]


def test_in_simulation_a_clear_case_ends_sure_in_few_cases():
    trials = simulated([[0.35], [0.99]], 200)
    assert simulation.figures(trials)["sure"] >= 0.95
    assert fmean(each.cases for each in trials) <= 35


@pytest.mark.parametrize("how", [{}, {"per_document": 20, "correlation": 1}])
def test_in_simulation_scores_at_the_pass_rate_are_seldom_sure_and_wrong(how):
    trials = simulated([[0.799], [0.799], [0.8]], 100, **how)
    assert simulation.figures(trials)["sure and wrong"] <= 0.05
    assert all(choice.sure or choice.margin <= 10 for each in trials for choice in each.choices)
