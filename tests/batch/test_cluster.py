"""A real scheduler and real workers on loopback, in a folder of their own."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import flowseg
from tests.helpers import coffee, read_csv, read_json, save

PLUGIN = """
import os, flowseg
from neighbour import TRAP
from flowseg.values import Mixture, Samples
@flowseg.node
def risky(samples: Samples, mixture: Mixture) -> Mixture:
    if os.path.exists(TRAP):
        os.unlink(TRAP)
        os.kill(os.getpid(), 9)
    return mixture
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    environment = os.environ | {"FLOWSEG_CACHE_DIR": str(folder / "cache")}

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)

    processes = [dask("scheduler", "--port", "0")]
    processes += [dask("worker", "--nthreads", "2", "--no-nanny") for _ in range(2)]
    try:
        while not (
            (folder / "scheduler.json").exists() and (folder / "scheduler.json").stat().st_size
        ):
            assert processes[0].poll() is None
            time.sleep(0.1)
        from distributed import Client

        address = read_json(folder / "scheduler.json")["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, folder, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_run_fit_and_ablate_equal_local_ones_though_a_worker_is_killed(cluster, cli):
    address, folder, workers = cluster
    for index in range(8):
        save(f"in/{index}.png", coffee(4)[index * 8 :])
    Path("neighbour.py").write_text("TRAP = 'trap'")
    Path("risky.py").write_text(PLUGIN)
    Path("study.yaml").write_text("pipeline: kotera\nimages: in\nvary: {bayes: [risky]}")
    (folder / "trap").touch()  # only the workers run there
    for name, options in {"local": ["-j1"], "remote": ["--scheduler", address]}.items():
        options += ["--plugin", "risky.py"]
        assert cli("run", "kotera", "in", "--swap", "bayes=risky", "-o", name, *options).status == 0
        assert cli("fit", "kotera", "in", "-o", f"{name}/model.json", *options).status == 0
        assert cli("ablate", "study.yaml", "-o", f"{name}/study", *options).status == 0
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    for path in ["summary.csv", "model.json", *(f"{index}/labels.png" for index in range(8))]:
        assert Path("local", path).read_bytes() == Path("remote", path).read_bytes()
    local, remote = (
        [row["delta_e"] for row in read_csv(f"{n}/study/results.csv")] for n in ("local", "remote")
    )
    assert local == remote


def test_a_bad_file_fails_alone_on_a_cluster(cluster):
    Path("empty.png").touch()
    batch = flowseg.run_batch(
        "kotera", ["empty.png", "none.png", save("a.png", coffee(8))], "out", scheduler=cluster[0]
    )
    assert [bool(each.error) for each in batch] == [True, True, False]
