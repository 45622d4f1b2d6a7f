"""Stop at once on Ctrl-C or a request to terminate, and leave no temporary files."""

import os
import shutil
import signal
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from types import FrameType
from typing import NoReturn

from ..storage.paths import scratch_folder
from ..storage.streams import muted

INTERRUPTED = 130
_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGBREAK")]


@contextmanager
def on_stop(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    before = [signal.signal(number, handler) for number in _SIGNALS]
    try:
        yield
    finally:
        for number, earlier in zip(_SIGNALS, before, strict=True):
            signal.signal(number, earlier or signal.SIG_DFL)


@contextmanager
def exit_on_stop(scratch: Sequence[Path]) -> Iterator[None]:
    """End the process at once when it is told to stop.

    Blender delays and swallows a KeyboardInterrupt, so while it works a thread ends the process.
    """
    listener, waker = socket.socketpair()
    waker.setblocking(False)
    messages = os.dup(2)

    def watch() -> None:
        while received := listener.recv(1):
            if received[0] in _SIGNALS:
                os.write(messages, b"\nInterrupted\n")
                _end_now(scratch)

    watcher = Thread(target=watch)
    watcher.start()
    before = signal.set_wakeup_fd(waker.fileno())
    with on_stop(lambda *_: None), listener:
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
            waker.close()
            watcher.join()
            os.close(messages)


def _end_now(scratch: Sequence[Path]) -> NoReturn:
    if (bpy := sys.modules.get("bpy")) and Path(bpy.app.tempdir).name.startswith("blender_"):
        scratch = [*scratch, Path(bpy.app.tempdir)]
    for folder in scratch:
        shutil.rmtree(folder, ignore_errors=True)
    # On Windows, bpy still reports on its memory as it is unloaded.
    with muted():
        os._exit(INTERRUPTED)


@contextmanager
def child_environment() -> Iterator[dict[str, str]]:
    """Variables for processes that may be killed: their temporary files go into a folder that we remove."""
    with scratch_folder() as folder:
        yield os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder))
