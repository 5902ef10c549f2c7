"""MCAP files: chunked or not, with or without their summary."""

import io
import struct
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, override

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from .base import Channel, Message
from .blocks import Block, BlockStorage, checked_size, read_exactly

_PREFIX = struct.Struct("<BQ")  # a record's opcode and length
_MESSAGE = struct.Struct("<H4xQ8x")  # channel and log time
_FOOTER = struct.Struct("<B8xQ12x8s")  # opcode, start of the summary and magic


class McapStorage(BlockStorage):
    MAGIC = b"\x89MCAP0\r\n"
    # lz4 raises RuntimeError.
    ERRORS = (*BlockStorage.ERRORS, McapError, zstandard.ZstdError, RuntimeError)

    def __init__(self) -> None:
        super().__init__()
        self._schemas = {0: ""}

    @override
    def _index(self, path: Path) -> list[Block]:
        blocks = []
        with path.open("rb") as file:
            footer = file.seek(-_FOOTER.size, io.SEEK_END)
            opcode, summary, magic = _FOOTER.unpack(file.read())
            if (opcode, magic) != (Opcode.FOOTER, self.MAGIC) or not 0 < summary < footer:
                return []
            file.seek(summary)
            while file.tell() < footer:
                opcode, length = _prefix(file)
                body = _stream(read_exactly(file, length))
                self._declare(opcode, body)
                if opcode == Opcode.STATISTICS:
                    statistics = records.Statistics.read(body)
                    self.counts.update(statistics.channel_message_counts)
                    self._stated_total = statistics.message_count
                elif opcode == Opcode.CHUNK_INDEX:
                    chunk = records.ChunkIndex.read(body)
                    channels = tuple(chunk.message_index_offsets) or self.channels
                    time, start = chunk.message_start_time, chunk.chunk_start_offset
                    blocks.append(Block(time, start, summary, channels))
        is_counted = 0 < self._stated_total == self.counts.total()
        if not (blocks and is_counted and self.counts.keys() <= self.channels.keys()):
            return []
        # The blocks cover all the data, so that a chunk that the index leaves out is still read.
        blocks.sort(key=lambda block: block.start)
        blocks[0].start = len(self.MAGIC)
        for block, following in pairwise(blocks):
            block.end = following.start
        return blocks

    @override
    def _skip(self, file: BinaryIO) -> None:
        file.seek(_prefix(file)[1], io.SEEK_CUR)

    @override
    def _read(self, file: BinaryIO) -> Iterator[Message]:
        opcode, length = _prefix(file)
        if opcode == Opcode.MESSAGE:
            if length < _MESSAGE.size:
                raise ValueError("a message is shorter than its header")
            channel, time = _MESSAGE.unpack(read_exactly(file, _MESSAGE.size))
            yield Message(time, channel, read_exactly(file, length - _MESSAGE.size))
        elif opcode == Opcode.CHUNK:
            yield from self._chunk(file.read(checked_size(length)), length)
        elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL):
            self._declare(opcode, _stream(read_exactly(file, length)))
        else:
            self._has_ended |= opcode in (Opcode.DATA_END, Opcode.FOOTER)
            file.seek(length, io.SEEK_CUR)

    def _declare(self, opcode: int, body: ReadDataStream) -> None:
        if opcode == Opcode.SCHEMA:
            schema = records.Schema.read(body)
            self._schemas[schema.id] = schema.name
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(body)
            if (typename := self._schemas.get(channel.schema_id)) is not None:
                is_ros1 = channel.message_encoding == "ros1"
                self.channels[channel.id] = Channel(channel.topic, typename, is_ros1)

    def _chunk(self, body: bytes, length: int) -> Iterator[Message]:
        """Its messages, or those that are whole if `body` is cut off before `length`."""
        chunk = records.Chunk.read(_stream(body))
        size = checked_size(chunk.uncompressed_size)
        match chunk.compression:
            case "":
                data = chunk.data
            case "zstd":
                unpacker = zstandard.ZstdDecompressor()
                data = unpacker.stream_reader(chunk.data, read_across_frames=True).read(size)
            case "lz4":
                data = lz4.frame.LZ4FrameDecompressor().decompress(chunk.data, size)
            case other:
                raise ValueError(f"a chunk has the unknown compression {other[:20]!r}")
        if len(body) == length and chunk.uncompressed_crc not in (0, zlib.crc32(data)):
            raise ValueError("a chunk fails its checksum")
        yield from self._unpacked(data)
        if len(data) < size:
            raise EOFError


def _prefix(file: BinaryIO) -> tuple[int, int]:
    opcode, length = _PREFIX.unpack(read_exactly(file, _PREFIX.size))
    if not opcode or length >= 2**48:
        raise ValueError("a part of it is blank or overwritten")
    return opcode, length


def _stream(body: bytes) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(body))
