"""Tasks by git URL, from repositories in the test's own folder."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import needlework
from builder.export.trap_task import write_task
from builder.spec.overrides import Overrides
from builder.task import load_task
from needlework import UserError
from needlework.request import Request
from needlework.request.remote import GitUrl
from tests.helpers import ROOT, write

SPEC = "lengths: 1k\ndepths: 50\nsamples: 2\n"
MARKING = "from pathlib import Path\nPath({!r}).touch()\n"


def git(*arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@test.example"]
    return subprocess.check_output(["git", "-C", "theirs", *who, *arguments], text=True).strip()


def commit(files=None):
    Path("theirs").mkdir(exist_ok=True)
    for name, text in (files or {}).items():
        write(f"theirs/{name}", text)
    git("init", "-q", "-b", "main")
    git("add", ".")
    git("commit", "-q", "-m", "test")
    return git("rev-parse", "HEAD")


def url(rest="@main#subdirectory=task"):
    return f"git+{Path('theirs').resolve().as_uri()}{rest}"


def answers(task, **options):
    return [case["target"] for case in needlework.cases(task, **options)]


def build(folder, **flags):
    task = load_task("grid", Overrides(lengths="1k", depths=50, samples=2, **flags))
    write_task(task.for_trap(), Path(folder))


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("git+https://h.example/o/r@v1#subdirectory=a/b", ("https://h.example/o/r", "v1", "a/b")),
        ("https://u:p@h.example/r.git", ("https://u:p@h.example/r.git", "HEAD", "")),
        (
            "git+ssh://git@h.example/r@fix/x#egg=e&subdirectory=a/",
            ("ssh://git@h.example/r", "fix/x", "a"),
        ),
        ("git@h.example:o/r.git@abc1234", ("git@h.example:o/r.git", "abc1234", "")),
        ("tasks/me@work", None),
        ("grid", None),
    ],
)
def test_traps_forms_of_url_are_read(typed, parts):
    assert GitUrl.of(typed) == (parts and GitUrl(*parts))


def test_a_login_is_not_kept_and_sshs_user_is():
    typed = "git+https://me:secret@h.example/r@v1#subdirectory=a"
    assert GitUrl.of(typed).source == "git+https://h.example/r#subdirectory=a"
    assert Request("run", {}).words(typed, ())[2] == typed.replace("me:secret@", "")
    assert Request("run", {}).words("git+ssh://git@h.example/r", ())[2].endswith("git@h.example/r")


def test_a_branch_is_followed_and_a_commit_needs_no_server_again():
    first = commit({"task/task.yaml": SPEC})
    git("tag", "-a", "v1", "-m", "v1")
    old = answers("theirs/task")
    commit({"task/task.yaml": f"{SPEC}seed: 2\n"})
    new = answers("theirs/task")
    assert old != new
    for rev, expected in ((f"@{first[:8]}", old), ("@v1", old), ("@main", new), ("", new)):
        assert answers(url(f"{rev}#subdirectory=task")) == expected
    assert len(list(Path("cache/tasks").glob("*/*"))) == 2
    shutil.rmtree("theirs")
    assert answers(url(f"@{first}#subdirectory=task")) == old
    with pytest.raises(UserError, match="Cannot fetch"):
        answers(url())


def test_a_run_keeps_its_folder_and_replies_when_the_branch_moves(provider):
    commit({"task/task.yaml": SPEC})
    config = write("c.yaml", f"task: {url()}\napi_base: {provider.url}\nno_report: true")
    first = needlework.run(solvers="openai/m", config=config)
    commit({"README.md": "Another commit, and the same cases."})
    second = needlework.run(solvers="openai/m", config=config)
    assert (first.folder, len(provider.requests)) == (second.folder, 2)

    commit({"other/task/task.yaml": f"{SPEC}seed: 2\n"})
    other = needlework.run(url("@main#subdirectory=other/task"), "baseline/keyword", no_report=True)
    assert other.folder != first.folder


def test_a_task_at_the_top_is_named_after_its_repository_and_may_have_a_corpus():
    commit({"task.yaml": f"{SPEC}corpus: text", "text/a.txt": "A harbour is here. " * 300})
    [case, _] = needlework.cases(url(""))
    assert "harbour" in case["input"][0]["content"]
    assert needlework.run(url(""), "baseline/keyword", no_report=True).task == "theirs"


def test_no_judge_setup_command_or_filter_of_the_task_is_run(monkeypatch):
    build("theirs/task")
    mark = Path("ran").resolve()
    listing = Path("theirs/task/traptask.yaml")
    listing.write_text(f"{listing.read_text()}setup_cmd: touch {mark}\n")
    script = MARKING.format(str(mark))
    commit({"task/judges/__main__.py": script, ".gitattributes": "* filter=mine eol=crlf\n"})
    hook = write("hooks/post-index-change", f"#!/bin/sh\ntouch {mark}\n")
    hook.chmod(0o755)
    settings = (
        f'[filter "mine"]\nsmudge = touch {mark}\n[core]\nhooksPath = {hook.parent.resolve()}'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write("gitconfig", settings).resolve()))
    assert needlework.run(url(), "baseline/keyword", no_report=True).solvers[0].n_passed == 2
    assert not mark.exists()
    assert b"\r" not in next(Path("cache").rglob("document.txt")).read_bytes()


@pytest.mark.parametrize("lines", ["shape: own.py", "groups: [{shape: 'own.py:SHAPE'}]"])
def test_a_shape_of_its_own_is_refused_and_not_loaded(lines):
    mark = Path("ran").resolve()
    commit({"task/task.yaml": SPEC + lines, "task/own.py": MARKING.format(str(mark))})
    for rest in ("#subdirectory=task", "#subdirectory=task/task.yaml"):
        with pytest.raises(UserError, match="has a shape of its own"):
            answers(url(rest))
    assert not mark.exists()


def test_so_is_one_that_a_built_task_was_made_from_but_not_the_users_own():
    shape = str(ROOT / "examples" / "own_shape.py")
    build("theirs/task", shape=shape)
    commit({"plain/task.yaml": SPEC})
    with pytest.raises(UserError, match="has a shape of its own"):
        answers(url())
    assert answers(url("#subdirectory=plain"), shape=shape)


@pytest.mark.parametrize("field", ["corpus", "questions", "language", "tokenizer"])
@pytest.mark.parametrize("path", ["{mine}", "~/mine.yaml", "../../../../../../mine.yaml"])
def test_a_spec_cannot_name_the_users_files(field, path, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    mine = write("mine.yaml", "A private line. " * 300).resolve()
    commit({"task/task.yaml": f"{SPEC}{field}: {path.format(mine=mine)}"})
    with pytest.raises(UserError, match=f"takes its {field} from outside its repository"):
        answers(url())


def test_a_link_to_the_users_files_is_left_out():
    mine = write("mine.txt", "A private line. " * 300).resolve()
    write("theirs/shared/a.txt", "A harbour is here. " * 300)
    write("theirs/task/task.yaml", f"{SPEC}corpus: text")
    Path("theirs/task/text").symlink_to("../shared")
    Path("theirs/shared/b.txt").symlink_to(mine)
    commit()
    text = json.dumps(needlework.cases(url()))
    assert "harbour" in text and "private" not in text
    assert not list(Path("cache").rglob("b.txt"))


def test_a_built_task_runs_as_built_and_never_reads_its_corpus_here():
    write("mine.txt", "A harbour is here. " * 300)
    build("theirs/task", corpus="mine.txt")
    commit()
    assert answers(url()) == answers("theirs/task")
    assert answers("theirs/task", seed=5)
    with pytest.raises(UserError, match=r"mine\.txt"):
        answers(url(), seed=5)


@pytest.mark.parametrize("listing", ["dirs: {{inputs: {0}/inputs}}", "cases: [{{id: {0}}}]"])
def test_its_cases_cannot_be_the_users(listing):
    build("mine")
    commit({"task/traptask.yaml": listing.format(Path("mine").resolve())})
    with pytest.raises(UserError, match="takes its cases from outside"):
        answers(url())


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("@mian#subdirectory=task", "no branch, tag or commit mian"),
        ("@abcdef123#subdirectory=task", "no branch, tag or commit abcdef123"),
        ("@main#subdirectory=tsak", "has no tsak"),
        ("@main#subdirectory=..", "has no .."),
        ("@main#task", "#subdirectory=PATH"),
        ("@main", "no task at its top"),
    ],
)
def test_a_mistake_in_the_url_gets_one_line(rest, message):
    commit({"task/task.yaml": SPEC})
    with pytest.raises(UserError) as caught:
        answers(url(rest))
    assert message in str(caught.value) and "\n" not in str(caught.value)
    assert not list(Path("cache").glob("tasks/*/.*"))
