"""The one error family. Its message is fit to show to an artist as it stands."""

from os import PathLike


class WaterError(Exception):
    """A failure with its file, its place in that file and its cause."""

    def __init__(self, cause: str, file: str | PathLike[str] = "", place: str = "") -> None:
        super().__init__(cause, str(file), place)
        self.cause = cause
        self.file = str(file)
        self.place = place

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.place, self.cause) if part)


class DamagedDataError(WaterError):
    """Bytes that contradict their format or pass a limit. Caught per record, it becomes a skip."""


class UsageError(WaterError):
    """Options that make no sense, whatever the files hold."""
