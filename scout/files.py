"""Write a file whole, or not at all."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

Place = str | os.PathLike[str]
DESK_SUFFIX = ".desk"
SQLITE_SIGNATURE = b"SQLite format 3\0"


def _is_a_stream(path: Path) -> bool:
    """Such as a pipe or the terminal, which cannot be replaced."""
    return path.exists() and not path.is_file()


def check_writable(path: Path) -> None:
    if _is_a_stream(path):
        return
    try:
        if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
            raise PermissionError(0, "it is read-only")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(
            f"{path} cannot be written: {error.strerror}. Choose another path."
        ) from None


def write_whole(path: Place, content: bytes) -> None:
    write_together({path: content})


def write_together(files: Mapping[Place, bytes]) -> None:
    """Write beside each file and then rename, so that a full disk or Ctrl-C spares the old ones.

    If one cannot be put in place, those before it are put back as they were.
    """
    with ExitStack() as drafts, ExitStack() as undo:
        ready = {path: drafts.enter_context(_draft(path, own)) for path, own in files.items()}
        for path, draft in ready.items():
            place = Path(path).resolve()
            with _naming(path):
                if draft is None:
                    Path(path).write_bytes(files[path])
                    continue
                old = place.read_bytes() if len(files) > 1 and place.exists() else None
                spare = None if old is None else drafts.enter_context(_draft(path, old))
                draft.replace(place)
            undo.callback(place.unlink if spare is None else partial(spare.replace, place))
        undo.pop_all()


@contextmanager
def _draft(path: Place, content: bytes) -> Iterator[Path | None]:
    if _is_a_stream(Path(path)):
        yield None
        return
    place = Path(path).resolve()
    draft = place.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        with _naming(path), draft.open("xb") as file:
            if place.exists():  # a file that was private stays so
                shutil.copymode(place, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _naming(path: Place) -> Iterator[None]:
    """An error names the user's file, and not its draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
