"""Finding stored values that no longer match their checksums. SQLite's own check sees only its structure."""

from collections.abc import Iterator

from stream.storage.database import Database
from stream.storage.private import is_intact

ADVICE = {
    "SELECT name, photos.content FROM photos JOIN people ON people.id = person_id": (
        "a photo of {} is damaged: erase it in the console, or restore a backup"
    ),
    "SELECT photo_id, content FROM templates": "a template of photo {} is damaged: the next run computes it again",
    "SELECT id, content FROM faces JOIN sightings USING (seq)": "the face of sighting {} is damaged: erase it",
    "SELECT camera, content FROM learnt": "the record of what {} has learnt is damaged: its next visit replaces it",
}


def damage(database: Database) -> Iterator[str]:
    """A line for each damaged value, with what to do."""
    for sql, advice in ADVICE.items():
        yield from (advice.format(whose) for whose, content in database.execute(sql) if not is_intact(content))
