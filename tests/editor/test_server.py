import http.client
import socket
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pydantic
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

import flowseg
from flowseg.editor import Editor, album, live, screen, server
from flowseg.errors import UsageError
from flowseg.values import Image, Labels, Means
from tests.editor.talking import talking
from tests.helpers import contents


@pytest.fixture
def editor(photos):
    with Editor("colours", "photos") as editor:
        yield editor


def fetch(address, method="GET", body=None, **headers):
    parts = urlsplit(address)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=20)) as connection:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, address.partition(parts.netloc)[2], body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace"), response.headers


def test_it_listens_on_loopback_alone_and_names_a_port_that_is_taken(editor):
    import psutil

    port = urlsplit(editor.address).port
    listening = [each for each in psutil.Process().net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip for each in listening if each.laddr.port == port] == ["127.0.0.1"]
    with pytest.raises(UsageError, match=f"Port {port} cannot be used: Address already in use"):
        Editor("colours", "photos", port=port).__enter__()


def test_everything_needs_the_token_a_loopback_host_and_no_foreign_origin(editor, photos):
    parts = urlsplit(editor.address)
    origin = f"http://{parts.netloc}"
    status, _, headers = fetch(editor.address, Origin=origin)
    assert status == fetch(editor.address, Host="localhost:8000")[0] == 200
    assert headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert headers["Referrer-Policy"] == "no-referrer"

    tokenless = [f"{origin}/", f"{editor.address[:-2]}/", f"{origin}/%C3%A9/"]
    for path, method in [("", "GET"), ("main.js", "GET"), ("pictures?name=a.png", "POST")]:
        attempts = [fetch(address + path, method) for address in tokenless]
        for host in ("example.test", "127.0.0.1.example.test", "localhost:1@example.test"):
            attempts.append(fetch(editor.address + path, method, Host=host))
        for other in ("null", "http://example.test", "http://127.0.0.1:1"):
            attempts.append(fetch(editor.address + path, method, Origin=other))
        assert {status for status, _, _ in attempts} == {403}
        assert not any(parts.path in text for _, text, _ in attempts)

    for address, options in [(tokenless[1], {}), (editor.address, {"origin": "http://a.test"})]:
        with pytest.raises(InvalidStatus, match="403"), talking(address, **options):
            pass
    with socket.create_connection((parts.hostname, parts.port)) as own:
        renamed = f"http://example.test{parts.path}"
        with pytest.raises(InvalidStatus, match="403"), talking(renamed, sock=own):
            pass


def test_the_address_for_the_browsers_command_line_works_once(editor):
    status, _, headers = fetch(editor.invitation)
    assert (status, headers["Location"]) == (307, urlsplit(editor.address).path)
    assert fetch(editor.invitation)[0] == 403


@pytest.mark.parametrize("path", ["../server.py", "%2e%2e/server.py", "..%2fsamples/coffee.jpg"])
def test_only_the_page_is_served(editor, path):
    assert fetch(editor.address + path)[0] == 404


def test_uploads_are_limited_and_leave_no_file(photos, monkeypatch, tmp_path):
    Path("temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    content, before = photos[0].read_bytes(), contents(".")
    monkeypatch.setattr(album, "MAX_DROPPED", 1.5 * len(content))
    with Editor("colours", "photos") as editor:

        def upload(name, body=content, **headers):
            return fetch(f"{editor.address}pictures?name={quote(name)}", "POST", body, **headers)[0]

        assert upload("a.png", None, Content_Length=str(server.MAX_UPLOAD + 1)) == 413
        assert upload("a.png", None, Transfer_Encoding="chunked") == 413
        for name in ("../a.png", str(tmp_path / "c.png"), "a\0.png", "plugin.py", "", "x" * 300):
            assert upload(name) == 400
        assert upload("a.png", content[:100]) == 400
        assert [upload("a.png"), upload("b.png")] == [200, 400]
    assert contents(".") == before


def test_bad_requests_are_answered_and_a_huge_one_is_refused(editor):
    with talking(editor.address) as client:
        for request, arguments in [
            ("__init__", {}),
            ("_edit", {"draft": 1}),
            ("open", {"picture": 2}),
            ("open", {"picture": -1}),
            ("set", {"node": "none", "key": "x", "value": 1}),
            ("set", {"node": "seeds", "key": "return", "value": 1}),
            ("type", {"node": "seeds", "key": "gain", "text": "!!python/name:os.system"}),
            ("insert", {"use": "renumber", "node": None, "port": "none"}),
            ("output", {"name": "a b", "source": "labels"}),
            ("look", {"picture": 0, "box": [0, 0, 9, 9], "width": 10**6, "height": 1}),
            ("paint", {"picture": 0, "label": 1, "radius": 1, "points": [[0, 0]]}),
            ("add_class", {}),
            ("undo", {"self": 1}),
        ]:
            assert client.ask(request, **arguments)["error"], request
        client.connection.send("{")
        assert client.until("answer 0")["error"]
        assert editor.draft == flowseg.Draft.open("colours")
        with pytest.raises(ConnectionClosedError):
            client.ask("select", node="x" * server.MAX_MESSAGE)


def test_the_page_can_name_no_code_and_no_file_elsewhere(photos, tmp_path, monkeypatch):
    @flowseg.node
    def reading(
        labels: Labels, *, files: list[Path] = (), hook: pydantic.ImportString = "math.sin"
    ) -> Labels:
        return labels

    Path("work").mkdir()
    monkeypatch.chdir("work")
    Path("plugin.py").write_text("raise SystemExit")
    Path("other.yaml").write_text("extends: kotera")
    Path("link").symlink_to(tmp_path)
    Path("link.yaml").symlink_to(tmp_path / "elsewhere.yaml")
    draft = flowseg.Draft.open("colours").insert("reading", None, "labels")
    with Editor(draft, "../photos") as editor, talking(editor.address) as client:
        for use in ("plugin.py", "other.yaml", "kotera", "os.system"):
            assert "no node type" in client.ask("swap", node="labels", use=use)["error"]
            assert "no node type" in client.ask("add", use=use)["error"]
        assert "names code" in client.ask("set", node="reading", key="hook", value="this")["error"]
        assert "this" not in sys.modules
        for path in ("../secret", str(tmp_path / "secret"), "link/secret", "~", "a\0"):
            answer = client.ask("set", node="reading", key="files", value=["other.yaml", path])
            assert "is outside the folders" in answer["error"]
        assert not client.ask("set", node="reading", key="files", value=["../photos/a.png"])

        before = contents(tmp_path / "photos"), sorted(tmp_path.iterdir()), sorted(Path().iterdir())
        for name in ("../x", str(tmp_path / "x"), "link/x", "link.yaml", "other", ".x", "", "a\0"):
            assert client.ask("save", name=name)["error"]
        assert Path("other.yaml").read_text() == "extends: kotera"
        assert before[1:] == (sorted(tmp_path.iterdir()), sorted(Path().iterdir()))


RUNS, MAY_GO_ON = [], threading.Event()


def test_a_drag_runs_the_newest_value_and_none_in_between(photos):
    @flowseg.node
    def held(labels: Labels, *, step: int = 0) -> Labels:
        RUNS.append(step)
        MAY_GO_ON.wait(60)
        return labels

    draft = flowseg.Draft.open("colours").insert("held", None, "labels")
    with Editor(draft, photos[0]) as editor, talking(editor.address) as client:
        while not RUNS:
            time.sleep(0.01)
        for step in range(1, 101):
            client.ask("set", node="held", key="step", value=step, gesture=1)
        MAY_GO_ON.set()
        client.settle()
    assert RUNS[0] == 0
    assert set(RUNS[1:]) == {100}


def test_what_is_kept_stays_bounded_over_many_moves(photos, monkeypatch):
    monkeypatch.setattr(live, "_LEAST_CACHE", 1_000_000)
    monkeypatch.setattr("flowseg.editor.workspace._MOST_UNDONE", 20)
    with Editor("colours", photos[0]) as editor, talking(editor.address) as client:
        for step in range(100):
            number = client.send("set", node="rare", key="power", value=step / 100)
            client.until("run", lambda run, number=number: run["request"] == number)
        requests = editor._requests
        assert 1e6 < requests.live._cache.usage().bytes < 1e6 + 80 * 200 * 134
        assert len(requests.workspace.earlier) == 20
        assert len(requests.outbox._last) < 40


def test_a_swap_turns_no_text_into_code_or_a_path(photos):
    @flowseg.node
    def texts(labels: Labels, *, hook: str = "", file: str = "", step: int = 0) -> Labels:
        return labels

    @flowseg.node
    def names(
        labels: Labels,
        *,
        hook: pydantic.ImportString = "math.sin",
        file: Path | None = None,
        step: int = 0,
    ) -> Labels:
        return labels

    draft = flowseg.Draft.open("colours").insert("texts", None, "labels")
    with Editor(draft, photos[0]) as editor, talking(editor.address) as client:
        for key, value in {"hook": "this", "file": "../secret", "step": 2}.items():
            assert not client.ask("set", node="texts", key=key, value=value)
        assert "names" in [each["name"] for each in client.ask("swaps", node="texts")["nodes"]]
        assert not client.ask("swap", node="texts", use="names")
        assert editor.draft.spec.steps["texts"].settings == {"step": 2}
    assert "this" not in sys.modules


@pytest.mark.parametrize("text", [".nan", "[.nan]", "{a: .nan}", ".inf", "2001-02-03", "{1: 2}"])
def test_any_value_that_is_typed_can_be_previewed(editor, text):
    with talking(editor.address) as client:
        client.ask("type", node="seeds", key="gain", text=text)
        assert client.ask("preview")["text"].startswith("extends: colours")


def test_a_drag_that_ends_where_it_began_leaves_nothing_to_undo(editor):
    with talking(editor.address) as client:
        for value in (0.9, editor.draft.defaults("rare")["power"]):
            client.ask("set", node="rare", key="power", value=value, gesture=1)
        assert not client.told["state"]["canUndo"]


def test_a_picture_that_cannot_be_read_shows_nothing_of_the_one_before(editor, photos):
    photos[1].write_bytes(photos[1].read_bytes()[:200])
    with talking(editor.address) as client:
        client.settle()
        assert client.told["rest"]["nodes"]
        assert client.told["thumbnail labels"]
        client.ask("open", picture=1)
        client.settle()
        assert client.told["picture"]["error"]
        assert (client.told["rest"], client.told["thumbnail labels"]) == ({"nodes": {}}, {})


def test_one_drawing_that_fails_holds_up_no_other(photos, monkeypatch):
    def unless_it_is(kind, draw):
        return lambda value, *others: 1 / 0 if isinstance(value, kind) else draw(value, *others)

    monkeypatch.setattr(live, "thumbnail_of", unless_it_is(Image, live.thumbnail_of))
    monkeypatch.setattr(screen, "_layer", unless_it_is(screen.Photo, screen._layer))
    with Editor("colours", photos[0]) as editor, talking(editor.address) as client:
        client.settle()
        assert (client.told["layer photo"]["kind"], client.told["thumbnail image"]) == ("none", {})
        assert "box" in client.told["layer present"]
        assert client.told["thumbnail labels"]


@pytest.mark.parametrize(("shape", "size"), [((2400, 8), (1, 96)), ((2, 3000), (96, 1))])
def test_the_thumbnail_of_a_sliver_has_pixels(shape, size):
    assert live.thumbnail_of(Means(np.ones(shape)))["pixels"].shape == (*size, 3)
