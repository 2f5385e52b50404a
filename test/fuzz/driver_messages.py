"""Conversations between an app and a driver's host, in the format of driver_targets.cc.

Messages are written by the field numbers of interfaces/proto/driver_host.proto.
"""

import dataclasses

import ohnn

MESSAGE, SEALED_FILE, MEMORY = 1, 2, 3
ROOM = 4096
TYPE_CODES = {dtype: code for code, dtype in ohnn.DTYPES.items()}


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number, *parts):
    """One integer, or the bytes of the parts."""
    if parts and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    value = b"".join(parts)
    return varint(number << 3 | 2) + varint(len(value)) + value


def dims(number, shape):
    return field(number, *(varint(2 * extent if extent >= 0 else 1) for extent in shape))


def fed(tensors):
    return [dataclasses.replace(info, shape=tuple(map(abs, info.shape))) for info in tensors]


def run(inputs, outputs):
    """A mapping for the inputs, and one for the outputs."""
    maps = [field(3, field(1, key), field(3, ROOM), field(4, key - 1)) for key in (1, 2)]
    operands = [field(4, field(1, 1), dims(3, shape)) for shape in inputs]
    operands += [field(5, field(1, 2), field(4, capacity)) for capacity in outputs]
    return field(MEMORY, ROOM) * 2 + field(MESSAGE, field(10, field(2, b"\1"), *maps, *operands))


def request(call, *files):
    attached = b"".join(field(SEALED_FILE, file) for file in files)
    return attached + field(MESSAGE, field(1, b"faulty"), call)


def requests(model, session):
    options = field(2, 1), field(3, 1), field(4, field(1, b"threads"), field(2, b"1"))
    return b"".join(
        [
            request(field(6, *options), b"REPEAT 3"),
            request(field(9, 1)),
            run([[5]], [8]),
            request(field(2)),
            request(field(3, 64)),
            request(field(4), model),
            request(field(5, *options), model, b""),
            request(field(9, 2)),
            run([info.shape for info in fed(session.inputs)], [ROOM] * len(session.outputs)),
            request(field(7, 2)),
            request(field(8, 2)),
        ]
    )


def replies(session):
    def tensor(number, info):
        code = TYPE_CODES[info.dtype]
        entries = field(6, bytes(6), b"\xe0\x3f") + field(7, b"\2") if info.nbytes % 2 else b""
        return field(number, field(1, b"x"), field(2, code), dims(5, info.shape), entries)

    bounds = [b"".join(map(varint, info.shape)) for info in fed(session.inputs)]
    model = [field(2, field(1, bound), field(2, bound)) for bound in bounds]
    model += [tensor(3, info) for info in session.inputs]
    model += [tensor(4, info) for info in session.outputs]
    device = field(1, b"faulty"), field(2, b"faulty_test_v2_3"), field(4, 3), field(5, 4)
    results = [field(7, dims(1, info.shape)) for info in fed(session.outputs)]
    return b"".join(
        [
            field(MESSAGE, field(4, *device), field(3, field(1, 2), field(2, b"a log line"))),
            field(MESSAGE, field(1, 3), field(2, b"a refusal")),
            field(MEMORY, 64) + field(MESSAGE, field(5), field(5, b"a reason")),
            field(MESSAGE, field(6, field(1, 1), *model)),
            field(SEALED_FILE, bytes(256)) + field(MESSAGE, *results),
        ]
    )
