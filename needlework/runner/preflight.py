"""Refuses, before anything is sent, a run that could not go well."""

from collections.abc import Sequence

from builder.errors import UserError, log
from needlework.options import Options
from needlework.runner.catalog import Listing, suggestion
from needlework.runner.endpoint import own_server
from needlework.runner.solvers import Solver

_LOCAL = ("ollama", "lm_studio", "hosted_vllm")


def connect(solvers: Sequence[Solver], options: Options) -> None:
    for listing in _unpriced(solvers):
        if options.max_cost is not None:
            raise UserError(f"--max-cost cannot hold: {_no_price(listing)}")
        hosted = not (own_server(listing, options.api_base) or listing.provider.startswith(_LOCAL))
        if hosted and not listing.entry and suggestion(listing.name):
            raise UserError(_no_price(listing))  # It is far more often a typo than a new model.
    for solver in solvers:
        if solver.model:
            solver.model.connect()
    warn_of_unknown_prices(solvers)


def warn_of_unknown_prices(solvers: Sequence[Solver]) -> None:
    for listing in _unpriced(solvers):
        log.warning(_no_price(listing))


def _unpriced(solvers: Sequence[Solver]) -> list[Listing]:
    listings = [solver.model.listing for solver in solvers if solver.model]
    listings += filter(None, (s.pipeline.paid_embeddings for s in solvers if s.pipeline))
    return list({listing.name: listing for listing in listings if not listing.priced}.values())


def _no_price(listing: Listing) -> str:
    doubt = suggestion(listing.name)
    fix = f"{doubt} If not, give" if doubt else "Give"
    return f"{listing.name} has no known price. {fix} --price {listing.name}=IN,OUT."
