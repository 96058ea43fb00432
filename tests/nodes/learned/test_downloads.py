"""Against a stand-in for the hub, on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.helpers import coffee, save

pytestmark = pytest.mark.learned


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append((self.command, self.path))
        file = Path("tiny", self.path.removeprefix("/someone/tiny/resolve/main/").lstrip("/"))
        content = file.read_bytes() if file.is_file() else b""
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub(tiny):
    tiny()
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def run(hub, model, *options, **variables):
    for name in "ab":
        save(f"pictures/{name}.png", coffee(8))
    variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "no_proxy": "127.0.0.1"}
    variables |= {"HF_HOME": str(Path("home").absolute()), "HF_HUB_CACHE": "home/hub"}
    command = [sys.executable, "-m", "flowseg", "run", "regions-learned", "pictures", *options]
    command += ["--set", f"backbone.model={model}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_it_says_that_it_downloads_and_then_needs_no_network(hub):
    first = run(hub, "someone/tiny", "--jobs", "2")
    assert first.returncode == 0, first.stderr
    assert first.stderr.count("Downloading model.safetensors of someone/tiny") == 1
    fetched = [Path(path).name for method, path in hub.asked if method == "GET" and "tiny" in path]
    assert fetched == ["config.json", "model.safetensors"]
    hub.asked.clear()
    second = run(hub, "someone/tiny", "--no-cache", "-o", "again")
    assert second.returncode == 0, second.stderr
    assert "Downloading" not in second.stderr
    assert not hub.asked


@pytest.mark.parametrize(("model", "offline"), [("someone/else", "0"), ("someone/tiny", "1")])
def test_missing_weights_stop_a_batch_once_with_what_to_do(hub, model, offline):
    ran = run(hub, model, HF_HUB_OFFLINE=offline)
    assert ran.returncode == 2
    assert ran.stderr.count("into a folder") == 1
    assert "Traceback" not in ran.stderr
