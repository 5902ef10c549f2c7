"""Each command's outputs, against each thing that may stand at the path."""

import errno
import os
import shutil
import signal
import stat
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest

from rgbd_segmentation.cli import commands
from rgbd_segmentation.core.frame import Frame
from rgbd_segmentation.io.pictures import write_png
from rgbd_segmentation.io.signatures import signed_files
from rgbd_segmentation.io.staging import MANIFEST, Staging
from rgbd_segmentation.io.writer import BagWriter
from rgbd_segmentation.jobs import bag, depth_model, evaluation, footage, images
from rgbd_segmentation.pipeline import Pipeline
from rgbd_segmentation.preprocess.depth_training import train_depth_model
from support.bags import read_bag
from support.commands import fails, run, succeeds
from support.frames import arrays, room

SHAPE = (48, 64)


class Option(NamedTuple):
    """`words` is a command with `{}` for the output, and `file` one that a folder gets."""

    words: str
    name: str
    file: str = ""

    def line(self, path=None, overwrite=True):
        words = self.words.format(path or self.name, inputs=os.environ["INPUTS"]).split()
        return words + ["--overwrite"] * (overwrite and words[0] != "demo")


FOLDERS = {
    "bag": Option("bag {inputs}/bag {}", "out", "metadata.yaml"),
    "png": Option("bag {inputs}/bag {inputs}/../side --png {}", "out", "000000_mask.png"),
    "images": Option("images {inputs}/frames -o {}", "out", "a_mask.png"),
    "demo": Option("demo --bag {inputs}/bag -o {}", "out", "mask.png"),
}
FILES = {
    "mcap": Option("bag {inputs}/bag {}", "out.mcap"),
    "video": Option("bag {inputs}/bag {inputs}/../side --video {}", "out.avi"),
    "sheet": Option("evaluate {inputs}/frames --sheet {}", "out.png"),
    "model": Option("train-depth {inputs}/frames {}", "out.npz"),
}
ALL = FOLDERS | FILES


def each(options):
    return pytest.mark.parametrize("option", options.values(), ids=options)


@cache
def trained():
    return train_depth_model([Frame.of(*arrays(room(SHAPE)))] * 5)


@pytest.fixture(autouse=True)
def quick(tmp_path, monkeypatch):
    """An empty working folder, and inputs with no valid depth, on which no network runs."""
    inputs, sample = tmp_path / "inputs", room(SHAPE)
    depth = np.zeros(SHAPE, np.uint16)
    (inputs / "frames").mkdir(parents=True)
    with BagWriter(inputs / "bag") as writer:
        for number, name in enumerate("abc", 1):
            writer.write_frame(sample.color, depth, sample.camera, (number * 10**8,) * 2)
            for role, image in dict(color=sample.color, depth=depth, mask=sample.mask).items():
                write_png(inputs / "frames" / f"{name}_{role}.png", image)
    for job in (bag, evaluation, images):
        monkeypatch.setattr(job, "warm_up", lambda *_: None)
    monkeypatch.setattr(depth_model, "train_depth_model", lambda frames: (*frames, trained())[-1])
    monkeypatch.setattr(commands, "find_spec", lambda _: None)
    monkeypatch.setenv("INPUTS", str(inputs))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def snapshot():
    """Everything in the test's folders, hidden or not."""
    return {
        path: (path.lstat().st_ino, path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in Path.cwd().parent.rglob("*")
    }


def refused(*line):
    before, message = snapshot(), fails(*line)
    assert snapshot() == before
    return message


def visible(folder="."):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def note(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("mine")
    return Path(path)


def meanwhile(monkeypatch, action):
    commit = Staging.commit
    monkeypatch.setattr(Staging, "commit", lambda *a, **k: (action(), commit(*a, **k))[1])


@each(ALL)
def test_an_output_is_made_and_replaced_only_when_asked(option):
    path = Path("new/folders", option.name)
    succeeds(*option.line(path, overwrite=False))
    first = (path / option.file).stat().st_ino
    shutil.rmtree("../side", ignore_errors=True)
    if "demo" not in option.words:
        assert "--overwrite" in refused(*option.line(path, overwrite=False))
    (path / option.file).chmod(0o600)
    succeeds(*option.line(path))
    second = (path / option.file).stat()
    assert second.st_ino != first and stat.S_IMODE(second.st_mode) == 0o600
    assert visible(path.parent) == [option.name] and not list(Path("..").rglob("*.partial"))


@each(FOLDERS)
@pytest.mark.parametrize("as_dot", [False, True])
def test_an_empty_private_mount_point_is_written_into(option, as_dot, monkeypatch):
    folder, rename = Path("out").absolute(), Path.rename
    folder.mkdir(0o700)
    (folder / "lost+found").mkdir()
    before = folder.stat()

    def rename_on_one_device(source, target):
        if folder == source or (folder in source.parents) != (folder in target.parents):
            raise OSError(errno.EXDEV, "another device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", rename_on_one_device)
    monkeypatch.chdir(folder if as_dot else ".")
    for overwrite in (False, True):
        succeeds(*option.line("." if as_dot else "out", overwrite))
    assert (folder.stat().st_ino, folder.stat().st_mode) == (before.st_ino, before.st_mode)
    assert {option.file, "lost+found"} <= set(visible(folder))


def device(path):
    try:
        os.mknod(path, stat.S_IFCHR, os.makedev(1, 3))
    except PermissionError:
        pytest.skip("only root can make a device")


FOREIGN = {
    "file": lambda path, _: note(path),
    "empty file": lambda path, _: path.touch(),
    "folder": lambda path, _: note(path / "deep" / "notes.txt"),
    "like name": lambda path, option: note(path / (option.file or option.name)),
    "link to a file": lambda path, _: path.symlink_to(note("notes.txt")),
    "link to a folder": lambda path, _: path.symlink_to(note("mine/notes.txt").parent),
    "loop of links": lambda path, _: path.symlink_to(path),
    "fifo": lambda path, _: os.mkfifo(path),
    "device": lambda path, _: device(path),
    "camera recording": lambda path, _: shutil.copytree("../inputs/bag", path),
    "bare camera recording": lambda path, _: shutil.copy("../inputs/bag/bag.mcap", path),
}


@each(ALL)
@pytest.mark.parametrize("thing", FOREIGN)
def test_nothing_foreign_is_replaced(option, thing):
    FOREIGN[thing](Path(option.name), option)
    assert "left alone" in refused(*option.line())


@each(FILES)
def test_a_file_replaces_no_empty_folder(option):
    Path(option.name).mkdir()
    assert "left alone" in refused(*option.line())


@each(ALL)
def test_an_output_under_a_file_is_refused(option):
    assert "Not a directory" in refused(*option.line(note("notes.txt") / option.name))


@each(ALL)
@pytest.mark.parametrize("link", [False, True])
def test_an_output_that_was_edited_or_became_a_link_is_the_users(option, link):
    succeeds(*option.line())
    file = Path(option.name, option.file)
    if link and option.file:
        file.symlink_to(file.rename("moved").absolute())
    else:
        file.write_bytes(file.read_bytes() + b"\n")
    assert "has changed" in refused(*option.line())


@each(FOLDERS)
def test_a_foreign_file_protects_a_folder_unless_it_is_hidden(option):
    succeeds(*option.line())
    hidden = note("out/.gitignore")
    succeeds(*option.line())
    note("out/z_labels.png")
    assert "z_labels.png" in refused(*option.line()) and hidden.read_text() == "mine"


@pytest.mark.parametrize("first", ["bag", "images", "demo", "mcap", "sheet", "model"])
def test_one_kind_of_output_never_replaces_another(first):
    name = "out.mcap" if first in FILES else "out"
    succeeds(*ALL[first].line(name))
    for second in ALL.keys() - {first, "bag", "mcap", "png" if first == "images" else first}:
        assert "left alone" in refused(*ALL[second].line(name))
    assert first in ("bag", "mcap") or "left alone" in refused(*ALL["bag"].line(name))


@each(ALL)
def test_a_link_is_followed_and_kept(option):
    link = Path(option.name)
    link.symlink_to(f"elsewhere/{option.name}")
    for overwrite in (False, True):  # dangling at first
        succeeds(*option.line(overwrite=overwrite))
    assert link.is_symlink() and Path("elsewhere", option.name, option.file).is_file()


@each(ALL)
@pytest.mark.parametrize("way", ["itself", "link", "folder above"])
def test_an_input_is_never_an_output(option, way):
    source = "bag/bag.mcap" if "/bag" in option.words else "frames/c_mask.png"
    path = Path("../inputs", "" if way == "folder above" else source)
    if way == "link":
        Path(option.name).symlink_to(path)
    assert "the input" in refused(*option.line(option.name if way == "link" else path))


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.parametrize("name", ["images", "png", "sheet", "demo"])
def test_an_earlier_output_that_is_now_an_input_is_kept(name, link):
    succeeds(*ALL[name].line())
    file = Path(ALL[name].name, ALL[name].file)
    if link:
        link(file, "linked.png")
    assert "the input" in refused(
        *ALL[name].line(), "--ignore-mask", "linked.png" if link else file
    )


def test_a_bag_gains_and_loses_no_file():
    source = Path("../inputs/bag")
    assert "input" in refused("bag", source / "metadata.yaml", source / "bag.mcap", "--overwrite")
    assert "part of the bag" in refused("bag", source, source / "more.mcap")
    succeeds("bag", source, "out")
    assert "part of the bag" in refused("bag", source, "out/out.mcap", "--overwrite")


def test_outputs_may_lie_among_the_inputs():
    frames = Path("../inputs/frames")
    for _ in range(2):
        succeeds("evaluate", frames, "--sheet", frames / "worst.png", "--overwrite")
        succeeds("images", frames, "-o", frames / "results", "--overwrite")
    assert len(visible(frames)) == 11 and len(visible(frames / "results")) == 18


@each(FOLDERS)
@pytest.mark.parametrize("rerun", [False, True])
def test_a_file_saved_into_the_folder_during_a_run_is_kept(option, rerun, monkeypatch):
    Path("out").mkdir()
    if rerun:
        succeeds(*option.line())
    meanwhile(monkeypatch, lambda: note("out/notes.txt"))
    succeeds(*option.line())
    assert Path("out/notes.txt").read_text() == "mine" and option.file in visible("out")


@each(ALL)
@pytest.mark.parametrize("rerun", [False, True])
def test_a_file_saved_at_the_very_path_during_a_run_is_kept(option, rerun, monkeypatch):
    if rerun:
        succeeds(*option.line())
    expected = {}

    def save():
        note(Path(option.name, option.file))
        expected.update({k: v for k, v in snapshot().items() if ".partial" not in str(k)})

    meanwhile(monkeypatch, save)
    assert "in the way" in fails(*option.line())
    assert snapshot() == expected


@each(ALL)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_rerun_changes_nothing(option, number, monkeypatch):
    succeeds(*option.line())
    before = snapshot()
    for owner, name in ((Pipeline, "process"), (footage, "prepare")):

        def interrupted(*arguments, original=getattr(owner, name), **keywords):  # noqa: B008
            signal.raise_signal(number)
            return original(*arguments, **keywords)

        monkeypatch.setattr(owner, name, interrupted)
    assert run(*option.line()).status == 130
    assert snapshot() == before


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_failure_at_any_step_of_replacing_is_undone(error, monkeypatch):
    line = ["bag", "../inputs/bag", "out", "--video", "out.avi", "--overwrite"]
    succeeds(*line)
    before, rename = snapshot(), Path.rename
    for step in range(10):  # three files and two manifests, out and in

        def failing(source, target, calls=count(), step=step):  # noqa: B008
            rename(source, target)
            if next(calls) == step:
                raise error

        monkeypatch.setattr(Path, "rename", failing)
        assert run(*line).status in (1, 130)
        assert snapshot() == before


def damage_the_inputs():
    Path("../inputs/frames/c_depth.png").write_text("no image")
    listing = Path("../inputs/bag/metadata.yaml")
    listing.write_text(listing.read_text().replace("message_count: 3", "message_count: 4"))


@pytest.mark.parametrize(
    "words",
    [
        "bag {inputs}/bag {}",
        "images {inputs}/frames -o {}",
        "train-depth {inputs}/bag {}",
        "train-depth {inputs}/frames {}",
        "demo --bag {inputs}/bag -o {}",
    ],
)
def test_a_damaged_input_gives_status_3_and_spares_a_whole_output(words):
    option = Option(words, "out")
    succeeds(*option.line("whole"))
    damage_the_inputs()
    for _ in range(2):
        outcome = run(*option.line())
        assert outcome.status == 3 and "the rest was used" in outcome.err
    assert "demo" in words or "is kept" in refused(*option.line("whole"))


def test_a_shorter_rerun_leaves_no_stale_picture():
    succeeds(*ALL["images"].line())
    Path("../inputs/frames/c_color.png").unlink()
    succeeds(*ALL["images"].line(), "--mode", "object")
    kinds = ("mask.png", "objects.json", "objects.png", "overlay.png", "surfaces.png")
    assert visible("out") == [f"{name}_{kind}" for name in "ab" for kind in kinds]


def test_a_folder_that_was_emptied_moved_or_copied_is_still_usable():
    succeeds(*ALL["images"].line())
    succeeds(*ALL["images"].line(shutil.copytree("out", "copy")))
    for name in visible("out"):
        Path("out", name).unlink()
    succeeds(*ALL["bag"].line(overwrite=False))
    succeeds(*ALL["bag"].line(Path("out").rename("moved")))
    assert visible("moved") == ["metadata.yaml", "moved.mcap"]


@pytest.mark.parametrize("text", ["", "[]", '{"kind": "pictures", "whole": true, "sha256": 1}'])
def test_a_damaged_manifest_proves_nothing(text):
    succeeds(*ALL["images"].line())
    Path("out", MANIFEST).write_text(text)
    assert "damaged" in refused(*ALL["images"].line())


@pytest.mark.parametrize(
    ("output", "png", "video"),
    [
        ("out", "pictures", "pictures/overlay.mp4"),
        ("out", "out/pictures", "out/overlay.mp4"),
        ("pictures/out", "pictures", "pictures/out/overlay.mp4"),
        ("out.mcap", ".", "100% %d.mp4"),
    ],
)
def test_nested_outputs_are_all_there(output, png, video):
    for extra in ([], ["--overwrite"]):
        succeeds("bag", "../inputs/bag", output, "--png", png, "--video", video, *extra)
        assert len(read_bag(Path(output))["labels"]) == 3
        assert len(list(Path(png).glob("*.png"))) == 15
        assert cv2.VideoCapture(video).get(cv2.CAP_PROP_FRAME_COUNT) == 3
    succeeds("bag", "../inputs/bag", output, "--png", png, "--overwrite")
    assert Path(video).exists()


@pytest.mark.parametrize(
    "words", ["out --png out", "a.mcap --png a.mcap/b", "a.mp4/out --video a.mp4"]
)
def test_outputs_that_cannot_both_exist_are_refused(words):
    assert "cannot both" in refused("bag", "../inputs/bag", *words.split())


@each(ALL)
def test_a_tilde_is_a_home_or_refused(option, monkeypatch):
    assert f"./~{option.name}" in refused(*option.line(f"~{option.name}"))
    monkeypatch.setenv("HOME", str(Path.cwd()))
    succeeds(*option.line(f"./~{option.name}"))
    succeeds(*option.line(f"~/{option.name}"))
    assert visible() == [option.name, f"~{option.name}"]


def without_manifests():
    for path in list(Path().rglob(f"*{MANIFEST}")):
        path.unlink()


@pytest.mark.parametrize("name", ["bag", "mcap"])
def test_a_bag_without_a_manifest_is_known_by_its_note(name):
    succeeds(*ALL[name].line())
    without_manifests()
    assert "--overwrite" in refused(*ALL[name].line(overwrite=False))
    succeeds(*ALL[name].line())


def test_a_note_does_not_vouch_for_what_was_added_or_edited():
    succeeds(*ALL["bag"].line())
    without_manifests()
    listing = Path("out/metadata.yaml")
    listing.write_text(f"# my best run\n{listing.read_text()}")
    assert "metadata.yaml" in refused(*ALL["bag"].line())
    with BagWriter(Path("merged"), {"rgbd_segmentation": "mode: both"}) as writer:
        writer.write_frame(*arrays(room(SHAPE)), (1, 1))
    assert "left alone" in refused(*ALL["bag"].line("merged"))


def test_no_damage_to_a_bag_trips_up_the_search_for_its_note():
    succeeds(*ALL["mcap"].line())
    file, random = Path("out.mcap"), np.random.default_rng(0)
    whole = np.frombuffer(file.read_bytes(), np.uint8)
    for _ in range(200):
        data = whole.copy()
        data[random.integers(len(data), size=20)] = random.integers(256, size=20)
        file.write_bytes(data[: len(data) - random.integers(2)])
        assert signed_files(file, "bag", False) == [] or data[-8:].tobytes() == b"\x89MCAP0\r\n"


def test_a_folder_of_single_file_bags_is_not_one_bag():
    for name in "ab":
        succeeds(*ALL["mcap"].line(f"out/{name}.mcap"))
    assert "left alone" in refused(*ALL["bag"].line())
    without_manifests()
    assert "left alone" in refused(*ALL["bag"].line())


def test_a_format_1_model_is_known_by_its_arrays():
    np.savez_compressed("out.npz", kind="depth", format_version=1, mine=[1], **trained()[0])
    assert "left alone" in refused(*ALL["model"].line())
    np.savez_compressed("out.npz", kind="depth", format_version=1, **trained()[0])
    Path("params.yaml").write_text("depth_model: out.npz")
    assert "the input" in refused(*ALL["model"].line(), "--params", "params.yaml")
    succeeds(*ALL["model"].line())


def test_a_second_demo_replaces_the_first_with_its_bag(monkeypatch):
    def write_bag(path):
        shutil.copytree("../inputs/bag", path)
        return {}

    monkeypatch.setattr("rgbd_segmentation.jobs.demo.write_demo_bag", write_bag)
    succeeds("demo")
    succeeds("bag", "demo_output/bag", "demo_output/segmented")
    succeeds("demo")
    pictures = ["labels.png", "mask.png", "overlay.gif", "overlay.png"]
    assert visible("demo_output") == ["bag", *pictures, "segmented", "summary.txt"]
    assert "the input" in refused("demo", "--bag", "demo_output/bag")
    succeeds("demo", "--bag", "../inputs/bag")
    assert visible("demo_output") == [*pictures, "segmented", "summary.txt"]
