import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

import rgbd_segmentation as rs
from rgbd_segmentation.errors import FrameError
from rgbd_segmentation.io.folders import find_frames, read_folder, single_frame

SHAPE = (6, 8)
COLOR = np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8)
TUM_COLORS = ["1305031102.175304", "1305031102.211214", "1305031102.243211"]
TUM_DEPTHS = ["1305031102.160407", "1305031102.226738", "1305031102.194330"]


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, **options)
    return path


def fill(folder, colors, depths, value=1000):
    for name in colors:
        save(folder / "rgb" / f"{name}.png", COLOR)
    for name in depths:
        save(folder / "depth" / f"{name}.png", np.full(SHAPE, value, np.uint16))
    return folder


def write_lists(folder, line="{0} {1}/{0}.png\n"):
    for kind in ("rgb", "depth"):
        lines = [line.format(path.stem, kind) for path in (folder / kind).iterdir()]
        (folder / f"{kind}.txt").write_text("# stamp file\n" + "".join(lines))


def distance(sample):
    unit = sample.depth_scale or (1 if sample.depth.dtype.kind == "f" else 0.001)
    return pytest.approx(unit * float(sample.depth.mean()))


def pairs(folder, *gap):
    return [(files.name, files.depth and files.depth.stem) for files in find_frames(folder, *gap)]


def turned(orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    return dict(exif=exif)


@pytest.mark.parametrize(
    "names",
    [
        ["1.05", "1.1", "1.15", "2", "10.0"],
        ["t_0.95", "t_1.0", "t_1.05", "t_1.1"],
        ["a2", "A10", "b1"],
        ["2024.1.9", "2024.1.10", "2024.10.1"],
    ],
)
def test_frames_come_in_order_of_time(tmp_path, names):
    assert pairs(fill(tmp_path, names, names)) == [(name, name) for name in names]


@pytest.mark.parametrize("seed", range(8))
def test_frames_named_by_time_get_their_true_partners(tmp_path, seed):
    random = np.random.default_rng(seed)
    period = round(1e6 / random.uniform(5, 90))
    offset = round(random.uniform(-1, 1) * min(0.42 * period, 14_000))

    def name(microseconds):
        forms = (f"{microseconds // 10**6}.{microseconds % 10**6:06d}", f"{microseconds}000")
        return forms[seed % 2]

    times = 1_700_000_000_900_000 + period * np.arange(12)
    truth = {name(time): name(time + offset) for time in times}
    no_color, no_depth = random.choice(list(truth), 2, replace=False)
    fill(tmp_path, truth.keys() - {no_color}, set(truth.values()) - {truth[no_depth]})
    if seed % 4 == 0:
        write_lists(tmp_path)
    del truth[no_color]
    assert pairs(tmp_path) == list((truth | {no_depth: None}).items())


def test_counters_are_not_times_and_the_gap_can_be_widened(tmp_path):
    assert pairs(fill(tmp_path / "a", ["000001"], ["000002"])) == [("000001", None)]
    assert pairs(fill(tmp_path / "b", ["1.00"], ["1.03"])) == [("1.00", None)]
    assert pairs(tmp_path / "b", 0.05) == [("1.00", "1.03")]


@pytest.mark.parametrize("lists", [True, False])
def test_tum_depth_has_5000_units_in_a_metre(tmp_path, lists):
    fill(tmp_path, TUM_COLORS, TUM_DEPTHS, 3500)
    if lists:
        write_lists(tmp_path)
    files = find_frames(tmp_path)[0]
    assert files.depth.stem == TUM_DEPTHS[0]
    assert distance(files.read(None)) == 0.7
    assert distance(single_frame(files.color, files.depth).read(None)) == 0.7
    assert distance(files.read(None, depth_scale=0.0001)) == 0.35


@pytest.mark.parametrize(("depths", "value"), [(TUM_COLORS, 3500), (TUM_DEPTHS, 1500)])
def test_peoples_own_stamped_frames_stay_in_millimetres(tmp_path, depths, value):
    assert distance(read_folder(fill(tmp_path, TUM_COLORS, depths, value))[0]) == value / 1000


@pytest.mark.parametrize(
    "line", ["{0}\t{1}\\{0}.png \r\n", "{0},{1}/{0}.png\n\n", '{0} "{1}/{0}.png" # seen\n' * 2]
)
def test_lists_as_people_save_them(tmp_path, line):
    write_lists(fill(tmp_path, ["1.0"], ["1.01"]), line)
    assert pairs(tmp_path) == [("1.0", "1.01")]
    assert distance(read_folder(tmp_path)[0]) == 0.2


@pytest.mark.parametrize(("line", "cause"), [("{1}/{0}.png\n", "line 2"), ("", "lists no images")])
def test_a_bad_list_is_named(tmp_path, line, cause):
    write_lists(fill(tmp_path, ["1.0"], ["1.01"]), line)
    with pytest.raises(FrameError, match=f"rgb.txt.*{cause}"):
        find_frames(tmp_path)


@pytest.fixture
def bop(tmp_path):
    names = ["000000", "000010", "000011"]
    entries = {
        "0": {"cam_K": [10, 0, 3.5, 0, 11, 2.5, 0, 0, 1], "depth_scale": 0.1},
        "10": {"cam_K": [20.0, 0.0, 3.0, 0.0, 21.0, 2.0, 0.0, 0.0, 1.0], "depth_scale": 0.25},
    }
    (fill(tmp_path, names, names, 8000) / "scene_camera.json").write_text(json.dumps(entries))
    return find_frames(tmp_path)


def test_a_bop_scene_states_each_frames_camera_and_scale(bop):
    first, second = bop[0].read(None), single_frame(bop[1].color, bop[1].depth).read(None)
    assert (first.camera, distance(first)) == (rs.Camera(10, 11, 3.5, 2.5), 0.8)
    assert (second.camera, distance(second)) == (rs.Camera(20, 21, 3, 2), 2)


def test_a_stated_scale_makes_no_distance_of_what_is_none(bop):
    depth = np.full(SHAPE, 8000, np.uint16)
    depth[0] = 65535
    save(bop[0].depth, depth)
    np.testing.assert_allclose(bop[0].read(None).depth, 0.8 * (depth == 8000), 1e-6)
    save(bop[0].depth, COLOR[..., 0])
    with pytest.raises(FrameError, match="8-bit"):
        bop[0].read(None)


def test_the_users_camera_and_scale_outrank_a_bop_scenes(bop):
    own = rs.Camera.nominal(SHAPE)
    assert (bop[0].read(own).camera, distance(bop[0].read(own))) == (own, 0.8)
    for files in bop:
        assert distance(files.read(own, depth_scale=0.0005)) == 4


def test_a_frame_that_a_bop_scene_leaves_out_is_not_guessed(bop):
    with pytest.raises(FrameError, match=r"000011.*--calibration"):
        bop[2].read(None)
    with pytest.raises(FrameError, match=r"000011.*--depth-scale"):
        bop[2].read(rs.Camera.nominal(SHAPE))


def test_a_photo_is_upright_unless_that_would_part_it_from_its_depth(tmp_path):
    photo = save(tmp_path / "photo.jpg", COLOR, **turned(6))
    stored = np.array(PIL.Image.open(photo))
    assert np.array_equal(single_frame(photo).read(None).color, np.rot90(stored, -1))
    for expected in (stored, np.rot90(stored, -1)):
        depth = save(tmp_path / "d.png", np.ones(expected.shape[:2], np.uint16))
        assert np.array_equal(single_frame(photo, depth).read(None).color, expected)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_calibration_turns_with_its_photo(tmp_path, orientation):
    camera = rs.Camera(10, 12, 3, 2, SHAPE, (0.1, 0, 0.02, -0.03))
    turn = {
        5: lambda rays: rays.swapaxes(0, 1)[..., [1, 0]],
        6: lambda rays: np.rot90(rays, -1)[..., [1, 0]] * (-1, 1),
        7: lambda rays: -np.rot90(rays, 2).swapaxes(0, 1)[..., [1, 0]],
        8: lambda rays: np.rot90(rays)[..., [1, 0]] * (1, -1),
    }[orientation]
    files = single_frame(save(tmp_path / "photo.jpg", COLOR, **turned(orientation)))
    upright = files.read(camera).camera
    np.testing.assert_allclose(upright.rays((8, 6))[..., :2], turn(camera.rays(SHAPE)), atol=1e-6)
    assert files.read(upright).camera == upright


@pytest.mark.parametrize("form", ["ones", "red", "palette"])
def test_truth_masks_as_tools_save_them(tmp_path, form):
    truth = COLOR[..., 0] > 128
    values = truth.astype(np.uint8)
    picture = PIL.Image.fromarray(
        values[..., None] * np.uint8([255, 0, 0]) if form == "red" else values
    )
    if form == "palette":
        picture.putpalette([0, 0, 0, 128, 0, 0])
    picture.save(tmp_path / "truth.png")
    files = replace(single_frame(save(tmp_path / "a.png", COLOR)), mask=tmp_path / "truth.png")
    assert np.array_equal(files.read(None).mask, truth)
    if form != "red":
        assert np.array_equal(replace(files, labels=files.mask).read(None).labels, values)
