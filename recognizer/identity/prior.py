"""What is known about matching before any camera has been seen."""


class IdentityPrior:
    def __init__(self, profile: str) -> None:
        self.columns = slice(0, 128) if profile == "neural" else slice(None)
        self.even_odds = 0.42 if profile == "neural" else 0.55
