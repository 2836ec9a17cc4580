import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator

from builder.spec.file import SpecFile
from docs.schemas import json_schema
from tests.helpers import ROOT

SCHEMA = ROOT / "schemas" / "task.schema.json"


def shipped_specs():
    """Each as an editor parses it. A spec says how long its documents are, and names no solver."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("tasks/*/*.md")]
    texts = {
        f"{page.relative_to(ROOT)}#{number}": block
        for page in pages
        for number, block in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S))
    }
    for path in [*ROOT.glob("tasks/*/task.yaml"), *ROOT.glob("examples/**/*.yaml")]:
        texts[str(path.relative_to(ROOT))] = path.read_text()
    return {
        place: text
        for place, text in texts.items()
        if re.search(r"^(lengths|groups|documents|questions):", text, re.M)
        and not re.search(r"^(solvers|task|models?):", text, re.M)
    }


def errors_in(text):
    validator = Draft202012Validator(json.loads(SCHEMA.read_text()))
    return [error.message for error in validator.iter_errors(yaml.safe_load(text))]


def test_the_schema_is_that_of_the_model():
    """`make docs` writes it anew."""
    current = json.dumps(json_schema(SpecFile), indent=2) + "\n"
    assert SCHEMA.read_text() == current
    Draft202012Validator.check_schema(json_schema(SpecFile))
    assert json_schema(SpecFile)["properties"].keys() == SpecFile.model_fields.keys()


def test_every_shipped_spec_passes_it():
    specs = shipped_specs()
    assert {str(path.relative_to(ROOT)) for path in ROOT.glob("tasks/*/task.yaml")} < set(specs)
    assert "docs/spec.md#0" in specs
    assert {place: errors_in(text) for place, text in specs.items() if errors_in(text)} == {}


@pytest.mark.parametrize(
    "text", ["lenghts: 1k", "samples: 0", "groups: [{haystack: log}]", "needles: [{text: A fact.}]"]
)
def test_a_mistake_fails_it(text):
    assert errors_in(text)
