"""The manual says what the code does. `make docs` rewrites the outputs that its pages show."""

import json
import os
import re
import shutil
from dataclasses import fields
from pathlib import Path

import pytest
import typer.main

import needlework
from builder.case import Expected, Labels
from builder.spec.file import SpecFile
from builder.spec.resolved import Spec
from docs import tables
from needlework.analysis.choices import Choice
from needlework.analysis.comparison import Change
from needlework.analysis.rates import NOT_IN_JSON
from needlework.analysis.summary import SolverSummary
from needlework.cli.app import app
from needlework.providers.catalog import table
from needlework.render import glossary
from needlework.request.config import SolverEntry
from needlework.runner.estimates import Estimate
from needlework.store.rows import Row
from tests import transcripts
from tests.helpers import ROOT, python, write

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CONTRIBUTING = ROOT / "CONTRIBUTING.md"
PAGES = [*MANUAL, CONTRIBUTING, ROOT / "CHANGELOG.md", ROOT / "benchmarks" / "README.md"]
# Such a command needs a key, a server, a download or the reader's own files, or it takes long.
CANNOT_RUN = re.compile(
    r"MODEL|\$LOCAL|anthropic/|openai/|ollama_chat/|dense"
    r"|solve\.py|mine\.py|my-solution|\.jsonl|\.eval|\.trap/|^python -m builder( --check)?$"
)


def page_text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def name_of(page):
    return str(page.relative_to(ROOT))


def with_blocks(*languages):
    marks = [f"```{language}\n" for language in languages]
    return [p for p in PAGES if any(mark in p.read_text(encoding="utf-8") for mark in marks)]


def among_its_files(page):
    text = page.read_text(encoding="utf-8")
    shutil.copytree(ROOT / "examples", "examples")
    transcripts.save_files(text)
    return text


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", with_blocks("console"), ids=name_of)
def test_the_commands_print_what_the_page_shows(page):
    text = among_its_files(page)
    today = transcripts.replayed(text)
    if os.environ.get("NEEDLEWORK_REWRITE_DOCS"):
        page.write_text(today, encoding="utf-8")
    else:
        assert text == today, "If the new output is right, run `make docs` and reread the page."


@pytest.mark.parametrize("page", with_blocks("sh"), ids=name_of)
def test_the_other_commands_run_or_at_least_have_flags_that_exist(page):
    shell = transcripts.Shell()
    for command in transcripts.commands_without_output(among_its_files(page)):
        words = transcripts.words_of(command)
        if CANNOT_RUN.search(" ".join(words)):
            transcripts.parse(words)
        else:
            shell.run(command)
            assert shell.status == 0, command


def test_no_doc_help_or_example_names_a_model_that_has_a_date_of_retirement():
    sources = [*ROOT.glob("examples/**/*.*"), *ROOT.glob("needlework/cli/*.py")]
    paths = [*PAGES, *(path for path in sources if path.suffix in (".py", ".yaml", ".md", ".sh"))]
    words = {word for path in paths for word in re.findall(r"[\w./-]*\w", path.read_text())}
    names = {name for word in words for name in (word, word.partition("/")[2])} & table().keys()
    assert "claude-haiku-4-5" in names
    assert [name for name in names if "deprecation_date" in table()[name]] == []


def names_of(record):
    encoded = getattr(record, "__struct_encode_fields__", None)
    return encoded or [f.name for f in fields(record) if f.metadata != NOT_IN_JSON]


@pytest.mark.parametrize(
    ("names", "pages"),
    [
        (needlework.__all__, "python-api.md"),
        (list(SolverEntry.model_fields), "config.md"),
        (list(Spec.model_fields), "spec.md ../CONTRIBUTING.md"),
        (list(SpecFile.model_fields), "spec.md"),
        (glossary.OUTCOMES, "scoring.md"),
        *((names_of(each), "reports.md") for each in (SolverSummary, Choice, Change, Estimate)),
        *((names_of(each), "run-formats.md") for each in (Row, Expected, Labels)),
    ],
)
def test_every_public_name_and_field_is_in_the_reference(names, pages):
    text = "".join(map(page_text, pages.split()))
    assert [name for name in names if not re.search(rf"`(needlework\.)?{name}[`(]", text)] == []


def test_every_generated_table_is_in_the_manual_and_current():
    text = "".join(page.read_text(encoding="utf-8") for page in MANUAL)
    assert sorted(re.findall(r"<!-- table: (\w+)", text)) == sorted(tables.TABLES)
    assert text == tables.with_current_tables(text), "Run `make docs`."


def test_a_table_that_lacks_a_flag_is_not_current():
    page = page_text("commands.md")
    stale = re.sub(r"\| `--max-cost.*\n", "", page)
    assert stale != page == tables.with_current_tables(stale)


def test_the_readme_links_to_every_page():
    readme, *pages = MANUAL
    assert [page.name for page in pages if f"(docs/{page.name}" not in readme.read_text()] == []


def test_every_page_that_the_code_names_exists():
    folders = ("benchmarks", "builder", "examples", "judges", "needlework")
    files = [
        p for name in folders for end in ("py", "yaml") for p in ROOT.glob(f"{name}/**/*.{end}")
    ]
    named = {
        n for p in files for n in re.findall(r"(?<![\w/])docs/[\w-]+\.md", p.read_text("utf-8"))
    }
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_flag_is_in_the_manual():
    text = "".join(page.read_text(encoding="utf-8") for page in MANUAL)
    commands = typer.main.get_command(app).commands.values()
    spellings = [each.opts for command in commands for each in command.params]
    flags = {max(opts, key=len) for opts in spellings if opts[0].startswith("-")}
    assert "--max-cost" in flags
    assert [flag for flag in flags if not re.search(rf"[ `]{flag}[ `,\n]", text)] == []


def test_the_code_map_names_files_and_functions_that_exist():
    text = " ".join(CONTRIBUTING.read_text("utf-8").split())
    paths = re.findall(r"`((?:builder|judges|needlework|tasks|tests)/[\w/.]*)`", text)
    places = re.findall(r"`(\w+)` in `([\w/]+\.py)`", text)
    assert paths and places
    assert [path for path in paths if not (ROOT / path).exists()] == []
    for name, path in places:
        source = (ROOT / path).read_text(encoding="utf-8")
        assert re.search(rf"^ *(def |class |){name}\b", source, re.M), (name, path)


USE_THE_ADDITIONS = """
import json, needlework
small = {"lengths": "1k", "samples": 1, "no_report": True}
solvers = ["baseline/first-number", "baseline/largest-number", "fixed:no idea"]
shaped = needlework.run("grid", solvers, shape="earliest", **small)
retrieved = needlework.run("grid", retrievers="shared_words", top_k=50, out="retrieved", **small)
italian = needlework.cases("grid", language="it", lengths="1k")[0]["input"][0]["content"]
first = lambda prompt: prompt.document.split()[0]
wrapped = needlework.run("grid", first, wrappers="reversed", out="wrapped", **small)
openings = [[result.reply.text for result in each.results] for each in wrapped.solvers]
print(json.dumps([shaped.rows(), retrieved.solvers[0].score, italian, openings]))
"""


def test_the_additions_in_the_code_map_work_in_a_copy_of_the_source():
    for package in ("builder", "judges", "needlework", "tasks/grid"):
        shutil.copytree(ROOT / package, package)
    for path, code in re.findall(
        r"```python\n# (\S+)\n(.*?)```", CONTRIBUTING.read_text("utf-8"), re.S
    ):
        write(path, (Path(path).read_text("utf-8") if Path(path).exists() else "") + code)
    registry = Path("needlework/solvers/registry.py")
    listed = "from needlework.solvers import fixed\n_KINDS = (fixed.KIND, "
    write(registry, registry.read_text(encoding="utf-8").replace("_KINDS = (", listed))
    english = Path("builder/languages/en.yaml").read_text(encoding="utf-8")
    italian = english.replace("code: en", "code: it").replace("The magic codeword for", "Il codice")
    write("builder/languages/it.yaml", italian)

    done = python("-c", USE_THE_ADDITIONS)
    assert done.returncode == 0, done.stderr
    rows, retrieved, document, (plain, reversed_) = json.loads(done.stdout)
    replies = {(row["solver"], row["case"]): row["reply"] for row in rows}
    for row in rows:
        assert row["shape"] == "earliest"
        assert replies["fixed:no idea", row["case"]] == "no idea"
        assert int(replies["baseline/largest-number", row["case"]]) >= int(row["answer"])
    assert (len(rows), retrieved) == (15, 1)
    assert "Il codice" in document
    assert plain != reversed_
