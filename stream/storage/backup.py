"""Backups: a ZIP file of the database and the trained priors, whose checksums show any damage."""

import logging
import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from recognizer.errors import InputError
from recognizer.profiles import USERS_FILE, users_files
from stream.core.settings import Retention
from stream.storage import Store
from stream.storage.database import DRAFTS, FILE, lock_folder, move_into_place

log = logging.getLogger(__name__)


class Erased(NamedTuple):
    """What a data folder remembers of its erasures, and when it was last used."""

    enrolments: tuple[float, ...] = ()
    keys: tuple[str, ...] = ()
    time: float | None = None


def back_up(data: Path, target: Path, limits: Retention | None = None) -> None:
    """Write the state of one moment, even while a pipeline runs. An earlier backup is replaced in one step."""
    if not (data / FILE).is_file():
        raise InputError(f"{data}: holds no farface data")
    if target.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{target}: is in the data folder, where it would be lost with the data")
    if not target.parent.is_dir():
        raise InputError(f"{target}: its folder does not exist")
    if target.exists() and not _is_backup(target):
        raise InputError(f"{target}: exists and is not a farface backup; choose another name")
    with tempfile.TemporaryDirectory(prefix=".farface-", dir=target.parent) as scratch:
        snapshot, draft = Path(scratch, FILE), Path(scratch, "draft")
        with Store(data) as store, closing(sqlite3.connect(snapshot)) as copy:
            store.tidy(limits).database.connection.backup(copy)
        _check(snapshot.parent, str(data / FILE))  # a damaged copy must not replace a good backup
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            for file in (snapshot, *users_files(data)):
                archive.write(file, file.name)
        move_into_place(draft, target)


def restore(source: Path, data: Path, replace: bool = False, limits: Retention | None = None) -> None:
    """Make the data folder what the backup holds, less what has been erased in it or has expired.

    Nothing changes unless all of the backup is sound.
    """
    source.stat()
    if not _is_backup(source):
        raise InputError(f"{source}: not a farface backup, or cut short")
    if not replace and _holds_data(data):
        raise InputError(f"{data} holds data, which restoring would erase; back it up, then add --replace")
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    erased = _erased(data)
    lock = lock_folder(data, alone=True)
    try:
        with tempfile.TemporaryDirectory(prefix=DRAFTS, dir=data) as scratch:
            names = _unpack(source, Path(scratch))
            _check(Path(scratch), str(source))
            with Store(Path(scratch)) as store:
                _erase_again(store, erased)
                store.tidy(limits)
            for name in {f"{FILE}-wal", f"{FILE}-shm", *(file.name for file in users_files(data))} - {*names}:
                (data / name).unlink(missing_ok=True)
            for name in names:
                move_into_place(Path(scratch, name), data / name)
    finally:
        os.close(lock)


def _is_backup(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return FILE in archive.namelist()
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return False


def _holds_data(data: Path) -> bool:
    if users_files(data):
        return True
    if not (data / FILE).exists():
        return False
    try:
        with Store(data) as store:
            tables = ("people", "sightings", "areas")
            return any(store.database.value(f"SELECT EXISTS (SELECT 1 FROM {table})") for table in tables)
    except InputError, sqlite3.DatabaseError:  # unreadable here, but it may still be worth something
        return True


def _erased(data: Path) -> Erased:
    if not (data / FILE).exists():
        return Erased()
    try:
        with Store(data) as store:
            return Erased(
                tuple(store.database.column("SELECT time FROM enrolments WHERE person_id IS NULL")),
                tuple(store.database.column("SELECT key FROM erased")),
                store.database.value("SELECT believed FROM retention"),
            )
    except InputError, sqlite3.DatabaseError:
        log.warning("the data in %s cannot be read, so whatever was erased since the backup comes back", data)
        return Erased()


def _erase_again(store: Store, erased: Erased) -> None:
    database = store.database
    for enrolled in erased.enrolments:
        if person_id := database.value("SELECT person_id FROM enrolments WHERE time = ?", enrolled):
            store.erase.person(person_id)
    unknown = set(erased.enrolments) - set(database.column("SELECT time FROM enrolments"))
    with database.transaction():  # a later backup may hold them
        database.execute("DELETE FROM tokens")  # one may have been revoked since
        database.connection.executemany("INSERT INTO enrolments VALUES (?, NULL)", ((time,) for time in unknown))
        database.execute("UPDATE retention SET believed = coalesce(?, believed), doubted = NULL", erased.time)
    store.erase.repeat(erased.keys)


def _unpack(source: Path, folder: Path) -> list[str]:
    with zipfile.ZipFile(source) as archive:
        members = [
            member for member in archive.infolist() if member.filename == FILE or USERS_FILE.fullmatch(member.filename)
        ]
        if len(members) != len(archive.infolist()):
            raise InputError(f"{source}: is damaged, or holds files that this version of farface does not know")
        if (size := sum(member.file_size for member in members)) > shutil.disk_usage(folder).free:
            raise InputError(f"{source}: needs {size / 1e6:.0f} MB, more than is free in {folder.parent}")
        try:
            for member in members:
                Path(archive.extract(member, folder)).chmod(0o600)
        except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError:
            raise InputError(f"{source}: is damaged") from None
    return [member.filename for member in members]


def _check(folder: Path, shown: str) -> None:
    if not (folder / FILE).stat().st_size:
        raise InputError(f"{shown}: is damaged")
    try:
        with Store(folder) as store:
            store.database.check()
    except InputError as error:
        raise InputError(str(error).replace(str(folder / FILE), shown)) from None
