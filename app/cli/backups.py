"""`skillyard-server backup`, `restore` and `verify`."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from app.cli.maintenance import verify as verifying
from app.cli.maintenance.backup import write_backup
from app.cli.maintenance.manifest import Manifest
from app.cli.maintenance.restore import restore_backup
from app.cli.startup import open_database
from app.errors import SetupError
from app.infra.db.migrate import require_current_schema
from app.settings import Settings, load_settings

_STREAM = Path("-")
_MAX_LISTED = 20


def backup(
    file: Annotated[Path, typer.Argument(help="Where to write it; - is standard output.")],
) -> None:
    """Write all of the registry, as it is at one moment, to a file. Servers keep answering."""
    settings = _settings_of_a_registry()
    with _writing(file) as target, open_database(settings) as db:
        manifest = write_backup(db, target)
    print(f"Backed up {_contents(manifest)}.", file=sys.stderr)


def restore(
    file: Annotated[Path, typer.Argument(help="From `backup`; - is standard input.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Even over a registry with content, which is lost.")
    ] = False,
) -> None:
    """Load a backup into the configured database: all of it, or nothing."""
    with _reading(file) as source, open_database(load_settings()) as db:
        restored = restore_backup(db, source, replace=replace)
    manifest = restored.manifest
    print(
        f"Restored {_contents(manifest)}, as of {manifest.created_at:%Y-%m-%d %H:%M %Z}.\n"
        "Its tokens are the backup's. `skillyard-server admin-token` makes a new one."
    )
    if restored.carried:
        print("Carried forward from the registry that it replaced:", *restored.carried, sep="\n  ")


def verify() -> None:
    """Check every digest and index. Exits with 1 if anything is wrong."""
    sound = True
    settings = _settings_of_a_registry()
    with open_database(settings) as db:
        require_current_schema(db)
        db.watch(settings.database_timeout_seconds)
        for check in verifying.verify(db):
            print(f"{'FAILED' if check.faults else 'ok':<8}{check.subject}", flush=True)
            notes = check.faults[:_MAX_LISTED]
            if (more := len(check.faults) - _MAX_LISTED) > 0:
                notes.append(f"and {more:,} more")
            if check.faults:
                notes.append(check.remedy)
            if check.skipped:
                notes.append(f"Not checked: {check.skipped}.")
            for note in notes:
                print(f"{'':<10}{note}")
            sound = sound and not check.faults
    raise typer.Exit(0 if sound else 1)


def _settings_of_a_registry() -> Settings:
    """Opening an unknown data folder would create an empty registry, so a typo is refused first."""
    settings = load_settings()
    if not settings.database_url and not (settings.data_dir / "postgres").exists():
        raise SetupError(
            f"There is no registry in {settings.data_dir}. "
            "Set SKILLYARD_DATA_DIR or SKILLYARD_DATABASE_URL as the server has them."
        )
    return settings


@contextmanager
def _writing(path: Path) -> Iterator[IO[bytes]]:
    """Yields a private temporary file, which replaces `path` only once the backup is complete."""
    try:
        if path == _STREAM:
            if sys.stdout.isatty():
                raise SetupError("A backup is not text. Name a file, or redirect the output.")
            yield sys.stdout.buffer
            return
        if path.is_dir():
            raise SetupError(f"{path} is not a file. Name one, such as {path / 'skillyard.zip'}.")
        if path.exists() and not path.is_file():
            raise SetupError(f"{path} is not a file. Name one, or - for standard output.")
        # Renaming onto a symbolic link would replace the link, so the rename goes to its target.
        real = Path(os.path.realpath(path))
        with tempfile.NamedTemporaryFile(dir=real.parent, suffix=".part", delete=False) as part:
            try:
                yield part
                part.flush()
                os.fsync(part.fileno())
                Path(part.name).replace(real)
            finally:
                Path(part.name).unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot write {path} ({error.strerror}). Name another file.") from None


@contextmanager
def _reading(path: Path) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path == _STREAM else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise SetupError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
        yield file if file.seekable() else stack.enter_context(_spooled(file))


def _spooled(pipe: IO[bytes]) -> IO[bytes]:
    """A zip's directory is at its end and a pipe cannot seek, so this copies it to a file."""
    try:
        with ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, copy)
            copy.flush()
            on_failure.pop_all()
    except OSError as error:
        raise SetupError(
            f"Cannot keep a copy of the input ({error.strerror}). Name a file, or set TMPDIR."
        ) from None
    return copy


def _contents(manifest: Manifest) -> str:
    names = ("skills", "versions", "experiences", "episodes")
    return ", ".join(f"{manifest.rows_of(name):,} {name}" for name in names)
