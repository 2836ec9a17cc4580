from collections import Counter, defaultdict
from statistics import fmean

import needlework
from benchmarks.shapes import scores_on
from builder.spec.file import BUILT_IN
from needlework.analysis.choices import Row
from needlework.runner.rounds import sample_rounds
from needlework.store.description import Schedule
from needlework.store.folder import opened
from tests.builder.helpers import labelled, task
from tests.helpers import write

SKILLS = ["lookup", "inference", "tracking", "ordering"]


def test_a_round_asks_each_skill_alike_and_no_control():
    plans = next(sample_rounds(task("skills").planner, Row(8_000)))
    asked = Counter(case.labels.category for plan in plans for case in plan.cases)
    assert asked == dict.fromkeys(SKILLS, 5)


def test_only_find_in_page_passes_a_skill_and_only_lookup():
    scores = defaultdict(list)
    for labels, case in labelled("skills", lengths="1k", samples=6):
        for name, score in scores_on(case).items():
            scores[labels.category, name].append(score)
    high = {key for key, each in scores.items() if key[0] in SKILLS and fmean(each) > 0.3}
    assert high == {("lookup", "baseline/keyword")}


def test_only_skills_is_decided_by_skill_and_its_runs_say_so(tmp_path):
    assert [name for name in BUILT_IN if Schedule.of(task(name), []).decide_by_skill] == ["skills"]
    needlework.run("skills", "baseline/keyword", lengths="1k", depths=50, out="run", no_report=True)
    [stored] = opened(tmp_path / "run").solver_runs
    assert stored.schedule.decide_by_skill


def test_a_question_of_ones_own_is_no_skill():
    write("q.csv", "question,answer,evidence\nHow many masts?,three,The ship has three masts.\n")
    assert not task("skills", questions="q.csv").decide_by_skill
