import json
import os
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

import needlework
from docs.schemas import json_schema
from needlework import UserError
from needlework.request.config import ConfigFile, read_config
from tests.helpers import CORE, ROOT, ask, command, everything_in, write
from tests.stand_in import serving

SMALL = "task: grid\nlengths: [1k]\ndepths: 50\nsamples: 2\nno_report: true\nout: run\n"
SCHEMA = ROOT / "schemas" / "config.schema.json"


def config(solvers, top=SMALL, name="models.yaml"):
    lines = "".join(f"  {key}: {json.dumps(fields)}\n" for key, fields in solvers.items())
    return write(name, f"version: 1\n{top}solvers:\n{lines}")


def test_each_solver_has_its_own_server_key_and_settings(provider, monkeypatch):
    monkeypatch.setenv("FIRST", "secret-of-the-first")
    monkeypatch.setenv("SECOND", "secret-of-the-second")
    with serving() as other:
        low = {"api_base": provider.url, "api_key_env": "FIRST", "params": {"temperature": 0.5}}
        brief = {"api_base": other.url, "api_key_env": "SECOND", "system": "Be brief."}
        solvers = {
            "low": {"model": "openai/m", "price": [1, 4], "window": "128k", **low},
            "brief": {"model": "openai/m", "price": "2,8", **brief},
            "rag": {"model": "baseline/keyword", "retriever": "bm25", "top_k": 2},
            "alone": {"retriever": "bm25"},
        }
        report = needlework.run(config=config(solvers))
    low, brief, rag, alone = report.solvers
    assert [s.name for s in report.solvers] == list(solvers)
    assert {r.headers["authorization"] for r in provider.requests} == {"Bearer secret-of-the-first"}
    assert {r.headers["authorization"] for r in other.requests} == {"Bearer secret-of-the-second"}
    assert [r.body.get("temperature") for r in provider.requests + other.requests] == [
        *(0.5, 0.5),
        *(None, None),
    ]
    assert (low.settings, low.window, low.endpoint) == ({"temperature": 0.5}, 128_000, provider.url)
    assert (brief.settings, rag.settings["top_k"]) == ({"system": "Be brief."}, 2)
    assert (report.cheapest, alone.retrieval["rate"].score) == ("alone", 1)
    assert "secret-of" not in everything_in("run")


def test_flags_come_before_a_solvers_fields_and_those_before_the_options(provider):
    top = f"{SMALL}api_base: {provider.url}\nparams: {{temperature: 0.1, top_p: 0.1, seed: 1}}\n"
    own = {"model": "openai/m", "params": {"temperature": 0.2, "top_p": 0.2}}
    path = config({"a": own, "b": "openai/other"}, top)
    done = command("run", "--config", path, "-m", "a", "--param", "top_p=0.3", "--samples", "1")
    [request] = provider.requests
    assert [request.body[name] for name in ("seed", "temperature", "top_p")] == [1, 0.2, 0.3]
    assert "temperature=0.2" in done.stdout


def test_paths_are_taken_from_the_configs_folder():
    write("set/agent.py", "def f(prompt):\n    return prompt.messages[-1]['content'][:4]")
    write("set/my.j2", "1234 {{ document }} {{ question }}")
    write("set/reply.txt", "5678")
    write("set/text.txt", "A harbour is here. " * 300)
    write("set/spec.yaml", "lengths: 1k")
    solvers = {
        "f": {"function": "agent.py:f", "template": "my.j2"},
        "c": {"command": "cat reply.txt"},
    }
    path = config(solvers, "task: spec.yaml\ncorpus: text.txt\nout: run\n", "set/models.yaml")
    report = needlework.run(config=path, no_report=True)
    assert [row["reply"] for row in report.rows()] == ["1234", "5678"]
    assert "harbour" in everything_in("set/run")


def test_a_language_file_and_a_junit_file_are_taken_from_the_configs_folder_too():
    english = (ROOT / "builder" / "languages" / "en.yaml").read_text()
    write("set/mine.yaml", english.replace("magic", "secret"))
    path = write("set/c.yaml", f"{SMALL}language: mine.yaml\njunit: out.xml")
    assert "secret codeword" in needlework.cases(config=path)[0]["input"][0]["content"]
    assert read_config(path).options["junit"] == Path("set/out.xml")


def test_every_command_that_takes_solvers_takes_a_config(provider, monkeypatch):
    solver = {"model": "openai/gpt-4o-mini", "api_base": provider.url, "system": "Be brief."}
    path = config({"mini": solver}, SMALL + "max_length: 1k\n")
    [estimate] = needlework.estimate(config=path)
    assert (estimate.name, estimate.requests) == ("mini", 2)
    [requests] = needlework.export_batch(config=path)
    assert "Be brief." in requests.read_text()
    assert needlework.limit(config=path, out="limit").solvers[0].effective_length == 1_000
    manifest = json.dumps({"inputs_dir": str(CORE / "inputs" / "clean_a")})
    done = command("solve", "--config", path, env=os.environ | {"TRAP_MANIFEST": manifest})
    assert done.stdout.strip().isdigit()


def test_a_renamed_solver_keeps_its_replies_and_two_alike_have_their_own(provider):
    same = {"model": "openai/m", "api_base": provider.url}
    sent = []
    for names in (["a"], ["b"], ["c", "b"], ["b", "c"]):
        needlework.run(config=config(dict.fromkeys(names, same)))
        sent.append(len(provider.requests))
    assert sent == [2, 2, 4, 4]
    assert [solver.name for solver in needlework.load("run").solvers] == ["b", "c"]


def test_a_config_is_read_only_when_it_is_named():
    for name in ("needlework.yaml", "models.yaml", "config.yaml"):
        write(name, "not: [valid")
    assert needlework.run("core", "baseline/keyword", no_report=True).exit_status == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("solver: {}", "unknown field solver. Did you mean solvers?"),
        ("version: 2\nnew_field: 1", "Upgrade"),
        ("config: other.yaml", "unknown field config"),
        ("solvers: {a: {model: openai/m, price: [0,15,0,60]}}", "did you mean 0.15,0.60?"),
        ("prices: {m: [2.5e-6, 1e-5]}", "prices.m: this seems to be for one token"),
        ("solvers: {a: {model: openai/m, system: brief.txt}}", "brief.txt looks like a path"),
        ("concurrency: many", "concurrency: give a whole number"),
        ("solvers: [a]", "solvers: give"),
        ("solvers: {a: {modle: x}}", "solvers.a: unknown field modle. Did you mean model?"),
        ("solvers: {a: {system: x}}", "solvers.a: nothing answers"),
        ("solvers: {a: {model: openai/m, command: x}}", "both model and command"),
        ("solvers: {a: {model: openai/m, price: 3}}", "solvers.a.price: give IN,OUT"),
        ("solvers: {a: {model: openai/m, window: wide}}", "solvers.a.window: cannot read"),
        ("solvers: {a: {model: openai/m, api_base: 'host:80'}}", "api_base: start it with http"),
        ("solvers: {a: {model: openai/m, api_key_env: sk-my-secret-1}}", "api_key_env: give the"),
        ("solvers: {a: {model: openai/m, api_key: sk-my-secret-1}}", "Did you mean api_key_env?"),
        ("solvers: {a: {model: openai/m, api_key_env: UNSET}}", "UNSET is not set"),
        ("solvers: {a: {model: openai/m, template: gone.j2}}", "solvers.a: The template"),
        ("solvers: {a: {model: openai/m, retriever: bm52}}", "Did you mean bm25?"),
        ("solvers: {a: {model: openai/m, top_k: 3}}", "top_k means nothing without a retriever"),
        ("solvers: {a: {command: cat, params: {a: 1}}}", "params means nothing to a command"),
        ("solvers: {a: openai/m, a: openai/n}", "a is given twice"),
        ("solvers: {a: baseline/keyword}\nprices: {b: [1, 2]}", "prices is for b"),
    ],
)
def test_a_mistake_gets_one_line_with_the_file_the_field_and_the_fix(text, message):
    with pytest.raises(UserError) as caught:
        needlework.run(config=write("models.yaml", text))
    line = str(caught.value)
    assert line.startswith("models.yaml") and message in line
    assert "\n" not in line and "my-secret" not in line
    assert not Path("runs").exists()


def test_a_mistake_in_the_last_solver_spends_nothing_on_the_first(provider):
    good = {"model": "openai/m", "api_base": provider.url}
    with pytest.raises(UserError, match="UNSET"):
        needlework.run(config=config({"a": good, "b": good | {"api_key_env": "UNSET"}}))
    with pytest.raises(UserError, match=r"no solver named smal\. Did you mean small"):
        needlework.run(solvers="smal", config=config({"small": good}))
    assert not provider.requests


def test_the_api_takes_what_the_flags_take(provider):
    model = "openai/m"
    typed = {"concurrency": "8", "windows": {model: "8k"}, "prices": {model: "1,5"}}
    [solver] = ask(provider, model, max_cost="2", **typed).solvers
    assert (solver.window, solver.score, solver.cost_usd > 0) == (8_000, 1, True)


@pytest.mark.parametrize(
    "options",
    [
        {"prices": {"openai/m": 1}},
        {"prices": [1, 2]},
        {"windows": {"openai/m": None}},
        {"concurrency": 2.5},
        {"params": "temperature=0"},
        {"max_cost": float("nan")},
        {"retrievers": object()},
        {"tags": {}},
        {"out": 3.5j},
    ],
)
def test_what_no_flag_takes_is_a_user_error(provider, options):
    with pytest.raises(UserError):
        ask(provider, "openai/m", **options)


def test_an_object_is_a_retriever():
    class Everything:
        def index(self, documents):
            self.texts = [document.text for document in documents]

        def search(self, query, k):
            return self.texts

    options = {"lengths": "1k", "collections": 3, "depths": 50, "no_report": True}
    report = needlework.run("rag", retrievers=[Everything(), Everything], **options)
    assert [(s.name, s.score) for s in report.solvers] == [("Everything", 1), ("Everything 2", 1)]


@pytest.mark.parametrize("typed", ["3", "1.1", "1.10", "1.0", "007", "1e3", "v2"])
def test_a_version_is_kept_as_typed_and_params_keep_their_types(typed):
    entry = f"{{command: cat, version: {typed}, params: {{version: 1.10, n: 1, t: 1.0, s: '1'}}}}"
    [(name, read)] = read_config(write("c.yaml", f"solvers:\n  4.10: {entry}")).solvers.items()
    assert (name, read.version) == ("4.10", typed)
    assert json.dumps(read.params) == '{"version": 1.1, "n": 1, "t": 1.0, "s": "1"}'


def test_the_published_schema_is_current():
    today = json.dumps(json_schema(ConfigFile), indent=2) + "\n"
    assert SCHEMA.read_text() == today, "Run `make docs`."
    jsonschema.Draft202012Validator.check_schema(json.loads(today))


def test_every_shipped_config_passes_the_schema_and_the_model():
    files = [path.read_text() for path in (ROOT / "examples").rglob("*.yaml")]
    pages = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    blocks = re.findall(r"^```yaml\n(.*?)^```", pages, re.S | re.M)
    configs = [text for text in files + blocks if re.search("^solvers:", text, re.M)]
    assert len(configs) >= 3
    for text in configs:
        jsonschema.validate(yaml.safe_load(text), json.loads(SCHEMA.read_text()))
        assert read_config(write("c.yaml", text)).solvers


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("{tags: a, top_k: 5, chunk_size: '128,256', reply_tokens: 2k, lengths: 1000}", True),
        ("solvers: {a: openai/m, b: {command: cat, price: '1,5', window: 8k, version: 1.1}}", True),
        ("lenghts: 1k", False),
        ("concurrency: 0", False),
        ("effective: best", False),
        ("solvers: {a: {modle: openai/m}}", False),
    ],
)
def test_the_schema_and_the_model_agree(text, is_valid):
    assert (
        jsonschema.Draft202012Validator(json_schema(ConfigFile)).is_valid(yaml.safe_load(text))
        == is_valid
    )
    try:
        read_config(write("c.yaml", text))
    except UserError:
        assert not is_valid
    else:
        assert is_valid
