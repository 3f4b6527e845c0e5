"""An enrolled photo's templates."""

from recognizer.alignment import align
from recognizer.faces import Array
from recognizer.portraits import Portrait
from recognizer.profiles import Profile


def templates(profile: Profile, portrait: Portrait) -> Array:
    """(levels, d)"""
    return profile.describer.describe([align(portrait.image(), portrait.landmarks)], [portrait.width])
