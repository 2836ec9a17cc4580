"""Embeddings, from a model on this machine or a hosted one. Each text is embedded once."""

import importlib.util
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, Any, TypeAlias

from cachetools import LRUCache

from builder.support import tokens
from builder.support.commands import progress
from builder.support.errors import UserError, log
from builder.support.hashes import digest
from builder.support.textfiles import home_expanded
from needlework.context import TOKEN_MARGIN, Context, Receipt
from needlework.providers import quirks
from needlework.providers.catalog import look_up
from needlework.providers.client import Client
from needlework.providers.failures import Failure
from needlework.providers.pricing import read_usage, stated_cost
from needlework.providers.transport import Response
from needlework.retrievers.cache import VECTORS, DiskCache
from needlework.settings import RetrieverSettings

if TYPE_CHECKING:
    import numpy as np

Vectors: TypeAlias = "np.typing.NDArray[np.float32]"

_MINILM = "Xenova/all-MiniLM-L6-v2"  # the ONNX weights of sentence-transformers' model
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_MINILM_READS = 256  # tokens, as in fastembed's own entry. This copy's tokenizer allows 512.
_MAY_BE_TOO_MANY = ("rejected", "overflow", "too_long", "over_quota")
_HOSTED_PARAMS = ("api_key", "dimensions", "timeout")  # The user's others are for a chat model.


class Embedder(ABC):
    """`identity` is all that decides its vectors."""

    client: Client | None = None  # if it is hosted
    _as_a_query: Mapping[str, str] = {}

    def __init__(self, name: str, identity: list[Any], batch: int, *, fresh: bool) -> None:
        self.name, self.identity, self._batch = name, identity, batch
        self._size = 0  # of its vectors, once it is known
        self._on_disk = DiskCache(VECTORS, identity, fresh=fresh)
        self._in_memory: LRUCache[tuple[str, bool], Vectors] = LRUCache(150_000)

    def embed(self, texts: Sequence[str], run: Context, *, query: bool) -> Vectors:
        """A unit vector for each text."""
        import numpy as np

        query = query and bool(self._as_a_query)  # To most, a query is like any text.
        known = self._in_memory
        vectors = {text: known[text, query] for text in texts if (text, query) in known}
        if parts := {text: self._part_read(text) for text in texts if text not in vectors}:
            fetched = self._fetched(list(parts.values()), run, query)
            for text, part in parts.items():
                vectors[text] = known[text, query] = fetched[part]
        return np.stack([vectors[text] for text in texts])

    def _part_read(self, text: str) -> str:
        return text

    @abstractmethod
    def _encode(self, texts: list[str], run: Context, query: bool) -> list[Any]:
        """Vectors for as many of the texts, from the first, as it takes at once."""

    def _fetched(self, texts: list[str], run: Context, query: bool) -> dict[str, Vectors]:
        identity = [*self.identity, "query"] if query else self.identity
        keys = {text: digest(identity, text) for text in texts}
        stored = self._stored(list(keys.values()))
        found = {text: stored[key] for text, key in keys.items() if key in stored}
        # By length, since a batch is padded to its longest text.
        new = sorted((text for text in keys if text not in found), key=len)
        with progress("Embedding", len(new)) as advance:
            done = 0
            while batch := new[done : done + self._batch]:
                vectors = self._checked(self._encode(batch, run, query))
                batch = batch[: len(vectors)]
                found.update(zip(batch, vectors, strict=True))
                self._on_disk.put({keys[text]: found[text].tobytes() for text in batch})
                done += len(batch)
                advance(len(batch), "")
        return found

    def _stored(self, keys: list[str]) -> dict[str, Vectors]:
        """Less any that is not a unit vector of the usual size."""
        import numpy as np

        stored = {key: np.frombuffer(b, np.float32) for key, b in self._on_disk.get(keys).items()}
        stored = {key: each for key, each in stored.items() if abs(each @ each - 1) < 0.01}
        if stored and not self._size:
            self._size = mode(map(len, stored.values()))
        return {key: each for key, each in stored.items() if len(each) == self._size}

    def _checked(self, given: list[Any]) -> Vectors:
        """A vector with no direction would rank the chunks by chance, and look like a miss."""
        import numpy as np

        try:
            vectors = np.asarray(given, np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        except (ValueError, TypeError):
            lengths = np.zeros(1)
        if not (np.isfinite(lengths).all() and lengths.all()):
            raise UserError(
                f"{self.name} gave vectors that are null, zero, not numbers or of unequal sizes. "
                "Check that the server runs an embedding model."
            )
        self._size = self._size or vectors.shape[1]
        if vectors.shape[1] != self._size:
            raise UserError(
                f"{self.name} gave vectors of size {vectors.shape[1]}, and earlier of size "
                f"{self._size}. If the model behind that name has changed, add --fresh."
            )
        vectors /= lengths
        return vectors


class LocalEmbedder(Embedder):
    """all-MiniLM-L6-v2 through fastembed, from the hub or from a folder."""

    def __init__(self, name: str, folder: Path | None, *, fresh: bool) -> None:
        if not importlib.util.find_spec("fastembed"):
            raise UserError('Dense retrieval needs an extra: pip install ".[dense]" in the clone.')
        self._folder = folder.resolve() if folder else None
        self._weights, self._warned = _WEIGHTS[0], False
        identity: list[Any] = [_MINILM]
        if self._folder:
            found = [name for name in _WEIGHTS if (self._folder / name).is_file()]
            if not found:
                raise UserError(f"{folder} has no {_WEIGHTS[0]}. Give a copy of {_MINILM}.")
            self._weights, weights = found[0], (self._folder / found[0]).stat()
            identity = [str(self._folder), weights.st_size, weights.st_mtime_ns]
        super().__init__(name or _MINILM, identity, batch=16, fresh=fresh)

    def _part_read(self, text: str) -> str:
        [encoding] = self._model.model.tokenize([text])
        if sum(encoding.attention_mask) <= _MINILM_READS:
            return text
        end = encoding.offsets[_MINILM_READS - 2][1]  # Two tokens mark the start and the end.
        if end < 0.75 * len(text) and not self._warned:  # A few default chunks lose some words.
            self._warned = True
            log.warning(
                f"Some chunks are much longer than the embedder reads, which is {_MINILM_READS} "
                "of its own tokens. Lower --chunk-size."
            )
        return text[:end]

    def _encode(self, texts: list[str], run: Context, query: bool) -> list[Any]:
        return list(self._model.embed(texts))

    @cached_property
    def _model(self) -> Any:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        name = f"{_MINILM}/{self._weights}"
        if name not in (model["model"] for model in TextEmbedding.list_supported_models()):
            source = ModelSource(hf=_MINILM)
            TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, source, 384, self._weights)
        try:
            return TextEmbedding(name, specific_model_path=self._folder and str(self._folder))
        except Exception as error:  # The hub, the tokenizer and the runtime each raise their own.
            cause = str(error).partition("\n")[0][:200]
            raise UserError(
                f"Cannot load {self._folder or _MINILM} ({cause}). "
                "Check the connection, or give a whole copy with --retriever dense:FOLDER."
            ) from None


class HostedEmbedder(Embedder):
    client: Client

    def __init__(self, name: str, settings: RetrieverSettings) -> None:
        marks = quirks.QUERY_EMBEDDING.items()
        self._as_a_query = next((mark for family, mark in marks if re.match(family, name)), {})
        model = look_up(name, settings.prices.get(name), settings.windows.get(name))
        params = {k: value for k, value in settings.params.items() if k in _HOSTED_PARAMS}
        self.client = Client("embedding", model, settings, params | self._as_a_query)
        self._arguments = params | {"model": name}
        if "dimensions" in params and model.provider == "openai":
            # Otherwise litellm lets only OpenAI's own models have it.
            self._arguments["allowed_openai_params"] = ["dimensions"]
        super().__init__(name, self.client.endpoint.identity, batch=64, fresh=settings.fresh)

    def _encode(self, texts: list[str], run: Context, query: bool) -> list[Any]:
        arguments = {**self._arguments, "input": texts, **(self._as_a_query if query else {})}
        size = sum(map(tokens.O200K.count, texts))
        most = self.client.pricing.most(round(size * TOKEN_MARGIN), 0)
        try:
            return self.client.send_plain(run, arguments, size, most, partial(self._read, texts))
        except Failure as failure:
            if failure.kind not in _MAY_BE_TOO_MANY or len(texts) == 1:
                raise failure.for_a_retriever(f"{self.name} cannot embed") from None
        self._batch = len(texts) // 2
        return self._encode(texts[: self._batch], run, query)

    def _read(self, texts: list[str], response: Response) -> Receipt[list[Any]]:
        usage, cost = read_usage(response.body), stated_cost(response.body, self.client.model)
        if usage and cost is None:
            cost = self.client.pricing.cost(usage, now=True)
        items = sorted(response.body.get("data") or [], key=lambda item: item["index"])
        if len(items) != len(texts):
            reason = f"it gave {len(items)} vectors for {len(texts)} texts"
            raise Failure("transient", reason, cost_usd=cost)
        return Receipt([item["embedding"] for item in items], cost)


def embedder_named(name: str, settings: RetrieverSettings) -> Embedder:
    """`name` is empty for all-MiniLM-L6-v2 from the hub, or a folder, or a litellm model."""
    folder = settings.folder / home_expanded(name) if name else None
    if not folder or folder.is_dir() or name.startswith((".", "/", "~")):
        return LocalEmbedder(name, folder, fresh=settings.fresh)
    return HostedEmbedder(name, settings)


@dataclass(frozen=True)
class Embed:
    """An embedder, and who pays for it. Those of one embedder are equal, and share an index."""

    embedder: Embedder
    run: Context = field(compare=False)

    def __call__(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        return self.embedder.embed(texts, self.run, query=query)
