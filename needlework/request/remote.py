"""A task by git URL, in trap's form. Its files are data: none is run, and none reaches outside."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from builder import languages
from builder.export.trap_task import MANIFEST, TRAPTASK, read_manifest
from builder.spec import own_shapes
from builder.spec.file import read_spec
from builder.support.errors import UserError, log
from builder.support.hashes import opaque_name
from builder.support.yamlfiles import read_yaml
from builder.task import locate
from needlework.retrievers.cache import cache_folder

_URL = re.compile(
    r"(?:git\+)?(?P<repo>(?:\w+://[^/]*|\w[^/@\s]*@[^/:\s]+:)[^#]*?)"
    r"(?:@(?P<rev>[^@#]+))?(?:#(?P<fragment>.*))?"
)
_LOGIN = re.compile(r"(?:(?<=http://)|(?<=https://))[^/\s]*@")  # ssh's git@ is no secret.
_COMMIT = re.compile("[0-9a-f]{7,40}")
_MAX_MB = 20
_OWN_CLONE = "If you trust it, clone it yourself and name its folder."
# These outrank the repository's .gitattributes, which could name a filter of the user's to run.
_AS_COMMITTED = "* -filter -text -ident -working-tree-encoding\n"
_GIT = ("git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.symlinks=true")
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


@dataclass(frozen=True, repr=False)
class GitUrl:
    repo: str  # It may hold a login.
    rev: str
    subdirectory: str

    @classmethod
    def of(cls, task: object) -> "GitUrl | None":
        found = _URL.fullmatch(task.strip()) if isinstance(task, str) else None
        if not found:
            return None
        fragment = found["fragment"] or "subdirectory="
        fields = dict(part.partition("=")[::2] for part in fragment.split("&"))
        if "subdirectory" not in fields:
            raise UserError("A task's URL names its folder as #subdirectory=PATH. Write it so.")
        return cls(found["repo"], found["rev"] or "HEAD", fields["subdirectory"].strip("/"))

    @property
    def source(self) -> str:
        """The same at every commit, so that a run keeps its folder when a branch moves."""
        return f"git+{without_login(self.repo)}#subdirectory={self.subdirectory}"


def without_login(text: str) -> str:
    return _LOGIN.sub("", text)


def fetched(url: GitUrl) -> Path:
    """The task's folder or spec in the cache. A commit is downloaded once."""
    home = cache_folder().resolve() / "tasks" / opaque_name(without_login(url.repo))
    commit = _commit(url, home)
    if not (home / commit).is_dir():
        commit = _download(url, commit, home)
    clone = home / commit / _name(url)
    path = (clone / url.subdirectory).resolve()
    if not (path.is_relative_to(clone) and path.exists()):
        raise UserError(
            f"{without_login(url.repo)} has no {url.subdirectory} at {commit[:7]}. "
            "Check the path after #subdirectory=."
        )
    if path == clone and not any((path / name).is_file() for name in ("task.yaml", TRAPTASK)):
        raise UserError(
            f"{without_login(url.repo)} has no task at its top. Add #subdirectory=PATH to the URL."
        )
    path = locate(path)
    for problem in _problems(path, clone):
        raise UserError(f"The task {url.source} {problem}. {_OWN_CLONE}")
    log.info(f"The task is that of commit {commit}.")
    return path


def _name(url: GitUrl) -> str:
    """A task at the top of a repository is named after its folder."""
    last = re.split("[/:]", without_login(url.repo).rstrip("/"))[-1].removesuffix(".git")
    return re.sub(r"[^\w-]", "_", last) or "task"


def _commit(url: GitUrl, home: Path) -> str:
    """The server is asked what a branch or a tag stands for. A hash may come back short."""
    if _COMMIT.fullmatch(url.rev):
        cached = [each.name for each in home.glob(f"{url.rev}*")]
        if len(cached) == 1:
            return cached[0]
    listing = _git(url, "ls-remote", "--", url.repo, url.rev, f"{url.rev}^{{}}")
    commits = {ref: commit for commit, ref in map(str.split, listing.splitlines())}
    for ref in (url.rev, f"refs/heads/{url.rev}", f"refs/tags/{url.rev}"):
        if commit := commits.get(f"{ref}^{{}}") or commits.get(ref):
            return commit
    if not _COMMIT.fullmatch(url.rev):
        raise _unknown_revision(url)
    return url.rev


def _download(url: GitUrl, commit: str, home: Path) -> str:
    """Returns the whole hash. The commit's folder appears complete, or not at all."""
    home.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryDirectory(dir=home, prefix=".") as staged,
    ):
        repository, files = Path(scratch), Path(staged, _name(url))
        files.mkdir()
        _git(url, "init", "--bare", "--template=", str(repository))
        (repository / "info").mkdir(exist_ok=True)
        (repository / "info" / "attributes").write_text(_AS_COMMITTED)
        inside = f"--git-dir={repository}"
        try:
            _git(url, inside, "fetch", "--depth=1", "--", url.repo, commit)
        except UserError:  # The hash is short, or the server hands out whole branches only.
            _git(url, inside, "fetch", "--tags", "--", url.repo, "refs/heads/*:refs/remotes/*")
        try:
            commit = _git(url, inside, "rev-parse", "--verify", f"{commit}^{{commit}}").strip()
        except UserError:
            raise _unknown_revision(url) from None
        _git(url, inside, f"--work-tree={files}", "read-tree", "-u", "--reset", commit)
        _drop_links_that_lead_out(files)
        for manifest in files.rglob(MANIFEST):
            _drop_the_authors_paths(manifest, home / commit / files.name)
        if not (home / commit).is_dir():  # Another command may have fetched it meanwhile.
            files.parent.rename(home / commit)
    return commit


def _git(url: GitUrl, *arguments: str) -> str:
    environment = {k: v for k, v in os.environ.items() if k not in _OF_ANOTHER_REPOSITORY}
    environment["GIT_ALLOW_PROTOCOL"] = "file:git:http:https:ssh"
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise UserError("A task by URL needs git. Install it.") from None
    if done.returncode:
        lines = [each for each in done.stderr.splitlines() if each.startswith(("fatal", "error"))]
        cause = lines[0].partition(": ")[2].rstrip(".") if lines else "git failed"
        raise UserError(
            without_login(f"Cannot fetch {url.repo}: {cause}. Check the URL and your access to it.")
        )
    return done.stdout


def _unknown_revision(url: GitUrl) -> UserError:
    return UserError(
        f"{without_login(url.repo)} has no branch, tag or commit {url.rev}. Check what follows @."
    )


def _drop_links_that_lead_out(clone: Path) -> None:
    links = [each for each in clone.rglob("*") if each.is_symlink() and not _is_inside(each, clone)]
    for link in links:
        log.warning(f"{link.relative_to(clone)} is a link out of the repository, and is left out.")
        link.unlink()


def _drop_the_authors_paths(manifest: Path, clone: Path) -> None:
    """A built task names files on its author's machine. Here, such a path may be the user's own.

    Each keeps its name, and moves to where no repository can have a file. Its cases still run.
    """
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # Reading tells.
        fields = json.loads(manifest.read_bytes())
        for name, path in dict(_files_named(fields["spec"])).items():
            fields["spec"][name] = str(clone / ".git" / PureWindowsPath(path).name)
        manifest.write_text(json.dumps(fields))


def _problems(task: Path, clone: Path) -> Iterator[str]:
    folder, file = (task.parent, task) if task.is_file() else (task, task / "task.yaml")
    specs = [read_manifest(folder).spec or {}, read_spec(file) if file.is_file() else {}]
    for spec in specs:
        if any(map(own_shapes.is_reference, _values_of("shape", spec))):
            yield "has a shape of its own, and a remote task's code is never run"
        if re.search(r"[/\\]|^\.", str(spec.get("name", ""))):
            yield "has a path for a name"
        for name, path in _files_named(spec):
            if not _is_inside(Path(path), clone):
                yield f"takes its {name} from outside its repository"
    if (folder / TRAPTASK).is_file():
        listing = read_yaml(folder / TRAPTASK, _MAX_MB)
        if ".." in _values_of("name", listing):
            yield "has a path for a name"
        places = [*_values_of("inputs", listing), *_values_of("expected", listing)]
        if not all(_is_inside(folder / place, clone) for place in places) or any(
            Path(case).is_absolute() or ".." in Path(case).parts
            for case in _values_of("id", listing)
        ):
            yield "takes its cases from outside its repository"


def _files_named(spec: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name in ("corpus", "questions", "language", "tokenizer"):
        path = str(spec.get(name) or "")
        is_a_code = name == "language" and not languages.is_a_file(path)
        is_on_the_hub = name == "tokenizer" and not PureWindowsPath(path).anchor
        if path and not (is_a_code or is_on_the_hub):
            yield name, path


def _values_of(key: str, data: object) -> Iterator[str]:
    """At any depth."""
    if isinstance(data, dict) and key in data:
        yield str(data[key])
    if isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _values_of(key, each)


def _is_inside(path: Path, clone: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(clone)
