"""How far each output has got in delivering the sightings."""

from collections.abc import Set

from stream.storage.database import Database


class Cursors:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, output: str) -> int | None:
        """The number of the last sighting that the output delivered, or None if the output is new."""
        seq: int | None = self._db.value("SELECT seq FROM cursors WHERE output = ?", output)
        return seq

    def set(self, output: str, seq: int) -> None:
        self._db.execute("REPLACE INTO cursors VALUES (?, ?)", output, seq)

    def retained(self) -> list[str]:
        """The MQTT topics on which a broker keeps something of ours."""
        return self._db.column("SELECT topic FROM retained")

    def set_retained(self, topics: Set[str]) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM retained")
            self._db.connection.executemany("INSERT INTO retained VALUES (?)", ((topic,) for topic in topics))
