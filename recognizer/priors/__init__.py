"""The parameters that are fitted in advance and installed with farface."""

from pathlib import Path

SHIPPED = Path(__file__).parent
