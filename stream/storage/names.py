"""People's names: how one is shown, and when two spellings are one name."""

import zlib
from unicodedata import category, normalize

import regex

from recognizer.errors import InputError

LONGEST_NAME = 200  # characters
INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\u2800]"
# Joiners and variation selectors shape Persian and Indic words, ideographs and emoji.
SHAPING = r"(?<=[^\p{Latin}\p{ASCII}])(?:[\u200c\u200d](?=\S)|\p{Variation_Selector})"
APOSTROPHES = str.maketrans("’‘ʼ`", "''''")
PLAIN_LETTERS = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)


def clean_name(name: str) -> str:
    """The name as it is stored and shown, however its accents and spaces were typed."""
    name = regex.sub(f"({SHAPING})|{INVISIBLE}", lambda found: found[1] or "", name)
    name = " ".join(normalize("NFC", name).split())
    if not name_key(name) or len(name) > LONGEST_NAME:
        raise InputError(f"a name needs 1 to {LONGEST_NAME} visible characters")
    if any(category(character) in ("Cc", "Cs") for character in name):
        raise InputError(f"the name {name!a} holds control characters or is not UTF-8")
    return name


def name_key(name: str) -> str:
    """The same for spellings that differ only in case, spacing, width or what cannot be seen."""
    folded = normalize("NFKC", normalize("NFKC", regex.sub(INVISIBLE, "", name)).casefold())
    return " ".join(folded.translate(APOSTROPHES).split())


def plain(name: str) -> str:
    """As someone would type it on any keyboard, and as a list sorts it."""
    bare = regex.sub(r"[\p{M}']", "", normalize("NFKD", name_key(name))).translate(PLAIN_LETTERS)
    return " ".join(regex.sub(r"\p{P}", " ", bare).split())


def name_checksum(name: str) -> int:
    """Short enough to give no name away, should a piece of the index outlive it."""
    return zlib.crc32(name_key(name).encode(errors="replace"))
