"""The user's own retriever: a class, an object or a function."""

import inspect
from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from typing import Any

from builder.case import CollectionItem
from builder.support import user_code
from builder.support.errors import UserError
from builder.support.user_code import awaited
from needlework.context import Context, timed
from needlework.prompt import Prompt
from needlework.records import Retrieved
from needlework.retrievers.built_in import collection_of
from needlework.settings import RetrieverSettings, located, name_of

_WANTED = (
    "search must return a list of strings, dicts with text and source, LangChain documents or "
    "LlamaIndex nodes"
)
_SOURCE_FIELDS = ("source", "file_path", "file_name")  # LangChain's, and then LlamaIndex's


class OwnIndex:
    """The user's code. Retrievers that differ only in --top-k or --rerank share it."""

    paid_embedder = None

    def __init__(self, settings: RetrieverSettings) -> None:
        self.name = settings.name or name_of(settings.source)
        given = settings.source
        if isinstance(given, str):
            given = user_code.load(located(given, settings.folder), "retriever")
        if not (_has(given, "search") or (callable(given) and not inspect.isclass(given))):
            raise UserError(f"{self.name} has no search. It needs search(query, k).")
        self.is_a_service = not _has(given, "index")  # It searches an index that it has already.
        self.answers = _has(given, "answer")
        self.setup: list[object] = []
        self.settings: dict[str, int] = {}
        self._instance: Any = None
        self._given: Any = given
        self._indexed: Sequence[CollectionItem] | None = None
        self._found: dict[tuple[str, int], Retrieved] = {}  # in what is indexed

    def search(self, prompt: Prompt, k: int, run: Context | None) -> Retrieved:
        self._index(prompt)
        query, search = prompt.query, getattr(self._instance, "search", self._instance)
        if (query, k) not in self._found:
            results, latency = timed(lambda: awaited(search(query, k)))
            if not isinstance(results, list | tuple):
                raise TypeError(f"{_WANTED}, not {results!r:.80}")
            passages = list(map(_text_and_source, results))
            # One that was given the documents can return their text, which is the stricter test.
            sources = [source for _, source in passages] if self.is_a_service else []
            texts = [text for text, _ in passages]
            self._found[query, k] = Retrieved(texts, k, latency, sources=sources)
        return self._found[query, k]

    def answer(self, prompt: Prompt, passages: list[str]) -> str:
        self._index(prompt)  # The passages may be from before it moved to another collection.
        text = awaited(self._instance.answer(prompt.request, list(passages)))
        if not isinstance(text, str):
            raise TypeError(f"answer must return a string, not {text!r:.80}")
        return text

    def _index(self, prompt: Prompt) -> None:
        collection = () if self.is_a_service else collection_of(prompt)
        if collection != self._indexed:
            self._indexed, self._found = None, {}  # in case indexing fails halfway
            self._instance = self._given() if inspect.isclass(self._given) else self._given
            if collection:
                awaited(self._instance.index(list(collection)))
            self._indexed = collection


def _has(given: object, method: str) -> bool:
    return callable(getattr(given, method, None))


def _text_and_source(result: Any) -> tuple[str, str]:
    match result:
        case str():
            return result, ""
        case (str(text), str() | PathLike() as source):
            return text, str(source)
        case (document, score) if isinstance(score, Real):  # LangChain's searches with scores
            return _text_and_source(document)
        case {"text": str(text)}:
            return text, _source_in(result)
        case object(page_content=str(text)):  # LangChain's Document
            return text, _source_in(getattr(result, "metadata", {}))
        case object(get_content=get_content):  # LlamaIndex's nodes, with or without a score
            return _text_and_source(get_content())[0], _source_in(getattr(result, "metadata", {}))
    raise TypeError(f"{_WANTED}, not of {result!r:.80}")


def _source_in(fields: Mapping[str, Any]) -> str:
    return str(next(filter(None, map(fields.get, _SOURCE_FIELDS)), ""))
