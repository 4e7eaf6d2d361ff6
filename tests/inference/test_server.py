import asyncio
import signal
import socket
import threading
from types import SimpleNamespace

import httpx
import pytest
from browser import in_thread
from server import serving

import sentiment_lab
from sentiment_lab.inference.serve import app as server
from sentiment_lab.tasks.classification import Classification


@pytest.fixture(scope="module")
def client(trained):
    with serving(trained("model=nbsvm")) as (client, _):
        yield client


def app_of(predict):
    task = Classification(("no", "yes"))
    return server.make_app(SimpleNamespace(predict=predict, task=task, labels=task.labels))


def in_process(predict):
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(app_of(predict)), base_url="http://127.0.0.1"
    )


def test_answers_are_those_of_python(client, trained):
    texts = ["great 😀 but rude", ""]
    expected = sentiment_lab.load(trained("model=nbsvm")).predict(texts, explain=True)
    answer = client.post("/predict", json={"texts": texts, "explain": True})
    assert answer.json() == {"predictions": expected}
    assert client.post("/predict", json={"texts": []}).json() == {"predictions": []}
    assert client.get("/health").json() == {"status": "ok", "labels": ["negative", "positive"]}


def test_the_description_states_shapes_and_limits(client):
    described = client.get("/openapi.json").json()
    operation = described["paths"]["/predict"]["post"]
    question = operation["requestBody"]["content"]["application/json"]["schema"]
    assert question["properties"]["texts"]["maxItems"] == server.MAX_TEXTS
    assert f"{server.MAX_BODY:,} bytes" in operation["responses"]["413"]["description"]
    assert "explanation" in described["components"]["schemas"]["Prediction"]["properties"]


REFUSED = {
    "nothing": ({"content": b""}, 422),
    "cut short": ({"content": b'{"texts": ["a'}, 422),
    "not UTF-8": ({"content": b'{"texts": ["caf\xe9"]}'}, 422),
    "half an emoji": ({"content": b'{"texts": ["\\ud83d"]}'}, 422),
    "deeply nested": ({"content": b'{"texts":' + b"[" * 100_000}, 422),
    "a bare string": ({"json": {"texts": "great"}}, 422),
    "not strings": ({"json": {"texts": [1, None]}}, 422),
    "a misspelt key": ({"json": {"texts": ["a"], "explian": True}}, 422),
    "too many texts": ({"json": {"texts": ["a"] * (server.MAX_TEXTS + 1)}}, 413),
    "too large": ({"json": {"texts": ["a" * server.MAX_BODY]}}, 413),
    "too large, in chunks": ({"content": [b" " * server.MAX_BODY, b"{}"]}, 413),
    "too much to explain": ({"json": {"texts": ["a " * 5_001], "explain": True}}, 413),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_request_is_refused_and_the_next_is_served(client, case):
    request, status = REFUSED[case]
    refusal = client.post("/predict", **request)
    assert refusal.status_code == status
    assert "Send " in refusal.json()["detail"]
    assert client.post("/predict", json={"texts": ["great"]}).status_code == 200


def test_nothing_is_logged_and_ctrl_c_ends_it(trained):
    with serving(trained("model=nbsvm")) as (client, process):
        with socket.create_connection(("127.0.0.1", client.base_url.port)) as leaving:
            leaving.sendall(
                b"POST /predict HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\nsecret"
            )
        client.post("/predict?text=secret", json={"texts": ["secret"]}).raise_for_status()
        client.post("/predict", json={"secret": "secret"})
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == ""
        assert process.wait() == 130


def test_a_port_in_use_gets_a_message(client, cli, trained):
    said = cli("serve", trained("model=nbsvm"), "--port", client.base_url.port).err
    assert "Choose another --port" in said


def test_waiting_requests_share_a_call_and_too_many_are_turned_away(monkeypatch):
    monkeypatch.setitem(server.MAX_WAITING, False, 5)
    calls, busy, free = [], threading.Event(), threading.Event()

    def predict(texts):
        calls.append(texts)
        busy.set()
        free.wait(60)
        return texts

    async def crowd(client):
        def ask(*texts):
            return asyncio.create_task(client.post("/predict", json={"texts": texts}))

        first = ask("first")
        await asyncio.to_thread(busy.wait, 60)
        others = [ask(f"{number}a", f"{number}b") for number in range(6)]
        (refused,), _ = await asyncio.wait(others, return_when=asyncio.FIRST_COMPLETED)
        health = await client.get("/health")
        free.set()
        return refused.result(), health, await asyncio.gather(first, *others)

    refused, health, (_, *answers) = asyncio.run(crowd(in_process(predict)))
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    assert health.status_code == 200
    assert list(map(len, calls)) == [1, 10]
    for number, answer in enumerate(answers):
        assert answer is refused or answer.json()["predictions"] == [f"{number}a", f"{number}b"]


def test_a_failing_model_and_a_stalled_body_leave_it_serving(capsys, monkeypatch):
    monkeypatch.setattr(server, "BODY_SECONDS", 0.05)

    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    async def statuses(client):
        bodies = [b'{"texts": ["secret"]}', stalled(), b'{"texts": ["known"]}']
        return [(await client.post("/predict", content=body)).status_code for body in bodies]

    client = in_process(lambda texts: [{"known": 1}[text] for text in texts])
    assert asyncio.run(statuses(client)) == [500, 408, 200]
    assert capsys.readouterr().err == "The model failed on a request with a KeyError.\n"


def test_an_abandoned_explanation_gives_up_its_place():
    calls, free = [], threading.Event()

    def predict(texts, explain=False):
        calls.extend(texts)
        free.wait(60)
        return texts

    app = app_of(predict)
    with in_thread(app) as address, httpx.Client(base_url=address, trust_env=False) as client:
        for text in ("begun", "left", "left too"):
            with pytest.raises(httpx.ReadTimeout):
                client.post("/predict", json={"texts": [text], "explain": True}, timeout=0.3)
        client.get("/health")
        client.get("/health")  # by now the server has seen them leave
        free.set()
        client.post("/predict", json={"texts": ["wanted"], "explain": True})
    assert calls == ["begun", "wanted"]


def test_below_sure_there_is_no_label(trained):
    with serving(trained("model=nbsvm"), "--sure", "0.7") as (client, _):
        answer = client.post("/predict", json={"texts": ["great lovely", "zzz"]}).json()
    assert [each["label"] for each in answer["predictions"]] == ["positive", None]
