"""Entries on disk: in run folders, and in a bounded cache. One that is missing or damaged reads as None."""

import hashlib
import os
import zlib
from contextlib import suppress
from pathlib import Path

from vlabs_integrity.model.cache import cache_folder

EVIDENCE = "evidence"
"""The folder within a run folder."""
_SHARDS = 256
_CHECKSUM = hashlib.sha256().digest_size
_UNLISTED = 128
"""A process writes less than this part of a shard's room between two listings of it. A sixteenth is kept free."""
_run_folders: dict[Path, None] = {}
_unlisted_bytes: dict[Path, int] = {}


def read_from(run_folder: Path) -> None:
    """From now on, look in this run folder too. An entry's name says all that it depends on, so no other can fit."""
    _run_folders[run_folder.absolute() / EVIDENCE] = None


def sealed(name: str, text: str) -> bytes:
    """Compress an entry's text, and put its checksum in front."""
    body = zlib.compress(text.encode(), 1)
    return _checksum(name, body) + body


def _checksum(name: str, body: bytes) -> bytes:
    return hashlib.sha256(name.encode() + body).digest()


def find(name: str) -> bytes | None:
    """Find a sound entry, as it lies on disk."""
    cache = _cache()
    for folder in [*_run_folders, *([cache[0]] if cache else [])]:
        with suppress(OSError):
            entry = (path := _place(folder, name)).read_bytes()
            if entry[:_CHECKSUM] == _checksum(name, entry[_CHECKSUM:]):
                if folder not in _run_folders:
                    with suppress(OSError):
                        os.utime(path)
                return entry
    return None


def opened(entry: bytes) -> bytes:
    """Give the text of an entry."""
    return zlib.decompress(entry[_CHECKSUM:])


def write(folder: Path, name: str, entry: bytes) -> None:
    """Readers see all of it or none, whoever else writes and whenever this process is killed."""
    path = _place(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    partial.write_bytes(entry)
    partial.replace(path)


def keep(name: str, entry: bytes) -> None:
    """Put an entry in the cache, which makes room by dropping the least recently used. A full disk is no error."""
    if (cache := _cache()) is None or len(entry) > cache[1]:
        return
    folder, room = cache
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write(folder, name, entry)
        # Each shard has its share of the bound, and may hold thousands of files: too many to list for each write.
        shard = _place(folder, name).parent
        _unlisted_bytes[shard] = _unlisted_bytes.get(shard, room) + len(entry)
        if _unlisted_bytes[shard] >= room // _UNLISTED:
            _unlisted_bytes[shard] = 0
            _trim(shard, max(len(entry), room - room // 16))


def _trim(shard: Path, room: int) -> None:
    for stat, file in sorted(_files(shard), key=lambda each: -each[0].st_mtime_ns):
        if (room := room - stat.st_size) < 0:
            file.unlink(missing_ok=True)


def _files(folder: Path) -> list[tuple[os.stat_result, Path]]:
    found = []
    for file in folder.iterdir():
        with suppress(FileNotFoundError):
            found.append((file.stat(), file))
    return found


def _place(folder: Path, name: str) -> Path:
    return folder / name[:2] / name[2:]


def _cache() -> tuple[Path, int] | None:
    """Give the folder, and the bytes that each shard may hold."""
    cache = cache_folder()
    return cache and (cache[0], cache[1] // _SHARDS)
