"""ROS 1 bags, with or without their index."""

import bz2
import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, override

import lz4.frame
from rosbags.rosbag1.reader import Header, ReaderError, RecordType, normalize, read_uint32

from .base import Channel, Message
from .blocks import Block, BlockStorage, checked_size, read_exactly

_MOST_HEADER_BYTES = 2**24


class Ros1Storage(BlockStorage):
    MAGIC = b"#ROSBAG V2.0\n"
    ERRORS = (*BlockStorage.ERRORS, ReaderError, RuntimeError)  # lz4 raises RuntimeError

    @override
    def _index(self, path: Path) -> list[Block]:
        blocks = []
        with path.open("rb") as file:
            file.seek(len(self.MAGIC))
            bag = _header(file, RecordType.BAGHEADER)
            if bag.get("encryptor"):
                self.note("it is encrypted")
            if not (index := bag.get_uint64("index_pos")):
                return []
            self._has_ended = not bag.get_uint32("chunk_count")
            file.seek(index)
            for _ in range(bag.get_uint32("conn_count")):
                self._declare(_header(file, RecordType.CONNECTION), file)
            for _ in range(bag.get_uint32("chunk_count")):
                chunk = _header(file, RecordType.CHUNK_INFO)
                entries = range(read_uint32(file) // 8)
                counts = {read_uint32(file): read_uint32(file) for _ in entries}
                self.counts.update(counts)
                time, start = chunk.get_time("start_time"), chunk.get_uint64("chunk_pos")
                blocks.append(Block(time, start, start + 1, tuple(counts)))
        return blocks

    @override
    def _skip(self, file: BinaryIO) -> None:
        _header(file)
        file.seek(read_uint32(file), io.SEEK_CUR)

    @override
    def _read(self, file: BinaryIO) -> Iterator[Message]:
        header = _header(file)
        match header.get_uint8("op"):
            case RecordType.MSGDATA:
                data = read_exactly(file, read_uint32(file))
                yield Message(header.get_time("time"), header.get_uint32("conn"), data)
            case RecordType.CONNECTION:
                self._declare(header, file)
            case RecordType.CHUNK:
                yield from self._chunk(header, file.read(checked_size(read_uint32(file))))
            case kind:
                self._has_ended |= kind == RecordType.CHUNK_INFO
                file.seek(read_uint32(file), io.SEEK_CUR)

    def _declare(self, header: Header, file: BinaryIO) -> None:
        topic = normalize(header.get_string("topic") or "/")
        typename = _header(file).get_string("type")
        self.channels[header.get_uint32("conn")] = Channel(topic, typename, is_ros1=True)

    def _chunk(self, header: Header, data: bytes) -> Iterator[Message]:
        size = checked_size(header.get_uint32("size"))
        match header.get_string("compression"):
            case "bz2":
                data = bz2.BZ2Decompressor().decompress(data, size)
            case "lz4":
                data = lz4.frame.LZ4FrameDecompressor().decompress(data, size)
        yield from self._unpacked(data)
        if len(data) < size:
            raise EOFError


def _header(file: BinaryIO, kind: RecordType | None = None) -> Header:
    if read_uint32(file) > _MOST_HEADER_BYTES:
        raise ValueError("a part of it is overwritten")
    file.seek(-4, io.SEEK_CUR)
    return Header.read(file, kind)
