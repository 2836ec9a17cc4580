"""Embeddings, from a model on this machine or a hosted one. Each text is embedded once."""

import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, Any, TypeAlias

from cachetools import LRUCache

from builder.support.commands import progress
from builder.support.errors import UserError, log
from builder.support.hashes import digest
from builder.support.textfiles import home_expanded
from needlework.context import Context
from needlework.providers.retrieval_models import HostedEncoder
from needlework.retrievers.cache import VECTORS, DiskCache
from needlework.settings import RetrieverSettings

if TYPE_CHECKING:
    import numpy as np

Vectors: TypeAlias = "np.typing.NDArray[np.float32]"

_MINILM = "Xenova/all-MiniLM-L6-v2"  # the ONNX weights of sentence-transformers' model
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_MINILM_READS = 256  # tokens, as in fastembed's own entry. This copy's tokenizer allows 512.


class LocalEncoder:
    """all-MiniLM-L6-v2 through fastembed, from the hub or from a folder."""

    batch = 16
    as_a_query: Mapping[str, str] = {}

    def __init__(self, folder: Path | None) -> None:
        if not importlib.util.find_spec("fastembed"):
            raise UserError('Dense retrieval needs an extra: pip install ".[dense]" in the clone.')
        self._folder = folder.resolve() if folder else None
        self._weights, self._warned = _WEIGHTS[0], False
        self.identity: list[Any] = [_MINILM]
        if self._folder:
            found = [name for name in _WEIGHTS if (self._folder / name).is_file()]
            if not found:
                raise UserError(f"{folder} has no {_WEIGHTS[0]}. Give a copy of {_MINILM}.")
            self._weights, weights = found[0], (self._folder / found[0]).stat()
            self.identity = [str(self._folder), weights.st_size, weights.st_mtime_ns]

    def part_read(self, text: str) -> str:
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

    def encode(self, texts: list[str], run: Context, *, query: bool) -> list[Any]:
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


class Embedder:
    """`name` is empty for all-MiniLM-L6-v2 from the hub, or a folder, or a litellm model."""

    def __init__(self, name: str, settings: RetrieverSettings) -> None:
        folder = settings.folder / home_expanded(name) if name else None
        local = not folder or folder.is_dir() or name.startswith((".", "/", "~"))
        self.encoder = LocalEncoder(folder) if local else HostedEncoder(name, settings)
        self._name, self._size = name or _MINILM, 0  # of its vectors, once it is known
        self._on_disk = DiskCache(VECTORS, self.encoder.identity, fresh=settings.fresh)
        self._in_memory: LRUCache[tuple[str, bool], Vectors] = LRUCache(150_000)

    def embed(self, texts: Sequence[str], run: Context, *, query: bool) -> Vectors:
        """A unit vector for each text."""
        import numpy as np

        query = query and bool(self.encoder.as_a_query)  # To most, a query is like any text.
        known = self._in_memory
        vectors = {text: known[text, query] for text in texts if (text, query) in known}
        part_read = self.encoder.part_read if isinstance(self.encoder, LocalEncoder) else str
        if parts := {text: part_read(text) for text in texts if text not in vectors}:
            fetched = self._fetched(list(parts.values()), run, query)
            for text, part in parts.items():
                vectors[text] = known[text, query] = fetched[part]
        return np.stack([vectors[text] for text in texts])

    def _fetched(self, texts: list[str], run: Context, query: bool) -> dict[str, Vectors]:
        identity = [*self.encoder.identity, "query"] if query else self.encoder.identity
        keys = {text: digest(identity, text) for text in texts}
        stored = self._stored(list(keys.values()))
        found = {text: stored[key] for text, key in keys.items() if key in stored}
        # By length, since a batch is padded to its longest text.
        new = sorted((text for text in keys if text not in found), key=len)
        with progress("Embedding", len(new)) as advance:
            done = 0
            while batch := new[done : done + self.encoder.batch]:
                vectors = self._checked(self.encoder.encode(batch, run, query=query))
                batch = batch[: len(vectors)]  # A server may take fewer than it was offered.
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
                f"{self._name} gave vectors that are null, zero, not numbers or of unequal sizes. "
                "Check that the server runs an embedding model."
            )
        self._size = self._size or vectors.shape[1]
        if vectors.shape[1] != self._size:
            raise UserError(
                f"{self._name} gave vectors of size {vectors.shape[1]}, and earlier of size "
                f"{self._size}. If the model behind that name has changed, add --fresh."
            )
        vectors /= lengths
        return vectors


@dataclass(frozen=True)
class Embed:
    """An embedder, and who pays for it. Those of one embedder are equal, and share an index."""

    embedder: Embedder
    run: Context = field(compare=False)

    def __call__(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        return self.embedder.embed(texts, self.run, query=query)
