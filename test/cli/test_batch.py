import os
import re
import resource
import shutil
import threading
from functools import partial
from pathlib import Path

import pytest

from rgbd_segmentation import extras
from rgbd_segmentation.cli.parser import parse
from rgbd_segmentation.errors import Error
from rgbd_segmentation.io.recording import Recording
from rgbd_segmentation.jobs import bag as bag_job
from rgbd_segmentation.jobs.workers import Workers
from support.bags import camera_records, write_bag
from support.commands import fails, run, succeeds


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def distributed():
    return pytest.importorskip("distributed", reason="needs the extra [cluster]")


def record(path, frames=2):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write_bag(Path(path), camera_records(frames))


def messages(bag):
    with Recording(Path(bag)) as recording:
        return [(r.topic, r.time, bytes(r.data)) for r in recording.records(recording.topics)]


def outputs(folder):
    return {bag.name: messages(bag) for bag in sorted(Path(folder).iterdir())}


def test_each_bag_gets_what_the_bag_command_writes():
    record("a/robot/run", 1), record("b/robot/run", 2)
    Path("link").symlink_to("a/robot/run")
    options = ["--outputs", "all", "--point", 160, 130]
    succeeds("batch", "a/robot/run", "b", "link", "-o", "out", "--png", "--video", *options)
    succeeds("bag", "a/robot/run", "first", *options)
    succeeds("bag", "b/robot/run", "second", *options)
    assert sorted(outputs("out").values(), key=len) == [messages("first"), messages("second")]
    assert len(list(Path("out").glob("*/pictures/*_overlay.png"))) == 3
    assert len(list(Path("out").glob("*/overlay.mp4"))) == 2


def test_it_has_every_option_of_the_bag_command():
    one, many = (vars(parse(words.split())) for words in ("bag in out", "batch in -o out"))
    assert one.keys() - many.keys() == {"input"}


def test_loose_files_are_recordings_of_their_own_and_split_ones_are_not():
    Path("fleet/killed").mkdir(parents=True)
    for frames, name in ((1, "killed/killed_0"), (2, "killed/killed_1"), (1, "r1"), (2, "r2")):
        (record("made", frames) / "made.mcap").rename(f"fleet/{name}.mcap")
        shutil.rmtree("made")
    for _ in range(2):  # the second time, the output is among the inputs
        succeeds("batch", "fleet", "-o", "fleet/out")
        names = [name.split("-")[0] for name in outputs("fleet/out")]
        assert names == ["fleet_killed", "fleet_r1_mcap", "fleet_r2_mcap"]


def test_broken_inputs_are_named_on_every_run_and_the_rest_are_done():
    record("good"), Path("text.mcap").write_text("no bag")
    whole = (record("whole", 4) / "whole.mcap").read_bytes()
    Path("cut.mcap").write_bytes(whole[: len(whole) * 3 // 4])
    for counts in ("2 inputs done, 0 up to date", "0 inputs done, 2 up to date"):
        outcome = run("batch", "text.mcap", "gone", "cut.mcap", "good", "-o", "out")
        assert outcome.status == 3 and f"{counts}, 2 failed" in outcome.out
        assert all(f"/{n}" in outcome.err.splitlines()[-1] for n in ("text.mcap", "gone", "cut"))
    assert len(outputs("out")) == 2


def test_a_rerun_redoes_only_what_is_missing_or_has_changed():
    def redone(*options):
        outcome = run("batch", "in", "-o", "out", *options)
        assert outcome.status == 0, outcome.err
        return "".join(re.findall(r"/in/(\w) ->", outcome.err))

    record("in/a", 1), record("in/b", 1)
    assert (redone(), redone("--threads", 1)) == ("ab", "")
    record("in/c", 1)
    next(Path("out").glob("in_a*/*.mcap")).unlink()
    assert redone() == "ac"
    shutil.rmtree("in/b"), record("in/b", 2)
    assert redone() == "b"
    assert (redone("--overwrite"), redone("--outputs", "labels")) == ("abc", "abc")
    Path("camera.yaml").write_text("k: [260, 260, 160, 120]")
    assert redone("--calibration", "camera.yaml") == "abc"
    Path("camera.yaml").write_text("k: [270.5, 270.5, 160, 120]")
    assert redone("--calibration", "camera.yaml") == "abc"

    edited = next(Path("out").glob("in_a*/metadata.yaml"))
    edited.write_text("mine")
    assert run("batch", "in", "-o", "out").status == 3 and edited.read_text() == "mine"


def test_an_interrupted_input_leaves_nothing_and_a_rerun_goes_on(monkeypatch):
    record("in/a", 1), record("in/b", 3)
    write, written = bag_job.BagWriter.write, []

    def interrupted(self, topic, *arguments):
        written.append(topic)
        if written.count("/rgbd_segmentation/labels") == 3:
            raise KeyboardInterrupt
        write(self, topic, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(bag_job.BagWriter, "write", interrupted)
        assert run("batch", "in", "-o", "out").status == 130
    assert len(os.listdir("out")) == 1
    assert "1 inputs done, 1 up to date" in succeeds("batch", "in", "-o", "out")


def test_a_full_disk_leaves_nothing():
    record("in/a")
    succeeds("batch", "in", "-o", "warm")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        errors = [fails(command, "in", "-o", "out") for command in ("batch", "dataset")]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert all("File too large" in error for error in errors) and not Path("out").exists()


def test_a_cluster_survives_a_killed_worker_and_gives_the_same_results(distributed):
    def die_in_the_first_commit():
        from rgbd_segmentation.io.staging import Staging

        Staging.commit = lambda *_, **__: os._exit(1)

    record("in/a"), record("in/b", 1), Path("in/c.mcap").write_text("no bag")
    Path("camera.yaml").write_text("k: [260, 260, 160, 120]")
    arguments = ["in", "--calibration", "camera.yaml", "-o"]
    assert run("batch", *arguments, "here").status == 3
    assert run("dataset", *arguments, "set").status == 3
    local = dict(host="127.0.0.1", dashboard_address=None, n_workers=1, threads_per_worker=2)
    with (
        distributed.LocalCluster(**local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.run(os.chdir, "/")
        client.run(die_in_the_first_commit)
        workers = ["--scheduler", cluster.scheduler_address]
        outcome = run("batch", *arguments, "there", *workers)
        assert outcome.status == 3 and "c.mcap failed" in outcome.err
        assert any(event["action"] == "remove-worker" for _, event in client.get_events("all"))
        assert run("dataset", *arguments, "other", *workers).status == 3
    assert outputs("there") == outputs("here")
    assert Path("other/annotations.json").read_text() == Path("set/annotations.json").read_text()


def test_a_task_that_kills_every_worker_fails_alone(distributed):
    tasks = [partial(os._exit, 1), partial(abs, -2), partial(int, "x")]
    with (
        pytest.importorskip("dask").config.set({"distributed.scheduler.allowed-failures": 0}),
        Workers(jobs=1).started(len(tasks), print) as run_all,
    ):
        killed, result, error = map(dict(run_all(tasks)).get, tasks)
    assert isinstance(killed, distributed.KilledWorker)
    assert result == 2 and isinstance(error, ValueError)


def test_a_lost_scheduler_is_named(distributed):
    with (
        distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "1s"}),
        pytest.raises(Error, match="lost the scheduler"),
        Workers(scheduler=cluster.scheduler_address).started(1, print) as run_all,
    ):
        threading.Timer(0.3, cluster.close).start()
        list(run_all([partial(abs, 1)]))


def test_without_dask_the_workers_options_name_the_extra(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: name == "pip")
    assert re.search(r"pip install .*\[cluster\]", fails("batch", "in", "-o", "out", "--jobs", 2))
