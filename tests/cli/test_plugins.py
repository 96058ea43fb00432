import json
from pathlib import Path

from tests.helpers import COFFEE, ROOT, python

EXAMPLE = ROOT / "examples/tempered.py"
SWAP = ("--swap", "density=tempered_density")


def reasons(ran):
    rows = [line.split(maxsplit=2) for line in ran.out.splitlines() if line.startswith("  ")]
    return {row[0]: row[2] for row in rows if row[1] == "computed"}


def test_explain_names_the_setting_input_and_code_that_changed(cli):
    Path("mine.py").write_text(EXAMPLE.read_text())
    command = ("run", "kotera", COFFEE, "--plugin", "mine.py", "--explain")
    assert reasons(cli(*command))["lab"] == "no earlier run of this node is on record"
    assert reasons(cli(*command)) == {}
    found = reasons(cli(*command, *SWAP))
    assert found["density"] == "node changed from parzen_density to tempered_density"
    assert found["peaks"] == 'input density ("density") changed'
    assert "rebuilt rather than stored" in found["lab"]
    found = reasons(cli(*command, *SWAP, "--set", "density.power=1"))
    assert found["density"] == "setting power changed from 0.5 to 1.0"
    Path("mine.py").write_text(EXAMPLE.read_text().replace("**power", "**power + 1"))
    found = reasons(cli(*command, *SWAP, "--set", "density.power=1"))
    assert found["density"] == "code changed: tempered_density"


def test_every_command_sees_a_plugin(cli):
    assert "tempered_density" in cli("nodes", "--plugin", EXAMPLE).out
    assert "tempered_density" in cli("graph", "kotera", "--plugin", EXAMPLE, *SWAP).out
    assert "1 is Parzen's." in json.dumps(json.loads(cli("schema", "--plugin", EXAMPLE).out))


def test_a_failing_node_exits_1_with_the_users_traceback(cli):
    Path("bad.py").write_text(EXAMPLE.read_text().replace("planes = []", "planes = [][0]"))
    ran = cli("run", "kotera", COFFEE, "--plugin", "bad.py", *SWAP)
    assert ran.status == 1
    assert f'{COFFEE}: node "density" (tempered_density) raised IndexError' in ran.err
    assert "planes = [][0]" in ran.err


def test_a_broken_plugin_exits_2(cli):
    Path("broken.py").write_text("def (")
    ran = cli("nodes", "--plugin", "broken.py")
    assert ran.status == 2
    assert 'broken.py", line 1' in ran.err


def test_two_plugins_may_not_share_a_nodes_name(cli):
    Path("copy.py").write_text(EXAMPLE.read_text())
    assert "also has a node" in cli("nodes", "--plugin", EXAMPLE, "--plugin", "copy.py").err


def test_an_installed_packages_nodes_are_found_and_fingerprinted(monkeypatch):
    site = Path("site-packages").absolute()
    (site / "extra-1.0.dist-info").mkdir(parents=True)
    (site / "extra-1.0.dist-info/METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (site / "extra-1.0.dist-info/entry_points.txt").write_text("[flowseg.nodes]\nextra = extra\n")
    monkeypatch.setenv("PYTHONPATH", str(site))
    for change in ("", " + 1"):
        (site / "extra.py").write_text(EXAMPLE.read_text().replace("**power", f"**power{change}"))
        out = python("-B", "-m", "flowseg", "run", "kotera", COFFEE, *SWAP, "--explain")
    assert "code changed: tempered_density" in out
