"""The shapes. Each is one module here that defines `SHAPE`, and is known by the module's name."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from builder.plot import Shape

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def shape(name: str) -> Shape:
    found: Shape = importlib.import_module(f"{__name__}.{name}").SHAPE
    return found


@cache
def data(name: str) -> Any:
    """The YAML file beside a shape's module."""
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_bytes())
