"""Refusing query parameters that an operation does not have. A mistyped filter would otherwise export everyone."""

import difflib

from fastapi import Request

from recognizer.errors import InputError


async def refuse_unknown_parameters(request: Request) -> None:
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
