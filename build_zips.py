"""Build the extension's zips, one for each platform and Python, each with its wheel of `lz4`."""

import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
CONTENTS = ("__init__.py", "water_import", "icons", "LICENSE", "README.md", "CHANGELOG.md", "pyproject.toml")
#: Blender's names of platforms, and the wheels that run on each.
PLATFORMS = {
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_11_0_arm64",),
    "macos-x64": ("macosx_11_0_x86_64",),
    "linux-x64": ("manylinux2014_x86_64", "manylinux_2_28_x86_64"),
}
#: For each Python, the first Blender that has it, and the first that has another.
PYTHONS = {"3.11": ("4.2.0", "5.1.0"), "3.13": ("5.1.0", "")}


def fetch_wheel(platform: str, python: str, folder: Path) -> Path:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    command += [f"--python-version={python}", f"--dest={folder}"]
    if subprocess.call([*command, *(f"--platform={tag}" for tag in PLATFORMS[platform]), "lz4"]):
        sys.exit(f"The wheel of lz4 for {platform} and Python {python} could not be downloaded")
    return next(folder.glob("lz4-*.whl"))


def manifest_for(platform: str, python: str, wheel: Path) -> str:
    """The repository's manifest, narrowed to the Blenders on which this wheel runs."""
    first, first_without = PYTHONS[python]
    added: dict[str, object] = {"blender_version_min": first, "blender_version_max": first_without}
    added |= {"platforms": [platform], "wheels": [f"./wheels/{wheel.name}"]}
    lines = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8").splitlines()
    at = next(number for number, line in enumerate(lines) if line.startswith("blender_version_min"))
    lines[at : at + 1] = [f"{key} = {json.dumps(value)}" for key, value in added.items() if value]
    return "\n".join(lines) + "\n"


def build_zip(platform: str, python: str, folder: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        wheel = fetch_wheel(platform, python, Path(scratch))
        manifest = manifest_for(platform, python, wheel)
        version, blender = tomllib.loads(manifest)["version"], PYTHONS[python][0].removesuffix(".0")
        target = folder / f"water_import-{version}-blender-{blender}-{platform}.zip"
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("blender_manifest.toml", manifest)
            archive.write(wheel, f"wheels/{wheel.name}")
            for name in CONTENTS:
                for path in sorted([ROOT / name, *(ROOT / name).rglob("*")]):
                    if path.is_file() and "__pycache__" not in path.parts:
                        archive.write(path, path.relative_to(ROOT))
    return target


def main() -> None:
    for platform in PLATFORMS:
        for python in PYTHONS:
            sys.stdout.write(f"{build_zip(platform, python, ROOT / 'dist')}\n")
