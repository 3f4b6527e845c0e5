"""Camera addresses as people type and mistype them, and showing them without their passwords."""

import os
import re

# A typed password may hold any character, so the login reaches to the last @, unless a host and a path come first.
ADDRESS = re.compile(
    r"(?P<scheme>\w+)://(?:(?![\w.-]+/|[\d.]+:\d+/|[\w.-]+:(?:80|443|554|8080|8554)/)(?P<login>.*)@)?(?P<place>.*)",
    re.DOTALL,
)
HOST = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d*)?")
# A scheme, a login, a query, or a host with a path: some cameras take their password in the path.
MISTYPED = re.compile(
    r"(?is)\b(?:rtsps?|https?)(?::|//)|://|:.*@|\?.*=|(?:pass|pwd)\w*=|(?:^|[\s/=\"'])(?:\d+(?:\.\d+){3}|[\w.-]+:\d+)[:/]"
)


def is_live(source: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9]+://|/dev/(video|v4l/)", source))


def is_mistyped(source: str) -> bool:
    """Whether it is neither an address nor a file, and may hold a password."""
    return not is_live(source) and bool(MISTYPED.search(source)) and not os.path.lexists(source)


def without_login(source: str) -> str:
    """What is safe to show: no user, password, path or query."""
    if address := ADDRESS.fullmatch(source):
        host = re.split("[/?;#]", address["place"])[0]
        return f"{address['scheme']}://{host}" if HOST.fullmatch(host) else "(an address)"
    return "(an address)" if is_mistyped(source) else source
