"""The enrolled people's templates."""

from recognizer.faces import Array
from recognizer.identity.prior import IdentityPrior


class Gallery:
    def __init__(self, prior: IdentityPrior, people: Array, templates: Array) -> None:
        self.prior, self.people, self.templates = prior, people, templates
