"""`python -m docs.schemas`: rewrites the JSON Schemas of specs and configs."""

import json
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from builder.spec.file import SpecFile
from builder.support.validation import Model
from needlework.request.config import ConfigFile


def json_schema(model: type[Model]) -> dict[str, Any]:
    """What its file in `schemas/` holds, for editors."""
    return {"$schema": _Schema.schema_dialect} | model.model_json_schema(schema_generator=_Schema)


class _Schema(GenerateJsonSchema):
    def list_schema(self, schema: core_schema.ListSchema) -> JsonSchemaValue:
        """One item may stand for a list."""
        listed = super().list_schema(schema)
        return {"anyOf": [listed, listed["items"]]}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def main() -> None:
    for name, model in (("task", SpecFile), ("config", ConfigFile)):
        path = Path(__file__).parents[1] / "schemas" / f"{name}.schema.json"
        path.write_text(json.dumps(json_schema(model), indent=2) + "\n")


if __name__ == "__main__":
    main()
