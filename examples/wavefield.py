#!/usr/bin/env python3
"""Runs acoustic8.weir over two layers, and draws a vertical slice of the wave at three times.

examples/wavefield.py OUTPUT.png    needs NumPy and build/weir
"""

import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy

HERE = Path(__file__).resolve().parent
SIZE, SPACING, TIME_STEP, FREQUENCY = 148, 10.0, 1.25, 0.02  # points, m, ms, kHz
INTERFACE, LAYER, FRAMES, STEPS_PER_FRAME = 80, 24, 3, 96


def wavefields(folder: Path) -> list[Any]:
    """Each run goes on from the last, which leaves its newest level first in the ring."""
    x, y, z = numpy.ogrid[:SIZE, :SIZE, :SIZE]
    loss = sum(numpy.maximum(1 - numpy.minimum(i, SIZE - 1 - i) / LAYER, 0) ** 2 for i in (x, y, z))
    source = [[SIZE * SPACING / 2, SIZE * SPACING / 2, 543.0]]
    phase = numpy.pi * (FREQUENCY * TIME_STEP * numpy.arange(FRAMES * STEPS_PER_FRAME) - 1.2)
    ricker = (1 - 2 * phase**2) * numpy.exp(-(phase**2))
    arrays: dict[str, Any] = {
        "vp": numpy.where(z < INTERFACE + 0 * (x + y), 1.8, 3.0),
        "damp": 0.03 * loss,
        "u": numpy.zeros((3, SIZE, SIZE, SIZE)),
        "src_at": source,
        "rec_at": source,
    }
    slices = []
    for wavelet in numpy.split(ricker, FRAMES):
        arrays["src"] = wavelet[:, None]
        for name, values in arrays.items():
            numpy.save(folder / f"{name}.npy", numpy.asarray(values, numpy.float32))
        command = [str(HERE.parent / "build" / "weir"), "run", str(HERE / "acoustic8.weir"), "-O3"]
        command += [f"h={SPACING}", f"dt={TIME_STEP}", "--repeat", "1", "--save", "u=next.npy"]
        subprocess.run(command + [f"{name}={name}.npy" for name in arrays], cwd=folder, check=True)
        arrays["u"] = numpy.load(folder / "next.npy")
        slices.append(arrays["u"][0, 4:-4, SIZE // 2, 4:-4].T)
    return slices


def panel(wave: Any) -> Any:
    """Positions in the palette, at twice the size, with the interface dotted in."""
    for axis in (0, 1):
        doubled = numpy.repeat(wave, 2, axis)
        wave = (doubled + numpy.roll(doubled, 1, axis)) / 2
    shades = numpy.round(32 + 32 * numpy.clip(1.5 * wave / abs(wave).max(), -1, 1))
    shades[2 * (INTERFACE - 4), ::3] = 65
    return numpy.pad(shades, 1, constant_values=65).astype(numpy.uint8)


def png(pixels: Any) -> bytes:
    """The palette runs from blue through white to red, and ends with grey."""
    colours = zip((33, 78, 170), (255, 255, 255), (190, 30, 40))
    ramp = numpy.stack([numpy.interp(range(65), (0, 32, 64), c) for c in colours], 1)
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 3, 0, 0, 0),
        b"PLTE": ramp.astype(numpy.uint8).tobytes() + bytes([110] * 3),
        b"IDAT": zlib.compress(numpy.pad(pixels, ((0, 0), (1, 0))).tobytes(), 9),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks.items()
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        panels = [panel(wave) for wave in wavefields(Path(scratch))]
    Path(sys.argv[1]).write_bytes(png(numpy.hstack(panels)))
