import itertools
import json
import math
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import needlework
from tests.helpers import cases, needs, write
from tests.needlework.render.runs import grid, knowing, own_questions, reader, ten

NASTY = "</script><script>document.title = 'x'</script><img src=x> {{ 7 * 7 }} " + "long" * 200
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
A4_WIDTH = 688  # in pixels, inside the page's margins
# Whatever sticks out of the screen, or out of a box that would cut it.
CUT_OFF = """() => [...document.querySelectorAll("body *")].filter((each) => {
    if (!each.checkVisibility() || each.closest("svg") !== null) return false;
    const spills = each.clientWidth > 0 && each.scrollWidth > each.clientWidth + 1;
    return spills || each.getBoundingClientRect().right > innerWidth + 1;
}).map((each) => each.outerHTML.slice(0, 150))"""


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=needs(found, "Chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a result's page. A script's error or a breach of the policy fails the test."""
    pages, faults = [], []

    def opened(result, width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 720}, offline=True, **options)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on(
            "request", lambda request: request.is_navigation_request() or faults.append(request)
        )
        page.goto(result.page.resolve().as_uri())
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


def follow(page, link):
    """Clicks a link to the explorer, and gives what that says of the cases."""
    link.click()
    page.wait_for_selector(".case[open] .inside")
    return page.locator(".tally").inner_text()


def test_the_first_screen_has_the_decision_with_no_script(visit):
    report = grid({"small": reader(2_000), "large": reader(price=10)}, seed=7)
    page = visit(report, java_script_enabled=False)
    assert page.locator("h1").inner_text() == (
        "On this sample, use small up to 2k tokens and large at 4k."
    )
    rows = page.locator(".choices tbody tr").all_inner_texts()
    assert re.search(r"1k to 2k tokens.*small.*100%.*\$2\.\d\d at 2k.*too close", rows[0], re.S)
    step = page.locator(".step")
    assert "needlework choose" in step.inner_text()
    assert step.bounding_box()["y"] + step.bounding_box()["height"] < 720
    assert re.search(r"\d+ \w+ 20\d\d.*seed 7", page.locator("header").inner_text())


def test_texts_stay_text_and_the_judged_end_of_a_long_reply_is_shown(visit):
    reply = f"<think>{'It may be 2222. ' * 2_000}</think>{NASTY}"
    page = visit(grid({"<b>$m$</b>": reader(1_000, miss=reply)}), 360)
    assert follow(page, page.locator(".heatmap a", has_text="0/2").first).startswith("2 cases")
    case = page.locator(".case[open]")
    assert case.locator(".said mark").inner_text().endswith("long" * 200)
    assert NASTY in case.locator(".said").inner_text()
    assert "2222" not in case.locator(".said mark").inner_text()
    assert case.locator(".evidence mark").inner_text().startswith("The magic codeword for")
    assert "<b>$m$</b>" in case.locator(".reply").inner_text()
    assert (page.locator("img").count(), page.title()) == (0, "Needlework: grid")
    assert page.evaluate(CUT_OFF) == []


def test_the_policy_lets_no_other_script_run(browser):
    path = grid({"one": reader()}, lengths="1k").page
    path.write_text(path.read_text().replace("</main>", "<script>document.title = 'x'</script>"))
    page = browser.new_page(offline=True)
    page.goto(path.resolve().as_uri())
    assert (page.title(), page.locator(".case").count()) == ("Needlework: grid", 4)
    page.close()


def test_every_case_and_repeat_is_reached_and_each_figure_leads_to_its_own(visit):
    report = grid({"small": reader(2_000), "large": reader()}, samples=3, repeats=2)
    page, seen = visit(report), []
    for _ in range(2):
        seen += [
            text.split()[0] for text in page.locator("summary > span > small").all_inner_texts()
        ]
        if page.get_by_role("button", name="Next").is_enabled():
            page.get_by_role("button", name="Next").click()
    assert sorted(seen) == sorted({row["case"] for row in report.rows()})

    tally = follow(page, page.get_by_role("link", name="12 wrong_value"))
    assert tally == "6 cases, with 12 matching replies: 0 right, 12 missed."
    cards = page.locator(".case[open] .reply").all_inner_texts()
    assert [re.search(r"repeat (\d)", card)[1] for card in cards] == ["1", "2", "1", "2"]

    links = page.locator("a.tile:has(small)").evaluate_all(
        "links => links.map((each) => [each.getAttribute('href'), each.innerText])"
    )
    assert len(links) == 2 * (3 + 2)  # each solver's lengths and depths
    for address, text in links:
        right, measured = re.search(r"(\d+) of (\d+)", text).groups()
        page.evaluate("address => { location.hash = address; followAddress(); }", address)
        assert f"{measured} matching replies: {right} right" in page.locator(".tally").inner_text()


def test_ten_solvers_fit_a_phone_and_a_sheet_and_keep_their_colours(visit):
    report = ten()
    page = visit(report, 360)
    follow(page, page.locator(".heatmap td a").first)
    assert page.locator(".case[open] .reply").count() == 10
    assert page.evaluate(CUT_OFF) == []
    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(prefer_css_page_size=True))) <= 8

    colours = page.evaluate("""() => [...document.querySelectorAll(".badge, text.letter")].map(
        (each) => [each.textContent, getComputedStyle(each).getPropertyValue("--solver")])""")
    pairs = set(map(tuple, colours))
    assert len(pairs) == len({colour for _, colour in pairs}) == 10
    letters = [each.bounding_box() for each in page.locator("circle.letter").all()]
    for one, other in itertools.combinations(letters, 2):
        assert math.dist((one["x"], one["y"]), (other["x"], other["y"])) >= one["width"]
    assert page.locator(".leader").count() == len(letters)
    looks = page.locator(".segment").evaluate_all(
        "lines => lines.map((each) => each.outerHTML.replace(/class=\\S+ \\S+/, ''))"
    )
    assert len(looks) == len(set(looks)) == 10 * 5  # Lines that tie have their dashes in turn.
    ticks = page.locator(".chart").first.locator(".tick").all_text_contents()
    assert ticks == ["$1", "$10", "$100", "$1,000", "$10,000"]  # The prices span $2 to $1,000.


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_passing_and_failing_differ_without_colour(visit, scheme):
    page = visit(grid({"small": reader(2_000)}), color_scheme=scheme)

    def look(selector):
        fill, ink, sign = page.locator(selector).first.evaluate("""(each) => [
            getComputedStyle(each).backgroundColor, getComputedStyle(each).color,
            getComputedStyle(each.querySelector(".text"), "::before").content]""")
        fill, ink = (sum(map(int, re.findall(r"\d+", each))) / 3 for each in (fill, ink))
        assert abs(fill - ink) > 120
        return fill, sign

    passes, under, far_under = (look(f".key .{tone}") for tone in ("passes", "under", "far-under"))
    assert (passes[0] > under[0] > far_under[0]) == (scheme == "light")
    assert abs(passes[0] - far_under[0]) > 100
    assert passes[1] != under[1] == far_under[1]
    assert look(".heatmap .far-under") == far_under


def test_what_was_not_measured_is_no_score_and_its_cause_comes_first(visit):
    solvers = {"a": reader(), "b": reader(price=5), "half": reader(1_000, breaks=True)}
    page = visit(grid(solvers | {"dead": reader(1, breaks=True), "k": "baseline/keyword"}))
    assert "the key was refused" in page.locator(".problems").inner_text()
    assert page.locator(".problems").bounding_box()["y"] < 300
    rows = page.locator("#solvers table").first.locator("tbody tr")
    for row, text in ((rows.nth(2), "4 of 4"), (rows.nth(3), "not measured")):
        assert text in row.inner_text()
        assert "%" not in row.inner_text()
        assert row.locator("svg").count() == 0
    assert page.locator(".chart").first.locator("text.letter").all_text_contents() == ["A", "B"]
    assert page.locator(".heatmap .unmeasured").count() == 4 + 6


def test_the_weakest_skill_is_named_and_a_chain_shows_every_link(visit):
    groups = [{"shape": "chain", "settings": {"hops": hops}} for hops in (10, 2)]
    groups += [{"shape": "lookup"}, {"shape": "implied"}]
    write(
        "task.yaml", json.dumps({"version": 1, "name": "skills", "lengths": "4k", "groups": groups})
    )
    solver = knowing("task.yaml", lambda case: case.expected.waypoints)
    report = needlework.run("task.yaml", {"ours": solver}, out="run")
    page = visit(report)
    assert "Weakest skill: chain (0 of 2 right)." in page.locator("#decision").inner_text()
    text = page.locator("#misses").inner_text()
    assert text.index("hops=2") < text.index("hops=10")
    for explained in ("Follow links", "how many links", "literal (control)", "no part of a score"):
        assert explained in text

    [chain] = [case for case in cases("task.yaml") if len(case.expected.evidence) == 11]
    follow(page, page.get_by_role("link", name="hops=10"))
    last, *links = chain.expected.evidence
    assert page.locator(".evidence mark").all_inner_texts() == [*links, last]
    assert page.locator(".evidence small").count() == 11
    assert page.locator(".said mark").inner_text() == "1111"

    stored = Path("run/cases.jsonl")  # as an earlier version wrote it
    rows = [json.loads(line) for line in stored.read_text().splitlines()]
    stored.write_text("".join(json.dumps(row | {"places": []}) + "\n" for row in rows))
    page = visit(needlework.load("run", out="old"))
    follow(page, page.get_by_role("link", name="hops=10"))
    assert set(page.locator(".evidence mark").all_inner_texts()) == set(chain.expected.evidence)


def test_rag_says_what_to_fix_and_shows_what_was_retrieved(visit):
    options = {"lengths": "1k", "depths": "10,90", "collections": "5", "tags": ["hosting"]}
    page = visit(needlework.run("rag", {"ours": lambda _: "Oslo"}, out="run", **options))
    assert "Fix generation first: in 4 of 4 misses" in page.locator("#decision").inner_text()
    tally = follow(page, page.locator(".heatmap td a").first)
    assert "2 matching replies: 2 retrieved, 0 not retrieved." in tally
    page.get_by_text("What was retrieved: 5 passages").click()
    assert "Trondheim" in page.locator(".handed mark").inner_text()


def test_memory_says_what_to_fix_and_shows_what_was_kept(visit):
    page = visit(needlework.run("memory", memory=["window:1k"], lengths="4k", samples=1, out="run"))
    assert "Fix the memory: the evidence was not kept" in page.locator("#decision").inner_text()
    assert "Tokens since the fact was said" in page.locator(".chart").text_content()
    follow(page, page.locator("#solvers a:has(.bar)"))
    page.locator("select[name=evidence]").select_option("yes")
    page.locator(".case > summary").first.click()
    page.get_by_text("What was kept").click()
    kept = page.locator(".handed mark").first.inner_text()
    assert kept in page.locator(".evidence mark").all_inner_texts()


def test_a_comparison_leads_to_the_cases_that_were_lost(visit):
    grid({"ours": reader()}, "before", no_report=True)
    grid({"ours": reader(1_000)}, "after", no_report=True)
    assert needlework.compare("before", "after", no_report=True).page is None
    assert needlework.compare("before", "after", out="there").page == Path("there/comparison.html")
    comparison = needlework.compare("before", "after")
    assert comparison.page == Path("after/comparison.html")
    page = visit(comparison, 360)
    assert page.locator("h1").inner_text() == "ours got worse."
    assert follow(page, page.get_by_role("link", name="8", exact=True)).startswith("8 cases")
    earlier, later = page.locator(".case[open] .reply").all_inner_texts()
    assert "earlier run" in earlier and "correct" in earlier
    assert "later run" in later and "1111" in later
    assert page.evaluate(CUT_OFF) == []
    page.emulate_media(media="print")
    assert page.locator("#lost").inner_text().count("What is the magic codeword for") == 8


def has_focus(locator):
    return locator.evaluate("each => each === document.activeElement")


def test_focus_follows_a_link_and_back_returns_to_it_and_reload_keeps_the_cases(visit):
    page = visit(grid({"small": reader(2_000), "large": reader()}, samples=3))
    tally, links = page.locator(".tally"), page.locator("#solvers a:has(.bar)")
    tallies = []
    for link in links.all():
        link.press("Enter")
        expect(tally).to_be_focused()
        expect(tally).to_be_in_viewport()
        tallies.append(tally.inner_text())
        page.keyboard.press("Tab")
        assert has_focus(page.locator(".case > summary").first)
    assert tallies[0] != tallies[1]
    page.reload()
    expect(tally).to_have_text(tallies[1])
    expect(tally).to_be_in_viewport()
    for link in reversed(links.all()):
        page.go_back()
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()

    forward = page.get_by_role("button", name="Next")
    for _ in range(2):  # The second press is on the last page.
        forward.focus()
        page.keyboard.press("Enter")
        assert has_focus(forward)
    page.reload()
    assert page.locator(".case").count() == 18 - 15


def vague(prompt):
    if "VERDICT" in prompt.question:
        return needlework.Answer("That is her title. VERDICT: correct", cost_usd=0.25)
    return needlework.Answer("The harbour master does." if prompt.document else "", cost_usd=0.001)


def test_uncertain_verdicts_are_in_the_headline_and_each_case_says_who_judged_it(visit):
    page = visit(own_questions({"ours": vague}))
    assert "Not sure" in page.locator("h1").inner_text()
    assert "--judge MODEL" in page.locator(".step").inner_text()
    assert follow(page, page.locator(".problems a").first).endswith("Uncertain: 8.")
    assert "The rules guessed" in page.locator(".case[open] .reply").first.inner_text()

    page = visit(own_questions({"ours": vague}, judge=vague))
    assert "Not sure" not in page.locator("h1").inner_text()
    assert "judged its own replies" in page.locator(".problems").inner_text()
    assert re.search(r"What judging cost.*\$2\.00", page.locator("#run").inner_text(), re.S)
    follow(page, page.locator(".problems a").first)
    card = page.locator(".case[open] .reply").first.inner_text()
    assert "which also wrote this reply. Reason: That is her title." in card


def test_a_users_case_has_its_whole_question_its_answers_and_its_file(visit):
    page = visit(own_questions({"ours": lambda prompt: "Mrs Berg" if prompt.document else ""}))
    assert "`" not in page.locator("main").inner_text()
    page.locator("#left-out summary").click()
    assert "Who built the pier?" in page.locator("#left-out").inner_text()
    for sought in ("port3.txt", "licence 1.3 the harbour is kept"):
        page.locator("input[name=search]").fill(sought)
        page.locator(".case > summary").first.click()
        page.wait_for_selector(".inside")
        text = page.locator(".case").first.inner_text()
        assert text.startswith("Who keeps the harbour under licence 1.3?")
        assert "Also accepted: Mrs Berg" in text
        assert "Evidence in port3.txt" in text


def test_a_needle_that_chunking_cut_is_marked_in_its_parts(visit):
    options = {"retrievers": "bm25", "chunk_size": 8, "top_k": 500, "lengths": "500", "samples": 1}
    page = visit(grid({"ours": lambda _: "0"}, **options))
    follow(page, page.locator(".heatmap td a").first)
    page.get_by_text("What was retrieved").click()
    page.wait_for_selector(".handed mark")
    marks = page.locator(".handed mark").all_inner_texts()
    needle = page.locator(".evidence mark").inner_text()
    assert len(marks) > 1
    assert set(re.findall(r"\w", "".join(marks))) == set(re.findall(r"\w", needle))


def test_weak_skills_lead_to_their_own_cases_and_long_evidence_is_folded(visit):
    groups = [{"shape": "chain", "settings": {"hops": 14}}, {"shape": "implied"}]
    groups += [{"shape": "lookup", "samples": 10}]
    write("task.yaml", json.dumps({"version": 1, "name": "t", "lengths": "4k", "groups": groups}))
    lookups = [case for case in cases("task.yaml") if "magic codeword" in case.question.text]
    right = {case.id for case in lookups[1:] if not case.expected.waypoints}
    solver = knowing("task.yaml", lambda case: case.id not in right)
    report = needlework.run("task.yaml", {"ours": solver}, out="run")
    page = visit(report)
    follow(page, page.locator(".advice a").first)
    shown = re.findall(r"skill (\w+)", page.locator(".list").inner_text())
    named = re.findall(r"(\w+) \(\d+ of", page.locator(".advice").inner_text())
    assert set(shown) == set(named) == {"chain", "implied"}
    follow(page, page.get_by_role("link", name=re.compile("^chain")).first)
    assert page.locator(".evidence mark").count() == 1
    page.get_by_text("All 15 sentences").click()
    expect(page.locator(".evidence mark.step")).to_have_count(14)


def test_a_summary_is_only_probably_said_to_have_kept_a_fact_and_its_misses_add_up(visit):
    options = {"memory": ["summary:1k"], "lengths": "4k", "samples": 2, "out": "run"}
    report = needlework.run("memory", {"ours": lambda _: "1"}, **options)
    page, solver = visit(report), report.solvers[0]
    said = f"of {solver.n_total - solver.n_passed} misses the evidence was probably"
    assert said in page.locator("#decision").inner_text()
    rows = page.locator("#misses tr", has_text="answered wrong").locator("td").all_inner_texts()
    assert sum(map(int, rows)) == solver.n_total - solver.n_passed
