"""Outputs that have no manifest, but whose own content shows that this package wrote them."""

import re
import zipfile
from pathlib import Path
from struct import error as struct_error

import yaml
from mcap.exceptions import McapError
from mcap.reader import SeekingReader

from ..messages.wire import CAMERA_INFO, TF_MESSAGE

BAG_NOTE = "rgbd_segmentation"  # the key of the settings in a bag's `custom_data`
COPIED_TYPES = (CAMERA_INFO, TF_MESSAGE)  # all that it takes over from its input
_DEPTH_ARRAYS = "kind format_version row_weights cell_weights centre spread limits"
_UNREADABLE = (McapError, zipfile.BadZipFile, yaml.YAMLError, struct_error, OSError)
_UNEXPECTED = (ValueError, KeyError, TypeError, OverflowError)


def signed_files(path: Path, kind: str, is_folder: bool) -> list[Path]:
    """The files of the output at `path`, if it is a bag or a format 1 depth model of ours."""
    try:
        if kind == "bag" and is_folder:
            (storage,), listing = path.glob("*.mcap"), path / "metadata.yaml"
            if (text := _bag_metadata(storage)) and listing.is_file():
                same = _unfolded(listing.read_text("utf-8")) == _unfolded(
                    f"rosbag2_bagfile_information:{text}"
                )
                return [storage, listing] if same else [storage]
        elif (kind == "bag" and _bag_metadata(path)) or (kind == "model" and _is_model(path)):
            return [path]
    except _UNREADABLE + _UNEXPECTED:
        pass
    return []


def _bag_metadata(file: Path) -> str:
    """Empty unless it has our note. Tools that edit a bag may copy that, so the rest must fit."""
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        reader = SeekingReader(stream, record_size_limit=1 << 26)
        summary = reader.get_summary()
        if not (summary and summary.statistics and not summary.attachment_indexes):
            return ""
        (record,) = reader.iter_metadata()
        text = record.metadata["serialized_metadata"]
        stated = yaml.safe_load(text)
        ours = (
            BAG_NOTE in stated["custom_data"]
            and reader.get_header().library.startswith("rosbags")
            and stated["message_count"] == summary.statistics.message_count
            and all(
                channel.topic.startswith(f"/{BAG_NOTE}/")
                or summary.schemas[channel.schema_id].name in COPIED_TYPES
                for channel in summary.channels.values()
            )
        )
        return text if ours else ""


def _unfolded(text: str) -> str:
    return re.sub(r"[\s\\]", "", text)


def _is_model(file: Path) -> bool:
    if not file.is_file():
        return False
    with zipfile.ZipFile(file) as archive:
        members = [(member.filename, member.compress_type) for member in archive.infolist()]
    return members == [(f"{name}.npy", zipfile.ZIP_DEFLATED) for name in _DEPTH_ARRAYS.split()]
