import pytest

from tests.helpers import ask
from tests.stand_in import Request, Response, find_in_page, refusal

DENSE = {"retrievers": "dense:openai/embedder", "chunk_size": 32, "lengths": "4k", "samples": 1}


@pytest.mark.parametrize(
    ("most", "status", "said", "refusals"),
    [
        (32, 413, "batch size 64 > maximum allowed batch size 32", 1),
        (10, 400, "batch size is invalid, it should not be larger than 10.", 3),
        (10, 422, "Too many.", 3),
    ],
)
def test_a_server_that_takes_fewer_texts_gets_fewer(provider, most, status, said, refusals):
    provider.respond = lambda r: (
        refusal(status, said) if len(r.body["input"]) > most else find_in_page(r)
    )
    assert ask(provider, None, **DENSE).solvers[0].outcomes == {"correct": 3}
    assert sum(len(request.body["input"]) > most for request in provider.requests) == refusals


def test_a_server_that_takes_none_is_told_in_its_words(provider, caplog):
    provider.respond = lambda request: refusal(400, "This model does not embed.")
    assert ask(provider, None, **DENSE).exit_status == 3
    assert "cannot embed: status 400: This model does not embed" in caplog.text


def test_a_rate_limit_is_waited_for(provider):
    refusals = iter([refusal(429, "Slow down.", retry_after="0.05")] * 5)
    provider.respond = lambda request: next(refusals, None) or find_in_page(request)
    assert ask(provider, None, **DENSE).solvers[0].outcomes == {"correct": 3}


def test_dimensions_go_to_the_embedder_alone_and_make_new_vectors(provider):
    for dimensions in (256, 128):
        provider.requests.clear()
        ask(provider, params={"dimensions": dimensions, "temperature": 0.5}, **DENSE)
        sent = {
            (r.path, r.body.get("dimensions"), r.body.get("temperature")) for r in provider.requests
        }
        assert sent == {("/embeddings", dimensions, None), ("/chat/completions", None, 0.5)}


def test_cohere_is_told_which_texts_are_queries(provider):
    def as_cohere(request):
        items = find_in_page(Request("/embeddings", {}, {"input": request.body["texts"]})).body
        vectors = {"float": [item["embedding"] for item in items["data"]]}
        return Response({"embeddings": vectors, "meta": {"billed_units": {"input_tokens": 9}}})

    provider.respond = as_cohere
    report = ask(provider, None, **DENSE | {"retrievers": "dense:cohere/embed-english-v3.0"})
    assert report.solvers[0].outcomes == {"correct": 3}
    kinds = {(r.body["input_type"], "What is" in r.body["texts"][0]) for r in provider.requests}
    assert kinds == {("search_document", False), ("search_query", True)}
