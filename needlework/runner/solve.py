"""One case, as trap asks for it."""

import json
import os
import threading
from pathlib import Path

from builder.errors import UserError, log
from builder.stored import read_case
from needlework.options import Options
from needlework.records import Reply, verdict_on
from needlework.runner import prompts
from needlework.runner.budget import Budget
from needlework.runner.solvers import bare_solver

_DEFAULT = "baseline/keyword"


def solve(name: str | None, options: Options) -> Reply:
    """The reply; or a failure, if the call failed or the server did not read the whole prompt."""
    case = read_case("from trap", _inputs(), {"matchers": []})
    if not (name := name or os.environ.get("NEEDLEWORK_MODEL")):
        log.warning(f"No -m or NEEDLEWORK_MODEL, so {_DEFAULT} answers. It is no model.")
    solver = bare_solver(name or _DEFAULT, options)
    if solver.baseline:
        return Reply(solver.baseline(case.document, case.question))
    assert solver.model
    solver.model.connect()
    chat = prompts.messages(case, solver.info)
    size = prompts.size(chat)
    reply = solver.model.over_the_window(size)
    reply = reply or solver.model.ask(chat, size, Budget(None), threading.Event())
    verdict = verdict_on(reply, case.expected, solver.info)
    return (
        Reply(failure="truncated", reason=verdict.reason)
        if verdict.outcome == "truncated"
        else reply
    )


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
