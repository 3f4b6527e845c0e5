"""A list of people as a spreadsheet saves it: names and photos, with any outside ids and ends of consent."""

import time
from pathlib import Path
from typing import NamedTuple

from recognizer.core.tables import read_table
from recognizer.errors import InputError
from recognizer.photos import is_photo
from stream.core.times import Zone, parse_time
from stream.storage.names import clean_name, name_key
from stream.tasks.enrol import Enrolment, Offer, Refusal
from stream.tasks.offers import offers_of_one

HEADINGS = {
    "name": ("name", "full name", "person"),
    "first": ("first name", "firstname", "first", "given name", "forename"),
    "last": ("surname", "last name", "lastname", "last", "family name"),
    "photo": ("photo", "photos", "picture", "image", "file", "file name", "filename"),
    "id": ("id", "outside id", "external id", "employee id", "staff id", "employee number", "staff number", "badge"),
    "until": ("until", "consent until", "consent ends", "consent end", "consent expires", "expires"),
}


class Details(NamedTuple):
    outside_id: str | None
    consent_ends: float | None


def details(outside_id: str | None, until: str | None, zone: Zone) -> Details:
    """Consent lasts to the end of the day `until`."""
    ends = parse_time(until, zone, end_of_day=True) if until else None
    if ends is not None and ends <= time.time():
        raise InputError(f"their consent ended on {until}")
    return Details(clean_name(outside_id) if outside_id else None, ends)


def read_list(path: Path, zone: Zone, result: Enrolment) -> tuple[list[Offer], dict[str, Details]]:
    """A row that cannot be used is reported, and the rest are."""
    offers, people, owners = list[Offer](), dict[str, tuple[str, Details]](), dict[str, str]()
    beside = {name_key(photo.stem): photo for photo in path.parent.iterdir() if is_photo(photo)}
    for line, row in read_table(path):
        cells = {key: next((row[each] for each in names if each in row), None) for key, names in HEADINGS.items()}
        if cells["name"] is None and cells["last"] is None:
            raise InputError(f"{path}: no column is headed name or surname")
        if unread := [each for each in row if "consent" in each and cells["until"] is None]:
            raise InputError(f"{path}: if the column {unread[0]} holds the last day of consent, head it consent until")
        try:
            first, last = cells["first"] or (cells["name"] if cells["last"] else None), cells["last"]
            name = clean_name(" ".join(filter(None, (first, last))) if last else cells["name"] or first or "")
            theirs = details(cells["id"], cells["until"], zone)
            if theirs.outside_id and owners.setdefault(theirs.outside_id, name_key(name)) != name_key(name):
                raise InputError(f"an earlier row gives the id {theirs.outside_id} to someone else")
            if people.setdefault(name_key(name), (name, theirs))[1] != theirs:
                raise InputError(f"an earlier row has another id or date for {name}; two people need two names")
            stems = (name, f"{last}, {first}", theirs.outside_id or name)
            found = next((beside[name_key(stem)] for stem in stems if name_key(stem) in beside), None)
            if not (photo := path.parent / cells["photo"].replace("\\", "/") if cells["photo"] else found):
                raise InputError(f"no photo of {name} is named, or lies beside the list")
            offers += [offer._replace(required=False) for offer in offers_of_one(name, [photo], result)]
        except InputError as error:
            result.refusals.append(Refusal(f"{path}, line {line}", str(error)))
    return offers, dict(people.values())
