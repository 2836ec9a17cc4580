import sqlite3
from contextlib import closing

import numpy as np
import pytest

from needlework.retrievers.embeddings import embedder_named
from needlework.settings import RetrieverSettings
from tests.helpers import rows
from tests.needlework.retrievers.test_retrieval import retrieve
from tests.stand_in import find_in_page, refusal

BAD = {
    "null": lambda vector: None,
    "nulls": lambda vector: [None] * len(vector),
    "NaN": lambda vector: [float("nan"), *vector[1:]],
    "zero": lambda vector: [0.0] * len(vector),
    "empty": lambda vector: [],
    "short": lambda vector: vector[:100],
}


def dense(provider, **options):
    return retrieve("dense:openai/text-embedding-3-small", api_base=provider.url, **options)


def embedded(provider):
    texts = sorted(text for request in provider.requests for text in request.body["input"])
    provider.requests.clear()
    return texts


def database():
    return closing(sqlite3.connect("cache/embeddings-1.sqlite", isolation_level=None))


def test_running_out_of_credit_gives_a_report_with_what_was_spent(provider, caplog):
    empty = refusal(402, "Insufficient credits")
    provider.respond = lambda each: find_in_page(each) if len(provider.requests) < 3 else empty
    report = dense(provider, no_report=False)
    assert (report.exit_status, len(provider.requests), report.page.exists()) == (3, 3, True)
    assert report.solvers[0].charged_usd > 0
    assert "out of credit" in caplog.text
    provider.respond = find_in_page
    assert dense(provider).solvers[0].complete


@pytest.mark.parametrize("spoil", BAD.values(), ids=BAD)
def test_a_bad_vector_is_an_error_and_is_not_cached(provider, spoil):
    def respond(request):
        response = find_in_page(request)
        response.body["data"][0]["embedding"] = spoil(response.body["data"][0]["embedding"])
        return response

    provider.respond = respond
    report = dense(provider)
    assert (report.exit_status, report.solvers[0].outcomes) == (3, {"error": 1, "skipped": 3})
    assert "gave vectors" in rows()[0]["reason"]
    with database() as cache:
        assert not cache.execute("select * from vectors").fetchall()


def test_a_bad_vector_in_the_cache_is_bought_again(provider):
    dense(provider)
    embedded(provider)
    with database() as cache:
        for row, bad in enumerate([[np.nan] * 512, [0] * 512, [], [1, 0]], 1):
            blob = np.array(bad, np.float32).tobytes()
            cache.execute("update vectors set vector = ? where rowid = ?", [blob, row])
    dense(provider, out="again")
    assert len(embedded(provider)) == 4
    assert [row["passages"] for row in rows("again")] == [row["passages"] for row in rows()]


def test_fresh_embeds_each_text_again_once(provider):
    dense(provider)
    first = embedded(provider)
    dense(provider, fresh=True, top_k="3,5")
    assert embedded(provider) == first
    dense(provider, out="later")
    assert not embedded(provider)


def test_another_size_than_the_cached_says_to_start_afresh(provider, caplog):
    def smaller(request):
        response = find_in_page(request)
        for item in response.body["data"]:
            item["embedding"] = [1.0, *item["embedding"][:63]]
        return response

    dense(provider, depths=10)
    provider.respond = smaller
    assert dense(provider, depths=50).exit_status == 3
    assert "add --fresh" in caplog.text
    assert dense(provider, depths=50, fresh=True).solvers[0].complete


def test_minilm_reads_256_tokens_with_the_two_that_mark_the_ends():
    texts = ["word " * n + ending for n in (253, 254) for ending in ("cat", "law")]
    embedder = embedder_named("", RetrieverSettings(source="dense"))
    vectors = embedder.embed(texts, None, query=False)
    assert (vectors[0] != vectors[1]).any()
    assert (vectors[2] == vectors[3]).all()
