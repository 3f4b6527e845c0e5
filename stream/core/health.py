"""How a camera is doing."""

from typing import Literal

import msgspec


class Health(msgspec.Struct):
    state: Literal["connecting", "running", "offline", "finished", "failed"] = "connecting"
    problem: str | None = None
    frames: int = 0
    shed: int = 0  # frames passed over because the machine was behind
    damaged: int = 0  # packets or files that could not be decoded
    reconnects: int = 0
    age: float = 0  # seconds from the arrival of the latest searched frame to the end of its search
    length: int = 0  # frames in a file, if known
    width: int = 0
    height: int = 0
    detail_problem: str | None = None  # why its large stream cannot be used
    is_whole: bool = False  # whether a recording was played to its end
    pin: str | None = None  # the certificate that the camera showed first

    def complain(self, problem: str) -> None:
        self.problem = f"{self.problem}; {problem}" if self.problem else problem
