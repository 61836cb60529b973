"""Training curves in the file format that TensorBoard reads.

An event is a protocol buffer with three fields, in a frame with checksums. That is too little to
install TensorBoard's own writer for, and the tests read it back with TensorBoard.
"""

import struct
from collections.abc import Mapping

FILE_NAME = "events.out.tfevents.ltlkit"

_CASTAGNOLI = 0x82F63B78


def header(time: float) -> bytes:
    return _event(time, _nested(3, b"brain.Event:2"))


def scalars(time: float, step: int, values: Mapping[str, float]) -> bytes:
    summary = b"".join(
        _nested(1, _nested(1, tag.encode()) + b"\x15" + struct.pack("<f", value))
        for tag, value in values.items()
    )
    return _event(time, b"\x10" + _varint(step) + _nested(5, summary))


def _nested(field: int, content: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(content)) + content


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _event(time: float, fields: bytes) -> bytes:
    event = b"\x09" + struct.pack("<d", time) + fields
    length = struct.pack("<Q", len(event))
    return length + _checksum(length) + event + _checksum(event)


def _checksum(data: bytes) -> bytes:
    """CRC-32C, masked as TFRecord files have it."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ _CASTAGNOLI * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)
