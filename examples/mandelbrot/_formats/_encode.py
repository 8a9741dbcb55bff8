"""Encodes frames as an H.264 film, with the ffmpeg that imageio-ffmpeg provides."""

import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from bigfix._support._writing import replacing

from .._support._extras import optional

CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}


def ffmpeg() -> str:
    return str(optional("imageio_ffmpeg", "video", "Making a film").get_ffmpeg_exe())


def _send(frames: Iterable[NDArray[np.uint8]], pipe: IO[bytes]) -> None:
    """Writes the frames to ffmpeg. A broken pipe is ignored, since only ffmpeg's log says what went wrong."""
    try:
        for frame in frames:
            try:
                pipe.write(frame.data)
            except OSError:
                return
    finally:
        with suppress(OSError):
            pipe.close()


def encode(
    path: Path, frames: Iterable[NDArray[np.uint8]], width: int, height: int, fps: float, quality: int
) -> None:
    """Writes the film atomically.

    It runs ffmpeg itself, since imageio's writer misses a failure at the end.
    """
    with replacing(path) as file, tempfile.TemporaryFile() as log:
        command = [
            *(ffmpeg(), "-y", "-loglevel", "error", "-f", "rawvideo", "-pix_fmt", "rgb24"),
            *("-video_size", f"{width}x{height}", "-framerate", str(fps), "-i", "-"),
            *("-vf", "scale=out_color_matrix=bt709,setparams=color_primaries=bt709:color_trc=bt709"),
            *("-c:v", "libx264", "-preset", "veryfast", "-crf", str(quality), "-pix_fmt", "yuv420p"),
            *("-movflags", "+faststart", "-f", CONTAINERS[path.suffix.lower()], f"file:{file.name}"),
        ]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        assert process.stdin
        try:
            _send(frames, process.stdin)
            status = process.wait()
        finally:
            process.kill()
            process.wait()
        log.seek(0)
        if (complaint := log.read().decode(errors="replace").strip()) or status:
            raise OSError(f"ffmpeg failed: {complaint[-400:] or f'status {status}'}")
