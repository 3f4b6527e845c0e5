"""Query parameters: spans of time, and refusing those that an operation does not have."""

import difflib
import math
from typing import Annotated, NamedTuple

from fastapi import Depends, Query, Request
from pydantic import AwareDatetime, StringConstraints

from recognizer.errors import InputError
from stream.core.times import Zone, parse_time, zone_named
from stream.web.context import Shared

Moment = Annotated[str, StringConstraints(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")] | AwareDatetime | None


class Times(NamedTuple):
    since: float
    until: float
    zone: Zone


async def _span(
    context: Shared,
    since: Annotated[Moment, Query(description="Started at or after this time, or on or after this date.")] = None,
    until: Annotated[Moment, Query(description="Started before this time, or on or before this date.")] = None,
    timezone: Annotated[str | None, Query(description="Of plain dates and of CSV. By default the server's.")] = None,
) -> Times:
    zone = zone_named(timezone or context.settings.timezone)

    def seconds(moment: Moment, is_end: bool) -> float:
        if moment is None:
            return math.inf if is_end else -math.inf
        return parse_time(moment, zone, is_end) if isinstance(moment, str) else moment.timestamp()

    return Times(seconds(since, False), seconds(until, True), zone)


Span = Annotated[Times, Depends(_span)]


async def refuse_unknown_parameters(request: Request) -> None:
    """A mistyped filter would otherwise export everyone."""
    given = [name for name, _ in request.query_params.multi_items()]
    if not given:
        return
    operations = (operation for path in request.app.openapi()["paths"].values() for operation in path.values())
    operation = next(each for each in operations if each["operationId"] == request.scope["route"].name)
    known = [each["name"] for each in operation.get("parameters", []) if each["in"] == "query"]
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            advice = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known) or 'none'}"
            raise InputError(f"{name} is not a parameter of this operation; {advice}")
        if given.count(name) > 1:
            raise InputError(f"{name} is given more than once")
