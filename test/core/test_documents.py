import os

import pytest

from rgbd_segmentation import Camera, Error, SettingError
from rgbd_segmentation.io.resources import read_parameters


def aliases(first, form):
    lines = (f"a{n + 1}: &a{n + 1} " + form % ", ".join([f"*a{n}"] * 9) for n in range(12))
    return f"a0: &a0 {first}\n" + "\n".join(lines)


BAD_FILES = {
    "aliases.yaml": (aliases("[1]", "[%s]"), "aliases"),
    "merges.yaml": (aliases("{x: 1}", "{<<: [%s]}"), "aliases"),
    "itself.yaml": ("k: &a [*a]", "aliases"),
    "brackets.yaml": ("k: " + "[" * 100_000, "nested"),
    "dashes.yaml": ("- " * 100_000, "nested"),
    "brackets.json": ("[" * 1_000_000, "nested"),
    "long.yaml": ("#" * 2_000_000, "limit of 1 MB"),
    "date.yaml": ("made: 2024-02-30", "line 1 has the impossible timestamp '2024-02-30'"),
    "tag.yaml": ("made: !!timestamp today", "impossible"),
    "digits.yaml": ("detail: " + "9" * 400, "impossible int"),
    "code.yaml": ("k: !!python/name:os.getcwd", "not valid YAML"),
    "cut.json": ('{"k": [1,', "not valid JSON"),
}


@pytest.mark.parametrize("read", [Camera.from_yaml, read_parameters])
@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_name_the_cause(tmp_path, read, name):
    text, cause = BAD_FILES[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(Error, match=cause):
        read(tmp_path / name)


@pytest.mark.parametrize("read", [Camera.from_yaml, read_parameters])
def test_paths_that_are_no_files_name_the_cause(tmp_path, read):
    os.mkfifo(tmp_path / "pipe")
    causes = {
        tmp_path / "pipe": "pipe",
        os.devnull: "device",
        tmp_path: "folder",
        "~no_one/a": "~/",
    }
    for path, cause in causes.items():
        with pytest.raises(Error, match=cause):
            read(path)


def parameters(tmp_path, sections):
    lines = (f"{name}: {{ros__parameters: {values}}}\n" for name, values in sections.items())
    (tmp_path / "own.yaml").write_text("".join(lines) + "---\n")
    return read_parameters(tmp_path / "own.yaml")


@pytest.mark.parametrize("general", [{}, {"/**": "{threads: 1}"}])
@pytest.mark.parametrize("node", ["", "/**", "/rgbd_segmentation"])
def test_sections_for_two_cameras_are_never_merged(tmp_path, general, node):
    sections = general | {f"/left{node}": "{detail: 0}", f"/right{node}": "{max_depth: 2}"}
    with pytest.raises(SettingError, match=r"/left.* and /right.*only the section"):
        parameters(tmp_path, sections)


@pytest.mark.parametrize(
    "sections",
    [
        {"/**": "{threads: 1}", "/left/rgbd_segmentation": "{detail: 0}", "/driver": "{fps: 9}"},
        {"/left/**": "{threads: 1}", "/left/rgbd_segmentation": "{detail: 0}"},
        {"/**": "{threads: 1}", "/renamed": "{detail: 0}", "/clock": "{use_sim_time: true}"},
        {"/left/**": "&both {threads: 1, detail: 0}", "/right/**": "*both"},
    ],
)
def test_sections_for_one_node_add_up(tmp_path, sections):
    assert parameters(tmp_path, sections) == dict(threads=1, detail=0)


@pytest.mark.parametrize("values", ["[{detail: 0}]", "detail:0", "7"])
def test_parameters_must_be_a_mapping(tmp_path, values):
    with pytest.raises(SettingError, match="'name: value' lines"):
        parameters(tmp_path, {"/**": values})
