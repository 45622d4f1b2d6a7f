"""The `water-import` command."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from ..model import UsageError, WaterError
from .arguments import parse
from .stopping import INTERRUPTED, on_stop
from .terminal import FAILED, WRONG_USAGE, Terminal

__all__ = ["console", "main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    with Terminal() as terminal, on_stop(signal.default_int_handler):
        try:
            return import_module(f".{arguments.command}", __package__).run(arguments, terminal)
        except WaterError as error:
            terminal.message(f"Error: {error}")
            return WRONG_USAGE if isinstance(error, UsageError) else FAILED
        except BrokenPipeError:
            return FAILED
        except OSError as error:
            terminal.message(f"Error: {WaterError(error.strerror or str(error), error.filename or '')}")
            return FAILED
        except KeyboardInterrupt:
            terminal.message("Interrupted")
            return INTERRUPTED


def console() -> None:
    status = main()
    # On Windows, the bpy module reports on its memory as it is unloaded, which would spoil the results.
    sys.stdout.flush()
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    sys.exit(status)
