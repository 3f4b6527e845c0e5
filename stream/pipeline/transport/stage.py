"""What the worker loop needs of a stage. A stage is a plain class, with no socket in it."""

from abc import ABC, abstractmethod

from stream.pipeline.transport.messages import Beat
from stream.tracking.findings import Message


class Stage(ABC):
    @abstractmethod
    def handle(self, message: Message) -> Message | None:
        """Act on one message from the hub, and return the reply if it has one."""

    def beat(self) -> Beat | None:
        """A sign of life, or None if the stage is stuck."""
        return Beat()

    def close(self) -> None:  # noqa: B027
        """Drop all work."""
