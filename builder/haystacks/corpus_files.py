"""Which files of a user's folder are its text. Whatever is read may be sent to a provider."""

import filecmp
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from pathspec import GitIgnoreSpec

CONVERTED = {".pdf", ".docx", ".html", ".htm"}
_TEXT = {"", ".txt", ".text", ".md", ".markdown", ".rst", ".log"}
_BUILT = ("inputs", "expected", "judges", "traptask.yaml", "built.json")
# By whole name. A page about credentials, such as `credentials.md`, is text like any other.
_SECRET_NAME = re.compile(
    r".*\.(env|envrc|pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|gpg|ovpn|secrets?|tfvars)"
    r"|.*\.(env|tfvars|tfstate)\..*|.*\.tfstate|env\.(local|dev|prod|production|staging)"
    r"|id_(rsa|dsa|ecdsa|ed25519).*|_?(netrc|htpasswd|pgpass(\.conf)?)|.*kubeconfig|wp-config\.php"
    r"|(.*[-_.])?(credentials?|creds|secrets?|passwords?|(api|access|private)[-_]?keys?"
    r"|service[-_]?account(key)?)([-_.].*)?\.(json|ya?ml|toml|ini|cfg|conf|properties|xml|csv|py)"
    r"|(credentials|creds|secrets?|passwords?|tokens?|api[-_]?keys?)(\.txt)?|(token|auth)\.json",
    re.I,
)
# Each starts with fixed characters, which makes the search fast.
_SECRET_TEXT = [
    re.compile(pattern)
    for pattern in (
        rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])*(?:[A-Za-z0-9+/]{20}|Proc-Type|Version|\Z)",
        rb"sk[-_](?<!\wsk.)(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[A-Z])[\w-]{29}",  # OpenAI, Anthropic
        rb"AKIA[0-9A-Z]{16}(?<!EXAMPLE)",  # AWS
        rb"AIza[\w-]{35}",  # Google
        rb"gh[pousr]_(?=\w{0,35}\d)[A-Za-z0-9]{36}",  # GitHub
        rb"github_pat_\w{50}",
        rb"xox[abprs]-\d{9}",  # Slack
    )
]
_INSTALLED_NAME = re.compile(
    r"node_modules|bower_components|jspm_packages|__pycache__|(site|dist)-packages"
    r"|.*\.(egg-info|dist-info|lock|min\.js|min\.css|js\.map)|package-lock\.json|pnpm-lock\.yaml"
)
_MARKS_OF_AN_INSTALLED_FOLDER = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_FIELD_OF_OURS = re.compile(rb"^(?:\xef\xbb\xbf)?(?:solvers|needles|corpus|api_key_env) *:", re.M)
_SAMPLE = 64_000  # bytes

# Each `.gitignore` that applies, outermost first, after the folder that its patterns start from.
_IgnoreRules: TypeAlias = Sequence[tuple[Path, GitIgnoreSpec]]


def text_files(folder: Path, without: Collection[Path]) -> tuple[list[Path], list[str]]:
    """The files to read, and why each of the others is not. `without` are the run's own files."""
    entries = dict(_walk(folder, _outer_rules(folder), without))
    if all(entries.values()):  # Whoever names a folder that git ignores whole means it to be read.
        entries = dict(_walk(folder, None, without))
    targets = {path.resolve() for path, why in entries.items() if not (why or path.is_symlink())}
    for path, why in entries.items():
        if not why and path.is_symlink() and path.resolve() not in targets:
            entries[path] = "links to a file that is not in the corpus. Copy it there to use it."
    left_out = [f"{path} {why}" for path, why in entries.items() if why]
    return [path for path, why in entries.items() if not why], left_out


def holds_a_secret(page: bytes) -> bool:
    return any(pattern.search(page) for pattern in _SECRET_TEXT)


def _walk(
    folder: Path, rules: _IgnoreRules | None, without: Collection[Path]
) -> Iterator[tuple[Path, str | None]]:
    """Each file, or folder that is not entered, with the reason if it is left out."""
    if rules is not None:
        rules = [*rules, *_rules_in(folder / ".gitignore", folder)]
    # Sorted by name as text, so that every system gives the same order.
    for path in sorted(folder.iterdir(), key=lambda path: (path.name.casefold(), path.name)):
        if _is_passed_over(path, without):
            continue
        why = _why_left_out(path, rules or ())
        if path.is_dir() and not why:
            yield from _walk(path, rules, without)
        else:
            yield path, why


def _is_passed_over(path: Path, without: Collection[Path]) -> bool:
    """Nobody expects these to be read, so they go unmentioned."""
    is_built = path.name in _BUILT and path.with_name("built.json").exists()
    if is_built or path.name.startswith((".", "~$", "__MACOSX")) or path.name == "task.yaml":
        return True
    # A copy of the questions file would give the answers away as it does.
    copies = (filecmp.cmp(path, own, shallow=False) for own in without if own.is_file())
    return path.is_file() and (not path.stat().st_size or any(copies))


def _why_left_out(path: Path, rules: _IgnoreRules) -> str | None:
    if _SECRET_NAME.fullmatch(path.name) and (path.is_file() or path.name.lower() == "secrets"):
        return "may hold secrets, by its name. Rename it if it holds none."
    marks = (path / mark for mark in _MARKS_OF_AN_INSTALLED_FOLDER)
    if _INSTALLED_NAME.fullmatch(path.name) or any(mark.exists() for mark in marks):
        return "was installed or generated by a tool."
    if (path / "run.json").is_file():  # It holds answers, and would change its own corpus.
        return "is a run folder."
    if _is_ignored(path, rules):
        return "is ignored by git."
    if path.is_dir() and not path.is_symlink():
        return None
    if not path.is_file():
        return "is not a regular file, or links to a folder."
    sample, suffix = _start_of(path), path.suffix.lower()
    if suffix in (".yaml", ".yml") and _FIELD_OF_OURS.search(sample):
        return "is a config or a spec."
    # By its start, so that films are not counted in the size. UTF-16 never has three NULs together.
    if suffix not in _TEXT | CONVERTED and b"\0\0\0" in sample[:8_000]:
        return "is not text, Markdown, PDF, Word or HTML."
    return None


def _start_of(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(_SAMPLE)
    except OSError:
        return b""  # Reading it names the cause.


def _outer_rules(folder: Path) -> _IgnoreRules:
    """Those of the repository around the folder, unless they ignore the folder itself."""
    folder = folder.resolve()
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
    if root is None:
        return []
    rules = [*_rules_in(root / ".git" / "info" / "exclude", root)]
    for parent in reversed(folder.parents):
        if parent.is_relative_to(root):
            rules += _rules_in(parent / ".gitignore", parent)
    return [] if _is_ignored(folder, rules) else rules


def _rules_in(file: Path, base: Path) -> _IgnoreRules:
    if not file.is_file():
        return []
    patterns: list[Any] = []
    for line in file.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        with suppress(ValueError, re.error):  # git passes over a line that is no pattern.
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [(base.resolve(), GitIgnoreSpec(patterns))]


def _is_ignored(path: Path, rules: _IgnoreRules) -> bool:
    for base, patterns in reversed(rules):
        name = (path.parent.resolve() / path.name).relative_to(base).as_posix()
        verdict = patterns.check_file(f"{name}/" if path.is_dir() else name).include
        if verdict is not None and name != ".":
            return verdict
    return False
