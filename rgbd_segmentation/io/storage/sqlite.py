"""rosbag2's SQLite files, of any schema version."""

import sqlite3
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import override

from .base import Channel, Message, Storage

_TOPICS = "SELECT id, printf('%s', name), printf('%s', type) FROM topics"
_KEYS = "SELECT timestamp, id, topic_id FROM messages"
_DATA = "SELECT CAST(data AS BLOB) FROM messages WHERE id = ?"
_LAST_ROWS = 1024  # more than a page holds
_MOST_FAILURES = 4096  # in a row; with growing steps, they pass over 130,000 messages

type _Key = tuple[int, int, int]


class SqliteStorage(Storage):
    MAGIC = b"SQLite format 3\0"

    def __init__(self) -> None:
        super().__init__()
        self._torn_row: int | None = None

    @override
    def survey(self, path: Path) -> None:
        with self._noting_errors(), closing(_connect(path)) as database:
            topics = database.execute(_TOPICS)
            self.channels = {number: Channel(name, typename) for number, name, typename in topics}
            try:
                counts = database.execute("SELECT topic_id, count(*) FROM messages GROUP BY 1")
                self.counts.update(dict(counts))
            except sqlite3.DatabaseError as cause:
                self.note(cause)
                self.counts.update(channel for _, _, channel in _salvaged_keys(database))
            if path.stat().st_size % database.execute("PRAGMA page_size").fetchone()[0]:
                # SQLite pads the last page with zeros, and with it the last message that it reads.
                self.note("it ends too early")
                rows = [row for _, row, _ in deque(_salvaged_keys(database), _LAST_ROWS)]
                for row in reversed(rows):
                    if data := self._data(database, row):
                        self._torn_row = row if data.endswith(b"\0") else None
                        break

    @override
    def messages(self, path: Path, channels: Collection[int]) -> Iterator[Message]:
        with self._noting_errors(), closing(_connect(path)) as database:
            for time, row, channel in self._keys(database, channels):
                if row != self._torn_row and (data := self._data(database, row)) is not None:
                    yield Message(time, channel, data)

    def _data(self, database: sqlite3.Connection, row: int) -> bytes | None:
        with self._noting_errors():
            for (data,) in database.execute(_DATA, [row]):
                return data
        return None

    def _keys(self, database: sqlite3.Connection, channels: Collection[int]) -> Iterator[_Key]:
        """Sorted apart from the data, which would make the sort as large as the file."""
        last = None
        wanted = ", ".join(map(str, channels))
        try:
            for key in database.execute(f"{_KEYS} WHERE topic_id IN ({wanted}) ORDER BY 1, 2"):
                if _is_whole(key):
                    yield key
                    last = key
        except sqlite3.DatabaseError as cause:
            self.note(cause)
            rest = (key for key in _salvaged_keys(database) if last is None or key > last)
            yield from (key for key in rest if key[2] in channels)

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as cause:
            self.note(cause)


def _connect(path: Path) -> sqlite3.Connection:
    """Reads what a killed recorder left in the write-ahead log too, and writes no file."""
    path = path.resolve()
    log = path.with_name(f"{path.name}-wal")
    mode = "mode=ro&vfs=unix-none" if log.is_file() and log.stat().st_size else "immutable=1"
    database = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, check_same_thread=False)
    database.execute("PRAGMA writable_schema = ON")  # else a cut-off file is refused whole
    database.execute("PRAGMA locking_mode = EXCLUSIVE")  # else a log needs a -shm file
    return database


def _is_whole(key: _Key) -> bool:
    return all(isinstance(value, int) for value in key)


def _salvaged_keys(database: sqlite3.Connection) -> Iterator[_Key]:
    """Row by row in the order of writing, stepping over damaged pages."""
    row, failures = -1, 0
    while failures < _MOST_FAILURES:
        try:
            key = database.execute(f"{_KEYS} WHERE id > ? ORDER BY id LIMIT 1", [row]).fetchone()
        except sqlite3.DatabaseError:
            key = ()
        if key is None:
            return
        if key and _is_whole(key) and key[1] > row:
            yield key
            row, failures = key[1], 0
        else:
            row, failures = row + 1 + failures // 64, failures + 1
