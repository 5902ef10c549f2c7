import os
import shutil
import sqlite3
import tempfile
import tracemalloc
from contextlib import closing
from itertools import chain

import numpy as np
import pytest
import yaml
import zstandard
from mcap.writer import CompressionType, IndexType, Writer
from rosbags import rosbag1

from rgbd_segmentation.errors import BagError
from rgbd_segmentation.io.recording import Recording, is_bag
from rgbd_segmentation.messages.wire import TYPES
from support import messages as m
from support.bags import write_bag, write_ros1_bag


def drafts(numbers=range(8), side=32):
    random = np.random.default_rng(numbers[0])
    return [
        (
            topic,
            time,
            m.image(random.integers(0, 256, (side, side), np.uint8), "mono8").stamped(time),
        )
        for number in numbers
        for topic, time in (("/a", m.START + number * 1000), ("/b", m.START + number * 1000 + 1))
    ]


def stored(records):
    return [(topic, time, draft.serialized()) for topic, time, draft in records]


def read(path):
    with Recording(path) as recording:
        records = [(r.topic, r.time, bytes(r.data)) for r in recording.records(recording.topics)]
        if not recording.damage:
            assert sum(topic.count for topic in recording.topics.values()) == len(records)
        return records, recording.damage


def write_mcap(path, records, ros1=False, **options):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        writer = Writer(file, **dict(chunk_size=2000, compression=CompressionType.NONE) | options)
        writer.start("ros2")
        schema = writer.register_schema("sensor_msgs/Image" if ros1 else m.wire.IMAGE, "", b"")
        encoding = "ros1" if ros1 else "cdr"
        channels = {
            topic: writer.register_channel(topic, encoding, schema) for topic in ("/a", "/b")
        }
        for topic, time, data in stored(records):
            data = bytes(TYPES.cdr_to_ros1(data, m.wire.IMAGE)) if ros1 else data
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return path


def write_sqlite(path, records):
    return next(write_bag(path.with_suffix(""), records, "SQLITE3").glob("*.db3"))


def pack(path, keep=False):
    packed = path.with_name(f"{path.name}.zstd")
    packed.write_bytes(zstandard.compress(path.read_bytes()))
    if not keep:
        path.unlink()
    return packed


def cut(path, share):
    os.truncate(path, int(path.stat().st_size * share))
    return path


def edit_metadata(folder, change):
    document = yaml.safe_load((folder / "metadata.yaml").read_text())
    change(document["rosbag2_bagfile_information"])
    (folder / "metadata.yaml").write_text(yaml.safe_dump(document))
    return folder


def mcap_with(**options):
    return lambda path, records: write_mcap(path.with_suffix(".mcap"), records, **options)


def ros1_with(compression=None):
    def write(path, records):
        writer = rosbag1.Writer(path.with_suffix(".bag"))
        writer.chunk_threshold = 2000
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
        return write_ros1_bag(path.with_suffix(".bag"), records, writer)

    return write


FILES = {
    "mcap": mcap_with(),
    "unchunked": mcap_with(use_chunking=False),
    "zstd chunks": mcap_with(compression=CompressionType.ZSTD),
    "lz4 chunks": mcap_with(compression=CompressionType.LZ4),
    "no index": mcap_with(index_types=IndexType.NONE, use_statistics=False),
    "no message index": mcap_with(index_types=IndexType.CHUNK),
    "bare summary": mcap_with(repeat_channels=False, repeat_schemas=False),
    "ROS 1 in mcap": mcap_with(ros1=True),
    "sqlite": write_sqlite,
    "ROS 1": ros1_with(),
    "ROS 1 bz2": ros1_with("BZ2"),
    "ROS 1 lz4": ros1_with("LZ4"),
}


@pytest.mark.parametrize("form", FILES)
def test_messages_come_in_order_of_time_however_they_were_written(tmp_path, form):
    records = drafts()
    shuffled = [records[index] for index in np.random.default_rng(0).permutation(len(records))]
    path = FILES[form](tmp_path / "in", shuffled)
    path = path.rename(tmp_path / f"50% of #1?{path.suffix.upper()}")
    assert read(path) == (stored(records), "")
    with Recording(path) as recording:
        assert [r.time for r in recording.records(["/b"])] == [r[1] for r in records[1::2]]
        assert recording.first("/b").width == 32
    assert read(pack(path)) == (stored(records), "")


@pytest.mark.parametrize("form", FILES)
def test_a_cut_off_file_gives_its_whole_messages_and_says_so(tmp_path, form):
    records = drafts(range(20), 100)
    path, counts = FILES[form](tmp_path / "in", records), []
    for share in (0.9, 0.7, 0.6):
        found, damage = read(cut(path, share))
        assert "cut off" in damage and found == stored(records)[: len(found)]
        counts.append(len(found))
    assert (np.array(counts) >= 40 * np.cumprod([0.9, 0.7, 0.6]) - 5).all()


def test_a_message_on_a_torn_sqlite_page_is_not_padded_with_zeros(tmp_path):
    records = drafts(side=100)
    path = write_sqlite(tmp_path / "in", records)
    os.truncate(path, path.read_bytes().index(stored(records)[9][2][-100:]))
    found, damage = read(path)
    assert found == stored(records)[:9] and damage


def test_the_whole_messages_of_a_cut_off_chunk_are_kept(tmp_path):
    path = write_mcap(tmp_path / "in.mcap", drafts(), chunk_size=10**6)
    os.truncate(path, path.read_bytes().index(stored(drafts())[9][2]) + 10)
    found, damage = read(path)
    assert found == stored(drafts())[:9] and damage


@pytest.mark.parametrize("form", FILES)
def test_an_overwritten_stretch_never_loses_messages_in_silence(tmp_path, form):
    records = drafts()
    path, random = FILES[form](tmp_path / "in", records), np.random.default_rng(0)
    whole = path.read_bytes()
    for start in random.integers(0, len(whole) - 64, 30):
        filler = random.bytes(64) if start % 2 else bytes(64)
        path.write_bytes(whole[:start] + filler + whole[start + 64 :])
        try:
            found, damage = read(path)
        except BagError as error:
            assert str(path) in str(error)
        else:
            assert damage or len(found) == len(records)


@pytest.mark.parametrize("form", ["mcap", "no index", "zstd chunks", "ROS 1 bz2"])
def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path, form):
    path = FILES[form](tmp_path / "in", drafts(side=64))
    data = bytearray(path.read_bytes())
    data[len(data) // 2 + 1000] ^= 0xFF
    path.write_bytes(data)
    found, damage = read(path)
    assert damage and len(found) == 15 and set(found) < set(stored(drafts(side=64)))


def test_a_killed_recording_gives_all_its_parts_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder, parts = tmp_path / "cup_missing", [drafts([number]) for number in range(12)]
    paths = [write_mcap(folder / f"run_{n}.mcap", part) for n, part in enumerate(parts)]
    for path in paths[:9]:
        pack(path)
    cut(pack(paths[9], keep=True), 0.5)  # killed while it was packed
    pack(paths[10], keep=True)
    cut(paths[10], 0.3)  # or unpacked
    shutil.copy(paths[11], folder / "run_11 (copy).mcap")
    (folder / "._run_11.mcap").write_bytes(b"a Mac's notes")
    assert is_bag(folder) and read(folder) == (stored(chain(*parts)), "")
    assert list(tmp_path.iterdir()) == [folder]
    (folder / "run_12.mcap").touch()
    found, damage = read(folder)
    assert len(found) == 24 and "run_12.mcap" in damage


def test_files_that_were_recorded_side_by_side_are_merged(tmp_path):
    write_mcap(tmp_path / "color.mcap", drafts()[::2])
    write_mcap(tmp_path / "depth.mcap", drafts()[1::2])
    assert read(tmp_path) == (stored(drafts()), "")


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
@pytest.mark.parametrize(
    "text", [None, "", "rosbag2_bagfile_information: [", "rosbag2_bagfile_information: 1"]
)
def test_metadata_is_not_needed(tmp_path, storage, compression, text):
    metadata = write_bag(tmp_path / "cup_missing", drafts(), storage, compression) / "metadata.yaml"
    metadata.unlink() if text is None else metadata.write_text(text)
    assert read(metadata.parent) == (stored(drafts()), "")


@pytest.mark.parametrize(
    "change",
    [
        lambda bag: bag["topics_with_message_count"][0]["topic_metadata"].update(
            offered_qos_profiles="- history: 3\n  depth: 0", type_description_hash="RIHS01_00"
        ),
        lambda bag: bag["topics_with_message_count"].pop(),
        lambda bag: bag["topics_with_message_count"][0].update(message_count=0),
        lambda bag: bag.update(version=99, duration={"nanoseconds": 0}, compression_mode="FILE"),
        lambda bag: bag.update(relative_file_paths=["old_name.mcap"]),
        lambda bag: bag.update(relative_file_paths=[]),
    ],
)
def test_wrong_metadata_hides_no_message(tmp_path, change):
    folder = edit_metadata(write_bag(tmp_path / "in", drafts()), change)
    assert read(folder) == read(folder / "metadata.yaml") == (stored(drafts()), "")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda bag: bag["topics_with_message_count"][0].update(message_count=9),
            "9 messages on /a",
        ),
        (lambda bag: bag["relative_file_paths"].append("in_1.mcap"), "missing in_1.mcap"),
    ],
)
def test_less_than_the_metadata_lists_is_reported(tmp_path, change, cause):
    found, damage = read(edit_metadata(write_bag(tmp_path / "in", drafts()), change))
    assert found == stored(drafts()) and cause in damage


@pytest.mark.parametrize(
    "script",
    [
        "INSERT INTO topics VALUES (9, '/go/_action/status', 'action_msgs/msg/X', 'cdr', '', '');"
        "INSERT INTO message_definitions VALUES (9, 'action_msgs/msg/X', '', '', '');",
        "DROP TABLE message_definitions; ALTER TABLE topics DROP type_description_hash;"
        "UPDATE schema SET schema_version = 3, ros_distro = 'humble';",
    ],
    ids=["an empty definition", "Humble"],
)
def test_sqlite_needs_no_definitions(tmp_path, script):
    path = write_sqlite(tmp_path / "in", drafts())
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    assert read(path.parent) == (stored(drafts()), "")


def test_messages_in_a_write_ahead_log_are_read_and_left_there(tmp_path):
    path, killed = write_sqlite(tmp_path / "in", drafts()), tmp_path / "killed"
    more = stored(drafts([8]))
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        insert = "INSERT INTO messages VALUES (NULL, (SELECT id FROM topics WHERE name = ?), ?, ?)"
        database.executemany(insert, more)
        database.commit()
        shutil.copytree(path.parent, killed, ignore=shutil.ignore_patterns("*-shm"))
    before = {file: file.read_bytes() for file in killed.iterdir()}
    assert read(killed) == (stored(drafts()) + more, "")
    assert {file: file.read_bytes() for file in killed.iterdir()} == before


@pytest.mark.parametrize("form", ["mcap", "unchunked", "sqlite", "ROS 1"])
def test_memory_does_not_grow_with_the_bag(tmp_path, form):
    path = FILES[form](tmp_path / "in", drafts(range(128), 256))
    tracemalloc.start()
    with Recording(path) as recording:
        size = sum(len(record.data) for record in recording.records(["/a", "/b"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size > 16e6 and peak < 4e6


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"hello", "not MCAP")])
def test_what_is_no_bag_is_refused(tmp_path, content, cause):
    with pytest.raises(BagError, match="holds no"):
        Recording(tmp_path)
    (tmp_path / "in.mcap").write_bytes(content)
    for path in (tmp_path, tmp_path / "in.mcap"):
        with pytest.raises(BagError, match=cause):
            Recording(path)
