"""Reading and replacing files."""

from __future__ import annotations

import os

from stepwell.model.errors import BadFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_TEXT_BYTES = 2 * 1024 * 1024
DRAFT_SUFFIX = ".stepwell-draft"  # what `write` leaves behind when its process is killed
before_write: list[Callable[[str, bytes], None]] = []  # each is told the path and content of every `write`


def read_text(path: str, shown_as: str | None = None, limit: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file exactly as saved, byte-order mark and line ends included. A missing file raises as usual."""
    name = shown_as or path
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = file.read() if size <= limit else None
    except FileNotFoundError:
        raise
    except OSError as error:
        raise BadFile(name, 1, f"cannot be read: {error.strerror}", "Check the file and its permissions.") from error
    if data is None:
        raise too_large(name, limit)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(name, line, "is not UTF-8 text", "Save the file as UTF-8.") from error


def too_large(name: str, limit: int = MAX_TEXT_BYTES, verb: str = "is") -> BadFile:
    return BadFile(name, 1, f"{verb} larger than the limit of {limit // 2**20} MiB", "Split or shorten it.")


def read_if_present(path: str, shown_as: str | None = None) -> str | None:
    try:
        return read_text(path, shown_as)
    except FileNotFoundError:
        return None


def bytes_if_present(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def normalised(text: str) -> str:
    """Without a byte-order mark, and with plain line ends: for reading, not for writing back."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def line_end(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def write(path: str, content: str | bytes, *, executable: bool = False, durable: bool = True) -> None:
    """Replace a file in one step. A link stays a link, and the mode is kept."""
    link = path if os.path.islink(path) else None
    data = content.encode(errors="replace") if isinstance(content, str) else content
    for tell in before_write:
        tell(os.path.realpath(path), data)
    if link or not os.path.isdir(os.path.dirname(path)):
        path = os.path.realpath(path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}{DRAFT_SUFFIX}")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if (exists := os.path.exists(path)) or executable:
            mode = os.stat(path if exists else draft).st_mode & 0o7777
            os.chmod(draft, mode | 0o111 if executable else mode)
        os.replace(draft, path)
    except BaseException:
        remove(draft)
        raise
    if link and os.access(os.path.dirname(link), os.W_OK):
        os.utime(os.path.dirname(link))  # a command learns from the folder's time that a file in it was replaced


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass


def names_in(folder: str) -> list[str]:
    """Sorted, without hidden files; empty when the folder is missing."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except FileNotFoundError:
        return []
