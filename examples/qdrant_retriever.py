"""A retriever of your own, on Qdrant's local mode. Needs `pip install qdrant-client`.

    needlework run rag --retriever examples/qdrant_retriever.py:Qdrant --collections 10,100

It stores sparse word vectors, so that it runs with no model. Put your embeddings in `_vector`.
"""

import re
import zlib
from collections import Counter

from qdrant_client import QdrantClient, models

from needlework import Document


class Qdrant:
    def __init__(self) -> None:
        self.client = QdrantClient(":memory:")
        words = models.SparseVectorParams(modifier=models.Modifier.IDF)
        self.client.create_collection("chunks", {}, sparse_vectors_config={"words": words})

    def index(self, documents: list[Document]) -> None:
        chunks = [part for each in documents for part in each.text.split("\n\n") if part.strip()]
        points = [
            models.PointStruct(id=n, vector={"words": _vector(chunk)}, payload={"text": chunk})
            for n, chunk in enumerate(chunks)
        ]
        self.client.upsert("chunks", points)

    def search(self, query: str, k: int) -> list[str]:
        found = self.client.query_points("chunks", _vector(query), using="words", limit=k)
        return [point.payload["text"] for point in found.points if point.payload]


def _vector(text: str) -> models.SparseVector:
    counts = Counter(zlib.crc32(word.encode()) >> 1 for word in re.findall(r"\w+", text.lower()))
    return models.SparseVector(indices=list(counts), values=[n / (n + 1) for n in counts.values()])
