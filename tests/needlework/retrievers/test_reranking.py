import importlib.util
import os
from pathlib import Path

import pytest

import needlework
from needlework import UserError
from needlework.store.prompts import stored_prompt
from tests.helpers import ask, rows
from tests.needlework.retrievers.test_retrieval import SMALL, retrieve
from tests.stand_in import Response, find_in_page, refusal

COHERE = "cohere/rerank-v3.5"  # $0.002 a search
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Unsorted:
    """Finds the fact's sentence, but puts it last."""

    def index(self, documents):
        self.sentences = [each for document in documents for each in document.text.split(". ")]

    def search(self, query, k):
        fact = next(each for each in self.sentences if "Trondheim" in each)
        return [*[each for each in self.sentences if "hosted" not in each][:8], f"{fact}."]


@pytest.fixture
def server(provider, monkeypatch):
    monkeypatch.setenv("COHERE_API_BASE", provider.url.removesuffix("/v1"))
    monkeypatch.setenv("COHERE_API_KEY", "not-a-real-key")
    return provider


def reranks(provider):
    return [request for request in provider.requests if request.path.endswith("/rerank")]


def test_a_reranker_lifts_the_needle_and_is_stored_and_paid_for_once(server):
    assert retrieve(Unsorted).solvers[0].score == 0
    narrow, wide = retrieve(Unsorted, rerank=COHERE, top_k="3,5").solvers
    assert (narrow.name, narrow.score) == ("Unsorted, reranked (top_k=3)", 1)
    assert wide.retrieval["rerank_cost_usd"] == pytest.approx(4 * 0.002)
    sent = reranks(server)
    assert narrow.charged_usd + wide.charged_usd == pytest.approx(len(sent) * 0.002)
    assert 0 < len(sent) <= 4
    stored = stored_prompt(Path("run"), rows()[-1]["reranking"]["request_hash"], "")
    assert [each["content"] for each in stored[1:]] in [each.body["documents"] for each in sent]
    retrieve(Unsorted, rerank=COHERE, top_k="3,5")
    assert reranks(server) == sent


def test_reranking_is_in_the_estimate_and_in_the_cost(server):
    model = "openai/gpt-4o-mini"
    [plain] = needlework.estimate("rag", model, **SMALL)
    [reranked] = needlework.estimate("rag", model, rerank=COHERE, **SMALL)
    [alone] = needlework.estimate("rag", rerank=COHERE, **SMALL)
    assert alone.cost_usd == pytest.approx(4 * 0.002)
    assert reranked.cost_usd == pytest.approx(plain.cost_usd + alone.cost_usd)
    assert not server.requests
    name = "hosted_vllm/ranker"
    prices = {model: [1, 0], name: [10, 0]}
    [solver] = ask(server, task="rag", rerank=name, prices=prices, **SMALL).solvers
    ranked = sum(sum(map(len, each.body["documents"])) // 5 for each in reranks(server))
    assert solver.cost_usd == pytest.approx((10 * ranked + solver.tokens["provider"]) / 1e6)
    assert solver.charged_usd == pytest.approx(solver.cost_usd)


def test_the_cap_holds_and_an_unknown_price_is_not_zero(server):
    report = retrieve("bm25", rerank=COHERE, max_cost=0.005)
    assert (report.exit_status, len(reranks(server))) == (3, 2)
    [solver] = retrieve("bm25", rerank=COHERE, max_cost=0.009).solvers
    assert (solver.complete, solver.cost_usd) == (True, pytest.approx(0.008))
    unpriced = {"rerank": "hosted_vllm/ranker", "api_base": server.url}
    with pytest.raises(UserError, match="no known price"):
        retrieve("bm25", max_cost=1, **unpriced)
    assert retrieve("bm25", **unpriced).solvers[0].cost_usd is None


def test_a_rate_limit_is_waited_for(server):
    refusals = [refusal(429, "too many requests", retry_after="0.1")]
    server.respond = lambda request: refusals.pop() if refusals else find_in_page(request)
    [solver] = retrieve("bm25", rerank=COHERE, depths=10).solvers
    assert (solver.complete, solver.charged_usd) == (True, pytest.approx(0.004))


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (refusal(401, "invalid api token"), "cannot rerank"),
        (Response({"id": "r", "results": [{"index": 99, "relevance_score": 1}]}), "did not rank"),
    ],
)
def test_a_reranker_that_fails_is_not_scored(server, response, message, caplog):
    server.respond = lambda request: response
    report = retrieve("bm25", rerank=COHERE)
    assert (report.exit_status, len(server.requests)) == (3, 1)
    assert report.solvers[0].outcomes == {"error": 1, "skipped": 3}
    assert message in caplog.text


def test_fresh_reaches_the_cache_and_so_does_the_command_that_resumes_it(server):
    assert retrieve(Unsorted, rerank=COHERE).exit_status == 0
    server.respond = lambda request: refusal(401, "invalid api token")
    assert retrieve(Unsorted, rerank=COHERE, out="cached").exit_status == 0
    assert retrieve(Unsorted, rerank=COHERE, fresh=True).exit_status == 3
    assert retrieve(Unsorted, rerank=COHERE).exit_status == 3


@pytest.mark.parametrize(
    ("name", "message"),
    [("BAAI/bge", "local:NAME"), ("openai/gpt-4o-mini", "no reranker"), ("./gone", "config.json")],
)
def test_what_is_no_reranker_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        retrieve("bm25", rerank=name)


def test_a_local_reranker_names_the_package_that_it_needs(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: None if "transformers" in name else find(name)
    )
    with pytest.raises(UserError, match="pip install sentence-transformers"):
        retrieve("bm25", rerank=CROSS_ENCODER)


@pytest.mark.skipif(not os.environ.get("NEEDLEWORK_CROSS_ENCODER"), reason="opt-in: it needs torch")
def test_a_real_cross_encoder_lifts_the_needle():
    [solver] = retrieve(Unsorted, rerank=CROSS_ENCODER, top_k=3).solvers
    assert solver.score == 1


def test_a_pipeline_answers_from_the_collection_that_was_searched(server):
    """The estimate searches a collection of each length before the first is answered."""

    class Pipeline:
        def index(self, documents):
            self.mark = str(hash(tuple(document.text for document in documents)))

        def search(self, query, k):
            return [self.mark]

        def answer(self, query, texts):
            return "mine" if texts == [self.mark] else "another"

    cases = {"lengths": "1k,2k", "depths": 50, "samples": 1}
    needlework.run("grid", retrievers=Pipeline, rerank=COHERE, out="run", no_report=True, **cases)
    assert [row["reply"] for row in rows()] == ["mine", "mine"]
