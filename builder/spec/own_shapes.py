"""A shape from the user's own file, named as `FILE.py` or `FILE.py:NAME`."""

import re
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from builder.draw import Draw
from builder.plot import Plot, Setting, Shape, plants_nothing
from builder.support import user_code
from builder.support.errors import UserError
from builder.support.hashes import file_digest
from builder.support.textfiles import whole_path
from builder.support.validation import Model

_REFERENCE = re.compile(r"(.+\.py)(?::(\w+))?", re.I)
_USUAL_NAME = "SHAPE"
_one_at_a_time = threading.RLock()  # Standard output is redirected for the whole process.


class Outline(Model):
    """What a recipe keeps of a shape, so that its cases can be listed without its file."""

    source_hash: str
    defaults: dict[str, int | str]
    variants: tuple[str, ...]
    variants_are_wordings: bool
    takes_own_needle: bool

    def as_shape(self) -> Shape:
        """A shape that knows its settings and variants, and cannot make a case."""
        return Shape(
            plants_nothing,
            solve=None,
            settings={name: Setting(value, Any, value) for name, value in self.defaults.items()},
            variants=self.variants,
            variants_are_wordings=self.variants_are_wordings,
            takes_own_needle=self.takes_own_needle,
        )


def is_reference(shape: str) -> bool:
    return bool(_REFERENCE.fullmatch(shape.strip()))


def parts(reference: str) -> tuple[Path, str]:
    """The file, and the shape's name in it."""
    found = _REFERENCE.fullmatch(reference.strip())
    assert found
    return Path(found[1]), found[2] or _USUAL_NAME


def label(reference: str) -> str:
    file, name = parts(reference)
    return file.stem if name == _USUAL_NAME else name


def normalised(shape: str, folder: Path) -> str:
    """A built-in name in lower case, or a reference with its whole path."""
    if not is_reference(shape):
        return shape.strip().lower()
    file, name = parts(shape)
    return str(whole_path(file, folder)) + ("" if name == _USUAL_NAME else f":{name}")


def load(reference: str) -> tuple[Shape, Outline]:
    """The shape has its functions guarded."""
    file, name = parts(reference)
    shape = user_code.load(f"{file}:{name}", "shape")
    if not isinstance(shape, Shape):
        raise UserError(f"{file}: {name} is no shape. Make it a builder.plot.Shape.")
    if shape.write:
        raise UserError(f"{file}: only built-in shapes write documents. Give it a plot.")
    settings = shape.settings
    if not isinstance(settings, dict) or {type(each) for each in settings.values()} - {Setting}:
        raise UserError(f"{file}: make each setting with whole_number or one_of.")
    if isinstance(shape.variants, str) or not shape.variants:
        raise UserError(f'{file}: give the variants as names, such as ("easy", "hard").')

    @_running(file, "plot")
    def plot(draw: Draw, /, **settings: object) -> Plot:
        return _checked(shape.plot(draw, **settings), draw)

    @_running(file, "solve")
    def solve(document: str, question: str, **wording: object) -> list[str]:
        assert shape.solve
        return msgspec.convert(shape.solve(document, question, **wording), list[str])

    outline = Outline(
        source_hash=file_digest(file),
        defaults=shape.defaults,
        variants=tuple(shape.variants),
        variants_are_wordings=shape.variants_are_wordings,
        takes_own_needle=shape.takes_own_needle,
    )
    return replace(shape, plot=plot, solve=solve if shape.solve else None), outline


@contextmanager
def _running(file: Path, function: str) -> Iterator[None]:
    try:
        with _one_at_a_time, redirect_stdout(sys.stderr):
            yield
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(file)]
        place = f"{file}, line {lines[-1]}" if lines else file
        cause = " ".join(str(error).split())[:200]
        raise UserError(
            f"{place}: the shape's {function} failed with {type(error).__name__}: {cause}. "
            "Fix it there."
        ) from None


def _checked(plot: object, draw: Draw) -> Plot:
    if not isinstance(plot, Plot):
        raise TypeError(f"it must return a Plot, not {type(plot).__name__}")
    checked = msgspec.convert(msgspec.to_builtins(plot), Plot)
    if not checked.needles or not checked.answers:
        raise ValueError("a Plot needs at least one needle and one answer")
    if not all(0 <= needle.depth <= 100 for needle in checked.needles):
        raise ValueError("a needle's depth must be from 0 to 100")
    if draw.depth_is_set and checked.needles[0].depth != draw.depth:
        raise ValueError("the first needle must have the case's depth, draw.depth")
    try:
        checked.expected()
    except ValueError:
        raise ValueError('answers and decoys in words need matcher="phrase"') from None
    return checked
