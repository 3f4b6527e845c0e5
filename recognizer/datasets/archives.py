"""Stream the files of a folder or a tar archive, entering nested archives, without writing to disk."""

import lzma
import os
import tarfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from recognizer.errors import InputError

SUFFIXES = (".tar", ".tar.xz", ".tar.gz", ".tgz", ".tar.bz2")
MAX_NESTING = 4  # archives within archives: ChokePoint uses up to three
MAX_FILE_BYTES = 64 << 20  # one file is held in memory, and no frame or annotation comes near this
MAX_ARCHIVE_BYTES = 64 << 30  # unpacked, per archive on disk: several times the whole of ChokePoint
MAX_MEMBERS = 1_000_000  # per archive on disk: nine hours of frames at 30 a second
MAX_HEADER_BYTES = 256 << 10
HEADERS = (
    tarfile.GNUTYPE_LONGNAME,
    tarfile.GNUTYPE_LONGLINK,
    tarfile.XHDTYPE,
    tarfile.XGLTYPE,
    tarfile.SOLARIS_XHDTYPE,
)

Wanted = Callable[[PurePosixPath], bool]


def is_archive(path: Path | PurePosixPath) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def walk(path: Path, wanted: Wanted = lambda _: True) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield (path below `path`, content) for each file. A nested archive appears as a folder of its own name.

    Folders are read in name order and archives in stored order. Hidden files, and links inside archives, are
    skipped. A file or nested archive for which `wanted` is false is not read.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir() and not is_archive(path):
        raise InputError(f"{path} is neither a folder nor a tar archive ({', '.join(SUFFIXES)})")
    for file in _files(path) if path.is_dir() else [path]:
        name = PurePosixPath(file.relative_to(path).as_posix())
        if file != path and not wanted(name):
            continue
        try:
            with file.open("rb") as stream:
                if is_archive(file):
                    yield from _Archive(file, wanted).members(stream, name, depth=1)
                else:
                    yield name, _read(stream, file.stat().st_size, file)
        except (OSError, EOFError, RecursionError, tarfile.TarError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{file} is damaged or unreadable: {str(error).splitlines()[0]}") from error


def _hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _files(folder: Path) -> Iterator[Path]:
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())  # so that a loop of links ends
        folders[:] = sorted(f for f in folders if not _hidden(f) and Path(parent, f).resolve() not in visited)
        yield from (Path(parent, name) for name in sorted(names) if not _hidden(name) and Path(parent, name).is_file())


def _read(stream: IO[bytes], size: int, name: object) -> bytes:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB for one file")
    return stream.read()


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:  # which tarfile leaves to subclasses
        if self.type in HEADERS and self.size > MAX_HEADER_BYTES:  # it would read all of it into memory
            raise tarfile.ReadError(f"a name or header is larger than the limit of {MAX_HEADER_BYTES >> 10} kB")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


class _Archive:
    """One archive on disk, with the limits that it shares with all the archives inside it."""

    def __init__(self, file: Path, wanted: Wanted) -> None:
        self.file, self.wanted = file, wanted
        self.count = self.size = 0

    def members(self, stream: IO[bytes], prefix: PurePosixPath, depth: int) -> Iterator[tuple[PurePosixPath, bytes]]:
        if depth > MAX_NESTING:
            raise InputError(f"{self.file} nests archives more than {MAX_NESTING} deep")
        with tarfile.open(fileobj=stream, mode="r|*", tarinfo=_Member) as archive:
            for member in archive:
                self._charge(member)
                name = prefix / member.name.lstrip("/")
                if not member.isfile() or any(map(_hidden, name.parts)) or not self.wanted(name):
                    continue
                content = archive.extractfile(member)
                assert content is not None
                if is_archive(name):
                    yield from self.members(content, name, depth + 1)
                else:
                    yield name, _read(content, member.size, f"{name} in {self.file}")

    def _charge(self, member: tarfile.TarInfo) -> None:
        self.count += 1
        self.size += member.size
        if self.count > MAX_MEMBERS or self.size > MAX_ARCHIVE_BYTES:
            raise InputError(f"{self.file} holds more than {MAX_MEMBERS:,} files or {MAX_ARCHIVE_BYTES >> 30} GB")
