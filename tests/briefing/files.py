"""Small files that a browser really shows."""

import struct
import zlib


def png(width=240, height=90, shade=0):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    row = b"\0" + b"".join(bytes([shade, 255 * x // width, 200]) for x in range(width))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    parts = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(row * height)), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def pdf(text="Evidence", size=0):
    start = f"%PDF-1.4\n% {text}\n".encode().ljust(size - 7)
    return start + b"\n%%EOF\n"
