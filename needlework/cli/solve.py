"""What `solve` does: it answers one case, as trap asks for it."""

import json
import os
import tempfile
from pathlib import Path

from builder.case import Expected, Labels, Plan, PlannedCase
from builder.export.trap_cases import read_document
from builder.support.errors import UserError, log
from needlework.records import INTERRUPTED, Reply
from needlework.request import Request
from needlework.request.named_solvers import NamedSolvers
from needlework.runner.engine import Engine
from needlework.runner.meter import Allowance, Meter
from needlework.runner.work import Pending
from needlework.solvers.baselines import FIND_IN_PAGE
from needlework.solvers.registry import make_solvers
from needlework.store.folder import locked
from needlework.verdicts import truncation

_CASE = PlannedCase("from trap", Labels("trap"), cluster="", origin="")


def solve(request: Request, name: str | None) -> Reply:
    """The reply; or a failure, if the call failed or the server did not read the whole prompt."""
    document = read_document(_CASE.id, _inputs(), Expected(matchers=[]))
    if not (name or request.config.solvers):
        name = FIND_IN_PAGE
        log.warning(f"No -m or NEEDLEWORK_MODEL, so {name} answers. It is no model.")
    solver, *others = make_solvers(NamedSolvers(request).solvers(name))
    if others:
        raise UserError(
            "trap takes one reply, and the config has several solvers. Name one with -m."
        )
    solver.prepare([], capped=False)
    left = [{solver: [Pending(Plan((_CASE,), None, lambda: document), [0])]}]
    # trap keeps the reply, so this run's own folder is thrown away.
    with tempfile.TemporaryDirectory() as temporary, locked(Path(temporary)) as folder:
        engine = Engine(Meter(Allowance()), {solver: folder})
        engine.run(lambda busy: left.pop() if left else {}, total=1)
    reply = next(iter(folder.replies.values()), INTERRUPTED)
    if cut := truncation(reply):
        return Reply(failure="truncated", reason=cut)
    return reply


def _inputs() -> dict[str, Path]:
    try:
        if manifest := os.environ.get("TRAP_MANIFEST"):
            return {path.name: path for path in Path(json.loads(manifest)["inputs_dir"]).iterdir()}
        # INPUTS is how the earlier CLI names the files.
        return {name: Path(path) for name, path in json.loads(os.environ["INPUTS"]).items()}
    except (KeyError, ValueError, TypeError, AttributeError):
        raise UserError(
            "`solve` is for trap to call, with TRAP_MANIFEST set. Use `tp run` or `needlework run`."
        ) from None
