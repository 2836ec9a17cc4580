"""Solvers that change the material and hand it to another."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from builder.plot import WORK_ALOUD
from builder.support.errors import UserError, nearest
from builder.support.hashes import digest
from builder.support.textfiles import read_text
from needlework.context import Context
from needlework.prompt import Material
from needlework.providers.pricing import Spend
from needlework.records import Reply, SolverInfo
from needlework.solvers.base import BatchRequest, Session, Solver

# Its messages stand for the form of all prompts, so that a new form is a new setup.
ANY_PROMPT = Material("document").prompt("question")

_QUOTE_FIRST = (
    "Whatever is said above about the form of your reply, first quote the most relevant sentence "
    'of the document. Then end with a line that starts with "ANSWER:" and has nothing but your '
    "answer."
)
_PREFILL = "The most relevant sentence of the document is:"
_BETWEEN_PASSAGES = "\n\n---\n\n"
_VARIABLES = ("document", "question")
_MAX_BYTES = 1_000_000


class Wrapper(Solver):
    """Opens its inner solver on `changed` material.

    `change` is all that it adds to the inner solver's setup, by which stored replies are reused.
    `info` has the fields of `SolverInfo` that it sets, such as its name.
    """

    def __init__(self, inner: Solver, change: object, **info: Any) -> None:
        info["setup"] = digest([inner.info.setup, change])
        if inner.info.portable_setup:
            info["portable_setup"] = digest([inner.info.portable_setup, change])
        info["settings"] = inner.info.settings | info.get("settings", {})
        super().__init__(msgspec.structs.replace(inner.info, **info), inner.traits)
        self.inner, self.retriever = inner, inner.retriever

    @property
    def caches(self) -> bool:
        """Behind a retriever, each question has passages of its own."""
        return self.inner.caches and not self.retriever

    def changed(self, material: Material) -> Material:
        return material

    def open(self, material: Material, run: Context) -> AbstractContextManager[Session]:
        return self.inner.open(self.changed(material), run)

    def estimate(self, material: Material, question: str, n: int, reply_tokens: int) -> Spend:
        return self.inner.estimate(self.changed(material), question, n, reply_tokens)

    def prepare(self, stored: Sequence[Reply], *, capped: bool) -> None:
        self.inner.prepare(stored, capped=capped)

    def batch_request(self, material: Material, question: str) -> BatchRequest | None:
        return self.inner.batch_request(self.changed(material), question)

    def edited_files(self, earlier: SolverInfo, last_answered: str) -> list[str]:
        return self.inner.edited_files(earlier, last_answered)


def ask_alone(solver: Solver, material: Material, question: str, run: Context) -> Reply:
    """For material that has this one question."""
    with solver.open(material, run) as session:
        return session.ask(question, run)


class ClosedBook(Wrapper):
    """Asks with no document, which shows the floor."""

    def __init__(self, inner: Solver) -> None:
        name = f"{inner.info.name} (closed book)"
        form = _form(closed_book(ANY_PROMPT))
        super().__init__(inner, form, name=name, control=True, reads=False)

    def changed(self, material: Material) -> Material:
        return closed_book(material)


class QuoteFirst(Wrapper):
    """Asks for the most relevant sentence before the answer."""

    def __init__(self, inner: Solver) -> None:
        name, prefill = f"{inner.info.name} (quote first)", inner.traits.takes_prefill
        form = _form(quote_first(ANY_PROMPT, prefill=prefill))
        super().__init__(inner, form, name=name, control=True, works_aloud=True, prefill=prefill)

    def changed(self, material: Material) -> Material:
        return quote_first(material, prefill=self.info.prefill)


class WholeText(Wrapper):
    """Hands over a whole collection, in the place where a retriever would choose from it."""

    NAME = "none"

    def __init__(self, inner: Solver) -> None:
        name = f"{self.NAME} + {inner.info.name}"
        super().__init__(inner, "whole text", name=name, settings={"retriever": self.NAME})

    def changed(self, material: Material) -> Material:
        return whole_text(material)


class OwnPrompt(Wrapper):
    """The user's own system prompt and template."""

    def __init__(self, inner: Solver, system: str | None, template: Path | None) -> None:
        self._system = system
        self._template = Template(template) if template else None
        settings = {}
        if system:
            settings["system"] = system
        if self._template:
            settings["template"] = self._template.label
        change = [system, self._template.text if self._template else None]
        super().__init__(inner, change, settings=settings)

    def changed(self, material: Material) -> Material:
        if not self._template:
            return replace(material, system=self._system)
        # A template makes one message, so a chat goes into it as its text.
        return replace(material, system=self._system, template=self._template.render, chat=())


class Template:
    """Sandboxed Jinja. The document and the question are values, and never a template."""

    def __init__(self, path: Path) -> None:
        import jinja2.meta
        import jinja2.sandbox

        if not path.is_file():
            raise UserError(f"The template {path} does not exist. Give the path of a Jinja file.")
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"The template {path} is over the limit of 1 MB. Shorten it.")
        self._path = path
        self.text = read_text(path)
        self.label = f"{path.name}#{digest(self.text)[:6]}"  # An edit changes it.
        environment = jinja2.sandbox.ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined)
        try:
            self._check(jinja2.meta.find_undeclared_variables(environment.parse(self.text)))
            self._compiled = environment.from_string(self.text)
        except jinja2.TemplateSyntaxError as error:
            raise UserError(f"{path}, line {error.lineno}: {error.message} Fix it.") from None
        self.render("A document.", "A question?")

    def render(self, document: str, question: str) -> str:
        try:
            return self._compiled.render(document=document, question=question)
        except Exception as error:  # A template's expressions can raise anything.
            raise UserError(f"The template {self._path} fails: {error}. Fix it.") from None

    def _check(self, used: set[str]) -> None:
        if unknown := sorted(used - set(_VARIABLES)):
            advice = nearest(unknown[0], _VARIABLES)
            raise UserError(f"The template {self._path} uses {unknown[0]}, unknown here. {advice}")
        for name in _VARIABLES:
            if name not in used:
                raise UserError(f"The template {self._path} has no {{{{ {name} }}}}. Add it.")


def whole_text(material: Material) -> Material:
    if not material.collection:
        return material
    whole = with_passages(material, [item.text.strip() for item in material.collection])
    return replace(whole, collection=material.collection, files=material.files)


def closed_book(material: Material) -> Material:
    # To be asked for the words of a document that is not there would keep a model from guessing.
    material = replace(material, reply_format=material.reply_format and WORK_ALOUD)
    return replace(material, document=None, chat=(), collection=(), files={}, shared=False)


def quote_first(material: Material, *, prefill: bool) -> Material:
    return replace(material, instruction=_QUOTE_FIRST, prefill=_PREFILL if prefill else None)


def with_passages(material: Material, passages: list[str]) -> Material:
    document = _BETWEEN_PASSAGES.join(passages)
    return replace(material, document=document, chat=(), collection=(), files={}, shared=False)


def _form(material: Material) -> object:
    return material.prompt(ANY_PROMPT.question).messages


# By the names that --wrapper takes. Each is run beside the solver that it wraps.
WRAPPERS: dict[str, Callable[[Solver], Solver]] = {"quote-first": QuoteFirst}
