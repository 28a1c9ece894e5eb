"""Write a file whole, or not at all."""

import os
import secrets
import shutil
import stat
import tempfile
from pathlib import Path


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


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside the file and then rename, so that a full disk or Ctrl-C spares the old one."""
    if _is_a_stream(Path(path)):
        Path(path).write_bytes(content)
        return
    place = Path(path).resolve()
    draft = place.with_name(f".{secrets.token_hex(4)}.draft")
    try:
        with draft.open("xb") as file:
            if place.exists():  # a file that was private stays so
                shutil.copymode(place, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(place)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
