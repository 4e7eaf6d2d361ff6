"""A model behind HTTP: `/predict`, `/health`, `/openapi.json`, and a page at `/` to try it on."""

import asyncio
import socket
from collections.abc import Awaitable
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np
import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from sentiment_lab.errors import UserError
from sentiment_lab.inference.model import Model, Prediction
from sentiment_lab.inference.serve.queue import RequestQueue
from sentiment_lab.pages.rendering import render
from sentiment_lab.terminal import say

MAX_BODY = 2**21  # bytes
MAX_TEXTS = 1_000
MAX_EXPLAINED = 10_000  # characters in a request that asks for explanations
MAX_WAITING = {False: 256, True: 32}  # requests, by whether they ask for explanations
BODY_SECONDS = 30

_REFUSALS: dict[int | str, dict[str, Any]] = {
    408: {"description": f"The body took more than {BODY_SECONDS} seconds to arrive."},
    413: {
        "description": f"A request may hold {MAX_BODY:,} bytes and {MAX_TEXTS:,} texts, and with "
        f"explain, {MAX_EXPLAINED:,} characters. Send it in parts."
    },
    422: {"description": 'Send JSON such as {"texts": ["A fine film."]}.'},
    503: {
        "description": f"The limit of {MAX_WAITING[False]} waiting requests, or "
        f"{MAX_WAITING[True]} with explain, is reached. Try again shortly."
    },
}


class Question(BaseModel):
    """The texts to label."""

    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str] = Field(fail_fast=True, json_schema_extra={"maxItems": MAX_TEXTS})
    explain: bool = Field(False, description="Add each word's weight for or against the label.")


class Answer(BaseModel):
    """One prediction for each text, in order."""

    predictions: list[Prediction]


def make_app(model: Model) -> FastAPI:
    """The web application that serves one model."""
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(
        title="sentiment_lab",
        version=metadata.version("sentiment-lab"),
        docs_url=None,
        redoc_url=None,
    )
    ratings = model.task.fields(np.eye(len(model.labels))).get("score")  # of a certain answer
    page = render(
        __package__, "page.html", labels=model.labels, ratings=ratings, longest=MAX_EXPLAINED
    )
    # Explanations are slow and gain nothing from company, so they wait in a line of their own.
    lines = {
        False: RequestQueue(model.predict, MAX_TEXTS),
        True: RequestQueue(partial(model.predict, explain=True), 1),
    }
    schema = Question.model_json_schema()
    body = {"required": True, "content": {"application/json": {"schema": schema}}}

    @app.post(
        "/predict", response_model=Answer, responses=_REFUSALS, openapi_extra={"requestBody": body}
    )
    async def predict(request: Request) -> Response:
        """One prediction per text, in order."""
        question = await _read_question(request)
        line = lines[question.explain]
        if len(line) >= MAX_WAITING[question.explain]:
            raise _refusal(503, headers={"Retry-After": "1"})
        answer = line.predict(question.texts)
        try:
            predictions = await (_unless_left(request, answer) if question.explain else answer)
        except Exception as error:  # its message may quote someone's text, so it goes nowhere
            say(f"The model failed on a request with a {type(error).__name__}.")
            raise HTTPException(500, "The model failed.") from None
        return Response(to_json({"predictions": predictions}), media_type="application/json")

    @app.get("/health")
    async def health() -> dict[str, Any]:
        return {"status": "ok", "labels": model.labels}

    @app.get("/", include_in_schema=False)
    async def typing_page() -> HTMLResponse:
        return HTMLResponse(page)

    return app


async def _read_question(request: Request) -> Question:
    """FastAPI would read a body of any size, and quote it back in its errors."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise _refusal(413)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    raise _refusal(413)
        question = Question.model_validate_json(body)
    except (TimeoutError, ClientDisconnect):
        raise _refusal(408) from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))[:80] or "The body"
        raise _refusal(422, f"{place}: {fault['msg']}. ") from None
    explained = sum(map(len, question.texts)) if question.explain else 0
    if len(question.texts) > MAX_TEXTS or explained > MAX_EXPLAINED:
        raise _refusal(413)
    return question


async def _unless_left(request: Request, answer: Awaitable[list[Prediction]]) -> list[Prediction]:
    """The page drops its request at each keystroke, and the next should not wait behind it."""
    answering, leaving = asyncio.ensure_future(answer), asyncio.ensure_future(request.receive())
    done, _ = await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    answering.cancel()
    return answering.result() if answering in done else []


def _refusal(status: int, cause: str = "", headers: dict[str, str] | None = None) -> HTTPException:
    return HTTPException(status, cause + _REFUSALS[status]["description"], headers)


def serve(model: Model, host: str, port: int) -> None:
    """Listen on that address until Ctrl-C."""
    # No access log: a careless client may put a text in the address.
    config = uvicorn.Config(make_app(model), log_level="warning", access_log=False, ws="none")
    with _listen(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        say(f"Serving on http://{name}:{listener.getsockname()[1]} (Ctrl-C stops it)")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # as from an unset variable; a socket would take it to mean every address
        raise UserError("--host is empty. Name an address, or leave the option out.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from error
    # asyncio does this only on sockets of its own making. Without it an answer can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
