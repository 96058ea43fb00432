import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

import flowseg
from flowseg.compose.catalogue import BUILT_IN
from flowseg.files import write_model
from flowseg.values import Model
from tests.editor.talking import talking
from tests.helpers import marked, segment


@contextmanager
def started(*arguments, stdin=None, **environment):
    command = [sys.executable, "-m", "flowseg", "edit", *arguments]
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_it_opens_a_browser_takes_edits_and_prints_what_was_not_saved(visit, photos):
    Path("browser").write_text('#!/bin/sh\necho "$1" > opened\n')
    Path("browser").chmod(0o755)
    with started("photos", "--classes=2", "--skip=rare", BROWSER="./browser") as process:
        address = process.stdout.readline().strip()
        page = visit(address)
        page.in_full_size()
        assert page.shows(segment(flowseg.load("colours").skip("rare").with_classes(2), photos[0]))
        opened = Path("opened").read_text().strip()
        assert opened != address
        assert page.page.request.get(opened).url == address
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (0, "")
    Path("kept.yaml").write_text(err.partition("not saved:\n\n")[2])
    assert flowseg.Draft.open("kept.yaml").skipped == {"rare"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["colors"], 2, 'Did you mean "colours"'),
        (["colours", "absent.png"], 1, "no such file"),
        (["apply-model"], 2, "--input model=PATH"),
        (["colours", "--set", "seeds.gain=-1"], 2, '"gain" cannot be -1'),
        (["colours", "--set", "gain=3"], 2, "Did you mean seeds.gain"),
        (["colours", "--truth", "absent"], 2, "no such file"),
    ],
)
def test_slips_are_refused_before_it_serves(cli, arguments, status, message):
    ran = cli("edit", *arguments, "--no-browser")
    assert (ran.status, ran.out) == (status, "")
    assert message in ran.err


def test_without_the_extra_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "flowseg.editor")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert ".[editor]" in cli("edit").err


@pytest.mark.parametrize("name", marked(BUILT_IN))
def test_every_built_in_pipeline_opens_on_a_sample(edit, name):
    write_model(Model.from_colours({"dark": "black", "light": "white"}), "model.json")
    page = edit(name, inputs={"model": "model.json"} if name == "apply-model" else {})
    expect(page(".row .problem")).to_have_count(0)
    if name == "taught":
        expect(page("#banner")).to_contain_text("Paint examples")
    else:
        assert len({*map(bytes, page.drawn()[::9, ::9].reshape(-1, 4))}) > 1
        expect(page("#classes tbody tr").first).to_be_visible()


def test_at_a_terminal_unsaved_strokes_take_a_second_interrupt(photos):
    _, terminal = os.openpty()
    with started("taught", "photos", "--no-browser", stdin=terminal) as process:
        with talking(process.stdout.readline().strip()) as client:
            client.ask("add_class")
            process.send_signal(signal.SIGINT)
            assert any("Ctrl-C again" in line for line in process.stderr)
            assert client.ask("save", name="kept")["isSaved"]
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
