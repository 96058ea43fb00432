"""A real scheduler and real workers on loopback, in a folder of their own."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import Client

import flowseg
from flowseg.errors import FlowsegError, UsageError
from flowseg.jobs import cluster as clusters
from flowseg.values import Image, Score
from tests.helpers import RED, coffee, read_csv, read_json, save, stripes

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


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler, file = self.start("scheduler", "--port", "0"), folder / "scheduler.json"
        while not (file.exists() and file.stat().st_size):
            assert self.scheduler.poll() is None
            time.sleep(0.1)
        self.address = read_json(file)["address"]

    def start(self, *arguments, **environment):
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
        environment = os.environ | environment | {"FLOWSEG_CACHE_DIR": str(self.folder / "cache")}
        self.processes.append(
            subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL)
        )
        return self.processes[-1]

    def add_workers(self, count, *options, **environment):
        workers = [
            self.start("worker", "--nthreads", "2", "--no-nanny", *options, **environment)
            for _ in range(count)
        ]
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(each.poll() is None for each in self.processes[1:]), 120)
        return workers


@pytest.fixture
def dask(tmp_path_factory):
    started = Dask(tmp_path_factory.mktemp("cluster"))
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def scoring(function, **settings):
    pipeline = flowseg.Pipeline({"image": Image})
    return pipeline.add("it", flowseg.node(function), image="image", **settings).output(it="it")


def pictures(count):
    return [save(f"in/{rows}.png", stripes(RED, height=rows)) for rows in range(1, count + 1)]


def test_run_fit_and_ablate_equal_local_ones_though_a_worker_is_killed(dask, cli):
    workers = dask.add_workers(2)
    for index in range(8):
        save(f"in/{index}.png", coffee(4)[index * 8 :])
    Path("neighbour.py").write_text("TRAP = 'trap'")
    Path("risky.py").write_text(PLUGIN)
    Path("study.yaml").write_text("pipeline: kotera\nimages: in\nvary: {bayes: [risky]}")
    (dask.folder / "trap").touch()  # only the workers run there
    for name, options in {"local": ["-j1"], "remote": ["--scheduler", dask.address]}.items():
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


def test_only_a_bad_file_and_the_picture_that_kills_its_workers_fail(dask):
    def fatal(image: Image) -> Score:
        time.sleep(0.3)
        return os._exit(1) if image.shape[0] == 2 else Score(1)

    dask.add_workers(3)
    Path("empty.png").touch()
    paths = ["empty.png", *pictures(7)]
    batch = flowseg.run_batch(scoring(fatal), paths, "out", scheduler=dask.address)
    failed = {each.picture.stem: each.error for each in batch if each.error}
    assert list(failed) == ["empty", "2"]
    assert "worker died" in failed["2"]


@pytest.mark.parametrize(
    ("victim", "cause"), [(1, "lost all its workers"), (0, "no longer answers")]
)
def test_a_lost_cluster_gives_a_message_and_a_folder_that_resumes(dask, monkeypatch, victim, cause):
    def kill(finished):
        dask.processes[victim].kill()
        dask.processes[victim].wait()
        monkeypatch.setattr(clusters, "ANSWER_SECONDS", 3)

    dask.add_workers(1)
    paths = pictures(12)
    with pytest.raises(FlowsegError, match=f"{cause}.*same command"):
        flowseg.run_batch("kotera", paths, "out", scheduler=dask.address, on_finished=kill)
    first = read_json("out/1/run.json")
    assert not any(each.error for each in flowseg.run_batch("kotera", paths, "out"))
    assert read_json("out/1/run.json") == first


def test_a_worker_that_stays_short_of_memory_is_not_waited_for(dask, monkeypatch):
    def hoarding(image: Image) -> Score:
        sys.hoard = bytearray(b"1") * 400_000_000
        time.sleep(1)
        return Score(1)

    def impatient(finished):
        monkeypatch.setattr(clusters, "ANSWER_SECONDS", 3)

    dask.add_workers(1, "--memory-limit", "500MB")
    with pytest.raises(FlowsegError, match="out of memory"):
        flowseg.run_batch(
            scoring(hoarding), pictures(9), "out", scheduler=dask.address, on_finished=impatient
        )


@pytest.mark.parametrize("library", ["contourpy", "scikit_learn"])
def test_a_worker_with_another_library_is_refused(dask, library):
    def learning(image: Image) -> Score:
        import sklearn

        return Score(len(sklearn.__name__))

    (other := dask.folder / f"site/{library}-0.1.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text(f"Name: {library}\nVersion: 0.1\n")
    dask.add_workers(1, PYTHONPATH=str(other.parent))
    with pytest.raises(UsageError, match=f"other libraries.*{library.replace('_', '-')} 0.1, not"):
        flowseg.run_batch(scoring(learning), pictures(1), "out", scheduler=dask.address)


@pytest.mark.learned
def test_a_worker_with_another_pytorch_is_refused(dask):
    (other := dask.folder / "site/torch-0.1.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text("Name: torch\nVersion: 0.1\n")
    dask.add_workers(1, PYTHONPATH=str(other.parent))
    with pytest.raises(UsageError, match=r"other libraries.*torch 0\.1, not"):
        flowseg.run_batch("regions-learned", pictures(1), "out", scheduler=dask.address)


def test_what_path_settings_name_is_sent_along(dask):
    def reading(image: Image, *, file: Path, folder: Path, gone: Path) -> Score:
        assert "flowseg-" in str(file)
        return Score(int(file.read_text()) + int((folder / "deep/k").read_text()) + gone.exists())

    dask.add_workers(1)
    Path("folder/deep").mkdir(parents=True)
    Path("folder/deep/k").write_text("10")
    pipeline = scoring(reading, file="k", folder="folder", gone="none")
    for number, status in [(1, "computed"), (1, "cached"), (2, "computed")]:
        Path("k").write_text(str(number))
        (finished,) = flowseg.run_batch(pipeline, pictures(1), "out", scheduler=dask.address)
        assert read_json("out/1/it.json")["value"] == 10 + number
        assert finished.record()["nodes"]["it"]["status"] == status
