"""The files to mirror, and where they are from."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from skillyard._mirroring.addresses import is_url, local_path, repository_name
from skillyard._mirroring.git import ask_git, git, run_git
from skillyard.errors import InvalidInput

# To `git fetch` these would be an option or a refspec, and no branch or tag can hold them.
_NOT_A_REF = re.compile(r"\A[-+]|[\s:*?\[\\]|\A\Z")
_ALL_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_SUBMODULE_MODE = "160000"
_MAX_ORIGINS = 5


@dataclass(frozen=True)
class Checkout:
    """The paths in `committed` and `absent_submodules` are relative to `root`, with slashes."""

    repository: str
    root: Path
    folder: Path
    """The part of the root that is mirrored."""
    commit: str | None = None
    committed: frozenset[str] = frozenset()
    """The folders whose files are all as in the commit."""
    absent_submodules: list[str] = field(default_factory=list)

    def path_of(self, file: str | Path) -> str:
        return Path(file).relative_to(self.root).as_posix()

    def commit_of(self, path: str) -> str | None:
        return self.commit if path in self.committed else None

    def shortened(self, message: str) -> str:
        """The message with paths relative to `root`, which may be a temporary folder."""
        return message.replace(f"{self.root}{os.sep}", "").replace(str(self.root), self.repository)


def is_within(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


@contextmanager
def open_checkout(
    source: str, *, ref: str | None, path: str | None, name: str | None
) -> Iterator[Checkout]:
    """`name` replaces the name that the repository or folder would have."""
    if ref is not None and _NOT_A_REF.search(ref):
        raise InvalidInput("invalid_ref", f"{ref!r} is not a branch, a tag or a commit.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        checkout = _open(source, ref, PurePosixPath(path or "."), Path(scratch).resolve())
        if name is not None:
            checkout = replace(checkout, repository=repository_name(name) if is_url(name) else name)
        yield checkout


def _open(source: str, ref: str | None, path: PurePosixPath, scratch: Path) -> Checkout:
    if (local := local_path(source)) is None:
        if source.startswith("-"):
            raise InvalidInput("invalid_source", "A repository's address cannot start with -.")
        return _fetched(source, repository_name(source), ref, path, scratch)
    if not local.is_dir():
        raise InvalidInput("no_such_path", f"{local} is not a folder. Name one, or a git URL.")
    local = local.resolve()
    is_bare = (local / "HEAD").is_file() and (local / "objects").is_dir()
    tops = (folder for folder in (local, *local.parents) if os.path.lexists(folder / ".git"))
    top = local if is_bare else next(tops, None)
    if ref is None and not is_bare and not is_url(source):
        if top is None:
            return Checkout(local.as_posix(), local, _inside(local, path))
        return _inspected(_name_of(top), top, _inside(top, local.relative_to(top) / path))
    if top is None:
        raise InvalidInput("checkout_failed", f"{local} is in no git repository, so it has no ref.")
    wanted = _resolved(top, ref or "HEAD")
    return _fetched(str(top), _name_of(top), wanted, local.relative_to(top) / path, scratch)


def _name_of(top: Path) -> str:
    """Names a clone after its origin, so that a URL and a checkout of it count as one source."""
    for _ in range(_MAX_ORIGINS):
        remotes = git(top, "remote").split()
        remote = "origin" if "origin" in remotes else next(iter(remotes), None)
        if not (address := remote and ask_git(top, "config", "--", f"remote.{remote}.url")):
            break
        if (local := local_path(address)) is None:
            return repository_name(address)
        top = (top / local).resolve()
        if ask_git(top, "rev-parse", "--git-dir") is None:
            break
    return top.as_posix().removesuffix(".git").removesuffix("/") or "/"


def _fetched(
    address: str, name: str, ref: str | None, path: PurePosixPath | Path, scratch: Path
) -> Checkout:
    # A skill with no `name` is named after its folder, and may be at the repository's root. So the
    # root is named after the repository, as `git clone` would name it.
    root = scratch / (re.sub(r"[^\w-]+", "-", name.rpartition("/")[2]) or "skills")
    root.mkdir()
    git(root, "init", "--quiet", "--template=")
    fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--update-head-ok")
    if ref and re.fullmatch(r"[0-9a-f]{4,}", ref):
        # Fetching a commit directly fails if its id is abbreviated or the server forbids it. All
        # branches and tags are then fetched instead.
        if run_git(root, *fetch, "--depth=1", "--", address, ref).returncode:
            git(root, *fetch, "--", address, *_ALL_REFS, address=address)
            wanted = _resolved(root, ref)
        else:
            wanted = "FETCH_HEAD"
    else:
        git(root, *fetch, "--depth=1", "--", address, ref or "HEAD", address=address)
        wanted = "FETCH_HEAD"
    # Line endings are those of the commit, so that every machine sends the same files.
    settings = ["-c", "core.autocrlf=false", "-c", "core.eol=lf"]
    settings += ["-c", f"remote.origin.url={address}", "-c", "checkout.workers=0"]
    git(root, *settings, "checkout", "--quiet", "--force", "--detach", wanted, address=address)
    return _inspected(name, root, _inside(root, path), is_temporary=True)


def _resolved(top: Path, ref: str) -> str:
    commit = ask_git(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if commit is None:
        raise InvalidInput("checkout_failed", f"The repository has no {ref}. Nothing was changed.")
    return commit


def _inside(root: Path, path: PurePosixPath | Path) -> Path:
    folder = (root / path).resolve()
    if not (folder.is_relative_to(root) and folder.is_dir()):
        raise InvalidInput("no_such_path", f"The source has no folder {path}. Nothing was changed.")
    return folder


def _inspected(name: str, root: Path, folder: Path, *, is_temporary: bool = False) -> Checkout:
    """Refuses a checkout in which missing files would be taken for deleted ones."""
    scope = ("--", f":(literal){folder.relative_to(root).as_posix()}")
    files, absent = [], []
    for entry in filter(None, git(root, "ls-files", "-z", "-t", "--stage", *scope).split("\0")):
        details, _, path = entry.partition("\t")
        tag, mode, _, stage = details.split()
        if stage != "0":
            raise _incomplete(f"{path} has a merge conflict. Resolve it")
        if tag == "S" and not os.path.lexists(root / path):
            raise _incomplete(f"The checkout is sparse, and lacks {path}. Check out all of it")
        if mode == _SUBMODULE_MODE and not os.path.lexists(root / path / ".git"):
            absent.append(path)
        files.append(path)
    status = ("status", "-z", "--no-renames", "--untracked-files=all", *scope)
    changed = (
        [] if is_temporary else [entry[3:] for entry in git(root, *status).split("\0") if entry]
    )
    commit = ask_git(root, "rev-parse", "--verify", "HEAD")
    return Checkout(name, root, folder, commit, _folders(files) - _folders(changed), absent)


def _folders(files: list[str]) -> frozenset[str]:
    parents = {file.rpartition("/")[0] for file in files}
    above = (folder for parent in parents for folder in PurePosixPath(parent, "file").parents)
    return frozenset(map(str, above))


def _incomplete(cause: str) -> InvalidInput:
    return InvalidInput("checkout_failed", f"{cause}, and run this again. Nothing was changed.")
