"""Reading a CSV file as spreadsheets save it."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path

from recognizer.errors import InputError

MOST_BYTES = 200 << 20
DELIMITERS = ",;\t"


def read_table(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its line number. Headings come in lower case, and cells without outer spaces."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: larger than the limit of {MOST_BYTES >> 20} MB")
    content = path.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise InputError(f'{path}: its letters cannot be told for certain; save it as "CSV UTF-8"') from None
    first = next((line for line in text.splitlines() if line.strip()), "")
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=max(DELIMITERS, key=first.count), skipinitialspace=True)
    headings: list[str] = []
    try:
        for cells in ([cell.strip() for cell in row] for row in reader):
            if not any(cells) or (not headings and cells[0].lower().startswith("sep=")):
                continue
            if not headings:
                headings = [" ".join(cell.lower().replace("_", " ").split()) for cell in cells]
                if repeated := [name for name in headings if name and headings.count(name) > 1]:
                    raise InputError(f"{path}: two columns are headed {repeated[0]}")
            elif any(cells[len(headings) :]):
                raise InputError(f"{path}, line {reader.line_num}: more cells than headings; put quotes around commas")
            else:
                yield reader.line_num, dict.fromkeys(headings, "") | dict(zip(headings, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
