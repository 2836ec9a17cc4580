"""Solvers with no model. Each is one module here that defines `answer(document, question)`."""

import importlib
import pkgutil
import re
from collections.abc import Callable

from builder.errors import UserError, nearest

PREFIX = "baseline/"
NAMES = [PREFIX + module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]
# What a codeword looks like: four digits or more, standing alone.
NUMBER = re.compile(r"[0-9](?<![\w.,-].)[0-9]{3,}(?![\w-])")


def baseline(name: str) -> Callable[[str, str], str]:
    if name not in NAMES:
        raise UserError(f"There is no {name}. {nearest(name, NAMES)}")
    module = importlib.import_module(f"{__name__}.{name.removeprefix(PREFIX).replace('-', '_')}")
    answer: Callable[[str, str], str] = module.answer
    return answer
