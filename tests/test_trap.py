"""Through the real `tp`, with judges that run on a Python that has nothing installed."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest

import needlework
from tests.helpers import CORE, ROOT, command, needs, oldest_python, python, write
from tests.stand_in import completion, find_in_page, refusal

SOLVE = f"{sys.executable} -m needlework solve"


@pytest.fixture(scope="module")
def tp(tmp_path_factory):
    program = needs(shutil.which("tp", path=ROOT / ".venv-trap" / "bin"), "trap-cli: run make test")
    bare = tmp_path_factory.mktemp("bare")
    venv.create(bare)

    def run(solution, *arguments, python_first=bare / "bin", **environment):
        path = os.pathsep.join([str(python_first), str(Path(sys.executable).parent), os.defpath])
        flags = "--trust-remote --allow-unanchored --no-cost -o json".split()
        done = subprocess.run(
            [program, "run", solution, *flags, "-w", Path("workspace").resolve(), *arguments],
            env=os.environ | {"PATH": path} | environment,
            capture_output=True,
            text=True,
        )
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


def solution(cmd, source, **more):
    fields = {"name": "agent", "cmd": cmd, "tasks": {"needle": {"source": str(source)}}, **more}
    return write("solution/trap.yaml", json.dumps(fields)).parent


def test_a_task_is_scored_by_git_url_and_joins_our_runs_in_one_table(tp, repository):
    url = f"git+{repository.as_uri()}@main#subdirectory=tasks/core_needle_in_haystack"
    graded = tp(solution(f"{SOLVE} -m baseline/first-number", url))["grader_metrics"]
    assert (graded["n_passed"], graded["n_total"], graded["passed"]) == (5, 15, False)
    assert graded["by_category"]["retrieval_clean"] == 1

    needlework.run("core", "baseline/keyword", out="run", no_report=True)
    [report] = Path("workspace").rglob("report.json")
    joined = needlework.load("run", report, out="page")
    assert [(s.name, s.n_passed) for s in joined.solvers] == [
        ("baseline/keyword", 15),
        ("agent", 5),
    ]
    assert graded["interval"] == list(joined.solvers[1].interval) == [0.0595, 0.7364]
    assert "What is the magic codeword" in Path("page/report.html").read_text()


TIERS = {"claude-haiku-4-5": (1, 5), "claude-sonnet-4-6": (3, 15), "claude-opus-4-8": (5, 25)}


def small_tier_misses(request):
    is_small = "haiku" in request.body["model"]
    return completion(request, "1234") if is_small else find_in_page(request)


def follow_the_guide(url, provider, monkeypatch):
    """Saves the page's files with `url` as the task, and runs its `tp` commands as they stand."""
    page = (ROOT / "docs" / "trap.md").read_text()
    for text, name in re.findall(r"```yaml\n(# (\S+)\n.*?)```", page, re.S):
        write(name, re.sub(r"git\+https://\S+", url, text))
    shutil.copy(ROOT / "examples" / "anthropic_solution" / "solve.py", "solve.py")
    # tp asks its site for prices unless it has fresh ones.
    prices = [
        {"model_prefix": model, "input_per_mtok": price[0], "output_per_mtok": price[1]}
        for model, price in TIERS.items()
    ]
    table = {"unit": "usd_per_mtok", "prices": prices, "fetched_at": time.time()}
    monkeypatch.setenv("TRAP_PRICING_CACHE", str(write("prices.json", json.dumps(table)).resolve()))
    for name in ("TRAPSTREET_URL", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, provider.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    program = needs(shutil.which("tp", path=ROOT / ".venv-trap" / "bin"), "trap-cli: run make test")
    provider.respond = small_tier_misses
    for model, arguments in re.findall(r"^MODEL=(\S+) tp (.*)", page, re.M):
        done = subprocess.run(
            [program, *shlex.split(arguments)],
            env=os.environ | {"MODEL": model},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr  # even for the tier that fails


def test_the_guide_leads_from_a_trap_yaml_to_the_cheapest_tier(provider, monkeypatch):
    python("-m", "builder", *"grid --lengths 1k --depths 50 --samples 2 --out repo/task".split())
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@test.example"]
    for step in ("init -q -b main", "add .", "commit -q -m test"):
        subprocess.run([*git, *step.split()], cwd="repo", check=True)
    url = f"git+{Path('repo').resolve().as_uri()}@main#subdirectory=task"
    follow_the_guide(url, provider, monkeypatch)
    read = sum(request.tokens for request in provider.requests[:2])
    costs = [pytest.approx((read * rate + 10 * out) / 1e6) for rate, out in TIERS.values()]

    joined = needlework.load(*sorted(Path().glob(".trap/runs/*/*/*/report.json")))
    assert [solver.name for solver in joined.solvers] == [f"my-agent ({m})" for m in TIERS]
    assert [solver.cost_usd for solver in joined.solvers] == costs
    assert (joined.cheapest, joined.exit_status) == ("my-agent (claude-sonnet-4-6)", 1)

    ours = needlework.run(config="tiers.yaml", no_report=True)
    assert [solver.cost_usd for solver in ours.solvers] == costs
    assert (ours.cheapest, [solver.n_passed for solver in ours.solvers]) == ("sonnet", [0, 2, 2])


def test_the_repo_is_a_solution_that_says_when_no_model_answers(tp):
    assert tp(ROOT, "-t", "retrieval_clean")["grader_metrics"]["n_passed"] == 5
    assert "baseline/keyword" in next(Path("workspace").glob("**/solution/stderr")).read_text()


def test_a_private_edition_runs_wherever_it_is_moved_and_controls_do_not_count(tp):
    flags = "--seed 9 --shape implied --lengths 1k --depths 50 --samples 1 --out made"
    assert python("-m", "builder", "grid", *flags.split()).returncode == 0
    report = tp(solution(SOLVE, Path("made").rename("moved here").resolve()))
    assert (len(report["cases_results"]), report["grader_metrics"]["n_total"]) == (2, 1)
    assert report["grader_metrics"]["n_scored"] == 1


@pytest.mark.parametrize("ending", ["exit 1", "exec sleep 9"])
def test_a_solution_that_crashes_or_times_out_scores_nothing(tp, ending):
    python("-m", "builder", *"grid --lengths 500 --depths 0 --samples 1 --out made".split())
    answer = json.loads(next(Path("made").rglob("answer.json")).read_text())["answer"]
    report = tp(solution(f"sh -c 'echo {answer}; {ending}'", Path("made").resolve(), timeout=1))
    assert report["cases_results"][0]["metrics"]["outcome"] == "error"
    assert (report["grader_metrics"]["score"], report["grader_metrics"]["n_total"]) == (0, 1)


def test_a_prompt_over_the_window_of_solves_model_is_too_long_and_no_failed_call(tp, provider):
    python("-m", "builder", *"grid --lengths 500,4k --depths 0 --samples 1 --out made".split())
    model = f"-m openai/small --api-base {provider.url} --window openai/small=2000"
    tp(solution(f"{SOLVE} {model}", Path("made").resolve()))
    report = needlework.load(next(Path("workspace").rglob("report.json")))
    [solver] = report.solvers
    assert (solver.outcomes, solver.complete) == ({"correct": 1, "too_long": 1}, True)
    assert (report.exit_status, "again" in report.verdict) == (1, False)


@pytest.mark.parametrize("vendor", ["anthropic", "openai"])
def test_the_examples_answer_through_their_vendors_clients(tp, provider, vendor):
    python("-m", "builder", *"grid --lengths 500 --depths 0 --samples 1 --out made".split())
    example = Path(shutil.copytree(ROOT / "examples" / f"{vendor}_solution", "example"))
    text = (example / "trap.yaml").read_text()
    write(example / "trap.yaml", text.replace("../../tasks/core_needle_in_haystack", "../made"))
    settings = {f"{vendor.upper()}_BASE_URL": provider.url, f"{vendor.upper()}_API_KEY": "key"}
    report = tp(example, python_first=Path(sys.executable).parent, **settings)
    assert (report["grader_metrics"]["score"], len(provider.requests)) == (1, 1)


def test_solve_prints_the_models_reply_alone_and_never_an_error(provider):
    manifest = json.dumps({"inputs_dir": str(CORE / "inputs" / "clean_a")})
    settings = {"TRAP_MANIFEST": manifest, "NEEDLEWORK_MODEL": "anthropic/claude-haiku-4-5"}
    env = os.environ | settings | {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": "key"}
    answer = json.loads((CORE / "expected/clean_a/answer.json").read_text())["answer"]
    assert command("solve", env=env).stdout == f"{answer}\n"
    provider.respond = lambda request: refusal(401, answer)
    failed = command("solve", env=env)
    assert (failed.stdout, failed.returncode) == ("", 3)


def test_the_earlier_clis_variables_work_on_the_oldest_python():
    def judges(verb, payload):
        arguments = [needs(oldest_python(), "Python 3.9"), "-B", ROOT / "judges", verb]
        return json.loads(
            subprocess.check_output(arguments, env={"TRAPTASK_PAYLOAD": json.dumps(payload)})
        )

    inputs = {path.name: str(path) for path in (CORE / "inputs" / "api_tiers").iterdir()}
    reply = command("solve", env=os.environ | {"INPUTS": json.dumps(inputs)}).stdout
    outputs = {
        "case_stdout": write("out", reply),
        "case_meta.json": write("meta", '{"exit_code": 0}'),
    }
    expected = {"answer.json": str(CORE / "expected/api_tiers/answer.json")}
    verdict = judges(
        "judge", {"expected": expected, "outputs": {k: str(v) for k, v in outputs.items()}}
    )
    assert judges("grade", [{"case_id": "a", "metrics": verdict, "duration": 1}])["passed"] is True


def test_a_run_of_a_built_grid_has_its_heatmap_and_joins_no_other_task(tp):
    flags = "grid --shape absent --lengths 1k,2k --depths 0,50 --samples 1 --out made"
    python("-m", "builder", *flags.split())
    tp(solution(f"{sys.executable} {ROOT}/examples/agents/grep_command.py", Path("made").resolve()))
    [path] = Path("workspace").rglob("report.json")
    report = needlework.load(path)
    [solver] = report.solvers
    assert (report.task, solver.effective_length, solver.n_independent) == ("grid", 2_000, 4)
    assert solver.heatmaps[0].depths == [0, 50]

    needlework.run("grid", "baseline/keyword", lengths="1k", out="lookup", no_report=True)
    needlework.run("core", "baseline/keyword", out="core", no_report=True)
    for run in ("lookup", "core"):
        with pytest.raises(needlework.UserError, match="Report them apart"):
            needlework.load(run, path)
