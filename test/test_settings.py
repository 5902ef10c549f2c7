import re
from dataclasses import asdict, fields
from pathlib import Path

import pytest

from rgbd_segmentation import SettingError, Settings
from rgbd_segmentation.io.resources import config_file, read_parameters
from rgbd_segmentation.settings import DEFAULTS, RULES, LimitSettings, allowed


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (dict(detial=1), "did you mean 'detail'"),
        (dict(detail=2), "from 0 to 1"),
        (dict(detail=float("nan")), "from 0 to 1"),
        (dict(threads=1.5), "whole number"),
        (dict(mode="Both"), "one of both, scene, object"),
        (dict(aligned="yes"), "true or false"),
        (dict(depth_offset=(1, 2)), "three numbers"),
        (dict(workspace=(0, 0, 0)), "six numbers"),
        (dict(workspace=(0, 1, 0, 1, 0, 1)), "the least x, y and z"),
        (dict(min_depth=2, max_depth=1), "above min_depth"),
    ],
)
def test_bad_values_say_what_is_allowed(values, cause):
    with pytest.raises(SettingError, match=cause):
        Settings().changed(**values)


@pytest.mark.parametrize(
    "text",
    [
        "max_depth: 5\ndepth_offset: [0, 25e-3, 0]\n",
        "/**:\n  ros__parameters: {max_depth: 5.0, depth_offset: [0, .025, 0], use_sim_time: true}",
        "other: {ros__parameters: {a: 1}}\nleft:\n  rgbd_segmentation:\n"
        "    ros__parameters: {max_depth: 5, depth_offset: [0.0, 0.025, 0.0]}\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_parameter_files_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "own.yaml").write_text(text, encoding, newline="\r\n")
    assert read_parameters(tmp_path / "own.yaml") == dict(max_depth=5, depth_offset=(0, 0.025, 0))


def test_the_shipped_parameter_file_shows_every_default_and_sets_none(tmp_path):
    text = config_file("parameters.yaml").read_text()
    assert read_parameters(config_file("parameters.yaml")) == {"mode": "both"}
    (tmp_path / "all.yaml").write_text(re.sub(r"#(?=\w+:)", "", text))
    assert read_parameters(tmp_path / "all.yaml") == DEFAULTS


def test_the_reference_page_matches_the_declarations():
    page = (Path(__file__).parents[1] / "docs" / "settings.md").read_text("utf-8")
    for name, rule in RULES.items():
        default = str(DEFAULTS[name]).lower().replace("(", "[").replace(")", "]") or '""'
        marked = f"`{name}`" + " †" * (not rule.live)
        assert f"| {marked} | `{default}` | {allowed(name)} | {rule.meaning} |" in page


def test_a_group_holds_its_own_settings_and_each_has_one_group():
    limits = Settings(max_depth=2, detail=1).group(LimitSettings)
    assert asdict(limits) == dict(min_depth=0, max_depth=2, ignore_mask="", workspace=())
    names = [entry.name for group in Settings.__bases__ for entry in fields(group)]
    assert sorted(names) == sorted(RULES)
