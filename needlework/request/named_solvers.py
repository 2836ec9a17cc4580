"""The solvers that a command names, each with all of its settings.

A flag comes first, then a solver's own field in the config, then the config's options.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from builder.spec.file import without
from builder.support.errors import UserError, nearest
from builder.support.textfiles import home_expanded, read_text
from needlework.options import FLAGS, Options
from needlework.providers.quirks import OUTPUT_LIMIT_NAMES
from needlework.request import Request
from needlework.request.config import WAYS_TO_ANSWER, SolverEntry
from needlework.retrievers.registry import combinations
from needlework.settings import MemorySettings, RetrieverSettings, SolverSettings, name_of
from needlework.solvers import baselines

_DEFAULT_RETRIEVER = "bm25"
_DEFAULT_MEMORY = ("full", "window:2k", "window:8k", "bm25")  # those that need no model
_LONGEST_PATH = 250
# No prompt is written so. `/no_think` and "Follow the rules in rules.md" are prompts.
_LIKE_A_PATH = re.compile(
    r"[\w.~:/\\-]*\w\.[a-z][a-z\d]{0,7}"  # prompts/brief.txt
    r"|[\w.~-]+/[\w./-]*|/[\w.-]+/[\w./-]*"  # prompts/brief
    r"|(?:(?:\.\.?|~|)/.*|(?:\S+ ){0,2}\S+)\.(?i:txt|md|j2|prompt)",  # My prompts/brief.txt
    re.ASCII,
)


class NamedSolvers:
    def __init__(self, request: Request) -> None:
        self._flags, self._config, self._options = request.flags, request.config, request.options

    def solvers(
        self, given: object, *, in_a_collection: bool = False, in_turns: bool = False
    ) -> list[SolverSettings]:
        """With none given: the config's; or retrievers or strategies alone; or the baselines."""
        needs_retriever = in_a_collection or bool(self._options.rerank)
        named = _by_name(given) or {
            name: name for name in self._config.solvers if name != self._options.judge
        }
        if not named and not (self._options.retrievers or needs_retriever or in_turns):
            named = {name: name for name in baselines.BASELINES}
        sources = named or {"": None}  # Nothing answers behind the retrievers or strategies.
        solvers = [self._solver(name, source, needs_retriever) for name, source in sources.items()]
        self._refuse_strays(solvers)
        if in_turns:
            return list(map(self._told_in_turns, solvers))
        if any(each.memory for each in solvers):
            raise UserError("--memory is for a conversation. Run the task memory, or drop it.")
        return solvers

    def plain(self, given: object, folder: Path) -> SolverSettings | None:
        """A judge or a drafter. It connects as solvers do, with none of their wrappers."""
        for name, source in _by_name(given).items():
            entry = self._config.solvers.get(name) or SolverEntry()
            settings = self._solver(name, source, needs_retriever=False)
            return replace(
                settings,
                folder=settings.folder if settings.place else folder,
                params=without(settings.params, OUTPUT_LIMIT_NAMES) | entry.params,
                repeats=1,
                system=settings.system if entry.system and "system" not in self._flags else None,
                template=None,
                retrievers=(),
                memory=(),
            )
        return None

    def _told_in_turns(self, solver: SolverSettings) -> SolverSettings:
        if solver.source is None and not (solver.memory or solver.retrievers):
            defaults = _memory(_DEFAULT_MEMORY, self._options.top_k)
            solver = replace(solver, memory=defaults, by_default=True)
        return replace(solver, in_turns=True)

    def _solver(self, name: str, source: object, needs_retriever: bool) -> SolverSettings:
        entries = self._config.solvers
        if isinstance(source, str) and source in entries:
            entry = entries[source]
            answers = getattr(entry, entry.way) if entry.way else None
            return replace(
                self._settings(name, answers, entry, needs_retriever),
                kind=None if entry.way == "model" else entry.way,  # `model` takes all that -m does.
                folder=self._config.folder,
                place=f"{self._config.path}: solvers.{name}",
                own_fields=frozenset(entry.given) - set(WAYS_TO_ANSWER),
            )
        if entries and isinstance(source, str) and source.replace("-", "_").isidentifier():
            advice = nearest(source, entries)
            raise UserError(f"{self._config.path} has no solver named {source}. {advice}")
        return self._settings(name, source, SolverEntry(), needs_retriever)

    def _settings(
        self, name: str, source: object, entry: SolverEntry, needs_retriever: bool
    ) -> SolverSettings:
        options, names = self._options_for(entry), (name, name_of(source))
        return SolverSettings(
            name=name,
            source=source,
            api_base=options.api_base,
            api_key_env=options.api_key_env,
            params=self._options.params | entry.params | self._flags.get("params", {}),
            price=self._by_model("prices", names, entry.price),
            window=self._by_model("windows", names, entry.window),
            concurrency=None if "concurrency" in self._flags else entry.concurrency,
            run_concurrency=self._options.concurrency,
            timeout=options.timeout,
            version=entry.version,
            env=entry.env or {},
            repeats=options.repeats,
            system=self._system(options.system),
            template=home_expanded(options.template) if options.template else None,
            retrievers=self._retrievers(options, entry, needs_retriever),
            memory=_memory(options.memory, options.top_k),
        )

    def _options_for(self, entry: SolverEntry) -> Options:
        own = {name: value for name, value in entry.given.items() if name in FLAGS}
        if entry.retriever:
            own["retrievers"] = [entry.retriever]
        if entry.template:
            own["template"] = self._config.folder / home_expanded(entry.template)
        # A key that the config names beside one address does not go to another.
        if entry.api_base and self._config.options.get("api_base") not in (None, entry.api_base):
            own["api_key_env"] = entry.api_key_env
        return self._options.model_copy(update=without(own, self._flags))

    def _by_model(self, option: str, names: Sequence[str], own: Any) -> Any:
        flagged, shared = self._flags.get(option, {}), getattr(self._options, option)
        candidates = (*map(flagged.get, names), own, *map(shared.get, names))
        return next((each for each in candidates if each is not None), None)

    def _system(self, text: str | None) -> str | None:
        """The text itself, or that of the file which it names."""
        if not text or len(text.encode(errors="replace")) > _LONGEST_PATH:
            return text or None
        path = self._folder_of("system") / home_expanded(text)
        if path.is_file():
            return read_text(path).strip()
        if _LIKE_A_PATH.fullmatch(text.strip()):
            place = "--system" if "system" in self._flags else f"{self._config.path}: system"
            raise UserError(
                f"{place}: {path} looks like a path, and there is no such file. Check the path; "
                "or, if those words are the prompt, save them in a file and name that."
            )
        return text

    def _retrievers(
        self, options: Options, entry: SolverEntry, is_needed: bool
    ) -> tuple[RetrieverSettings, ...]:
        default = _DEFAULT_RETRIEVER if is_needed or entry.rerank is not None else None
        rerank = str(options.rerank or "").strip()
        server = self._options if entry.model else options  # A model's own is for the model alone.
        tuning = options.model_dump(include={"chunk_size", "overlap", "top_k"})
        found = []
        for name, source in _by_name(options.retrievers or default).items():
            settings = RetrieverSettings(
                source=source,
                name=name,
                folder=self._folder_of("retrievers"),
                rerank=None if rerank.lower() in ("", "none") else rerank,
                rerank_folder=self._folder_of("rerank"),
                fresh=options.fresh,
                api_base=server.api_base,
                api_key_env=server.api_key_env,
                params=self._options.params,
                prices=options.prices,
                windows=options.windows,
            )
            found += combinations(settings, **tuning)
        return tuple(found)

    def _folder_of(self, option: str) -> Path:
        return Path() if option in self._flags else self._config.folder

    def _refuse_strays(self, solvers: Sequence[SolverSettings]) -> None:
        """A price or a window that reaches no solver is most likely a typo."""
        names = {each.name for each in solvers if each.name} | self._config.solvers.keys()
        names |= {name_of(each.source) for each in solvers if each.source}
        names |= {entry.model for entry in self._config.solvers.values() if entry.model}
        names |= {name_of(self._options.judge)} if self._options.judge else set()
        retrievers = [name_of(each.source) for solver in solvers for each in solver.retrievers]
        names |= {each.rerank for solver in solvers for each in solver.retrievers if each.rerank}
        for option in ("prices", "windows"):
            for model in getattr(self._options, option):
                if model in names or any(each.endswith(model) for each in retrievers):
                    continue
                is_flagged = model in self._flags.get(option, ())
                place = FLAGS[option].name if is_flagged else f"{self._config.path}: {option}"
                advice = nearest(model, names) if names else "Name it with -m."
                raise UserError(f"{place} is for {model}, which is not in this run. {advice}")


def _memory(typed: Sequence[str], top_ks: Sequence[int]) -> tuple[MemorySettings, ...]:
    strategies = (strategy for each in typed for strategy in re.split(r"[,;](?!\s*\d)", each))
    return tuple(MemorySettings(strategy=each, top_k=k) for each in strategies for k in top_ks)


def _by_name(given: object) -> dict[str, object]:
    """One solver, several, or a mapping of names to them. Unlike ones of one name are numbered."""
    if isinstance(given, Mapping):
        return {str(name): source for name, source in given.items()}
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given] if given else []
    named: dict[str, object] = {}
    for each in given:
        source = str(each).strip() if isinstance(each, str | Path) else each
        if source not in named.values():
            name = name_of(source)
            named[f"{name} {len(named) + 1}" if name in named else name] = source
    return named
