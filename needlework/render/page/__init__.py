"""The pages: each is one file that works offline, and whose decision reads without its script."""

import base64
import hashlib
import re
import shlex
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from builder.spec.quantities import short
from builder.support.commands import printable
from builder.support.textfiles import write_whole
from needlework.analysis.comparison import Comparison
from needlework.analysis.report import Report
from needlework.render import changes, filters, glossary, limits, overview, tones
from needlework.render.advice import patterns
from needlework.render.breakdowns import breakdowns
from needlework.render.briefing import briefing
from needlework.render.console import FLAG_OR_WORD
from needlework.render.page import cases, charts
from needlework.render.page.pictures import save_heatmaps
from needlework.render.tables import HEATMAP_KEY, with_badges
from needlework.wording import when

_MOST_LOST = 100  # The explorer has them all.
_HERE = Path(__file__).parent


def write_page(report: Report, path: Path) -> None:
    """The report's page, and beside it a picture of each solver's heatmaps."""
    solvers, searched = with_badges(report), report.run.method == "limit"
    side_by_side = [] if searched else [overview.solvers(report), overview.by_length(report)]
    details = [overview.effective_lengths(report), overview.bill(report), overview.judges(report)]
    columns = [cases.Column(solver.info, solver.results, badge) for solver, badge in solvers]
    _write(
        path,
        "report.html.j2",
        report,
        badges=[badge for _, badge in solvers],
        searched=searched,
        key=tones.key(report.pass_rate),
        side_by_side=list(limits.searches(report) if searched else filter(None, side_by_side)),
        charts=[] if searched else list(charts.charts(report)),
        heatmaps=list(charts.panels(report)),
        breakdowns=breakdowns(report),
        patterns=list(patterns(report)),
        details=list(filter(None, details)),
        n_controls=sum(case.labels.control for case in report.run.cases),
        left_out=overview.left_out(report),
        setups=[(badge, text) for s, badge in solvers if (text := overview.setup_of(s))],
        cases=cases.as_json(columns, [report.run]),
    )
    save_heatmaps(report.solvers, report.pass_rate, path.parent)


def write_comparison_page(comparison: Comparison, path: Path) -> None:
    badges, columns = changes.badges(comparison), []
    for change in comparison.solvers:
        earlier, later = change.earlier, change.later
        moved = dict.fromkeys(change.lost, filters.LOST)
        moved |= dict.fromkeys(change.gained, filters.GAINED)
        columns.append(cases.Column(earlier.info, earlier.results, badges[change.name], "earlier"))
        columns.append(cases.Column(later.info, later.results, badges[change.name], "later", moved))
    _write(
        path,
        "comparison.html.j2",
        comparison,
        details=list(changes.details(comparison)),
        lost=changes.lost(comparison, _MOST_LOST),
        cases=cases.as_json(columns, comparison.runs),
    )


def for_a_notebook(result: Report | Comparison) -> str:
    """The decision alone, with no script, in the notebook's own style."""
    solvers = overview.solvers(result) if isinstance(result, Report) else None
    return _rendered("notebook.html.j2", result, solvers=solvers)


def _write(path: Path, template: str, result: Report | Comparison, **values: Any) -> None:
    style, script = ((_HERE / name).read_text("utf-8") for name in ("style.css", "explorer.js"))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    html = _rendered(template, result, style=style, script=script, policy=policy, **values)
    write_whole(path, html.encode())


def _rendered(template: str, result: Report | Comparison, **values: Any) -> str:
    values |= {"result": result, "brief": briefing(result)}
    return printable(_environment().get_template(template).render(values))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _link(chosen: Mapping[str, str]) -> str:
    return "#cases?" + urlencode({name: printable(text) for name, text in chosen.items() if text})


def _code(command: str) -> Markup:
    """A line may break between flags, and not inside one."""
    words = (Markup("<span>{}</span>").format(word) for word in FLAG_OR_WORD.findall(command))
    return Markup("<code>{}</code>").format(Markup(" ").join(words))


def _prose(text: str) -> Markup:
    """What stands between backticks is code, and so is a flag."""
    parts = re.split(r"`([^`\n]+)`|(?<!\S)(--[a-z-]+)", text)
    return Markup().join(_code(part) if n % 3 else part for n, part in enumerate(parts) if part)


def _figures(text: str) -> Markup:
    """No figure is broken in two."""
    parts = re.split(r"(\$[\d,.]{1,12}|\b\d{1,3}%|\b\d{1,6}\.\d\d s\b)", text)
    whole = Markup('<span class="figure">{}</span>')
    return Markup().join(whole.format(part) if n % 2 else part for n, part in enumerate(parts))


@cache
def _environment() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"link": _link, "short": short, "command": shlex.join, "when": when}
    environment.filters |= {"code": _code, "prose": _prose, "figures": _figures}
    environment.globals |= {"TERMS": glossary.TERMS, "HEATMAP_KEY": HEATMAP_KEY}
    return environment
