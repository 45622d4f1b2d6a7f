"""What the manual shows is promised, so all of it must exist."""

import re
from dataclasses import fields
from functools import reduce
from importlib import import_module
from pathlib import Path

import bpy
import pytest
from support import plugins

from water_import.blender import ImportOptions, import_water, query_water
from water_import.cli import main
from water_import.decode import read_water
from water_import.model import tags

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "docs/tutorials").glob("*.md"))
}
MANUAL = "\n".join(text for name, text in PAGES.items() if name not in ("architecture.md", "performance.md"))
#: Flags of Blender, Godot and git, which the manual's examples also call.
FOREIGN_FLAGS = {"--background", "--command", "--quiet", "--python", "--headless", "--path", "--import"}


def rows(page, heading):
    """The cells of the table rows under a heading."""
    section = PAGES[page].partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    found = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| `")]
    assert found, f"{page} has no table under {heading}"
    return found


def names(cell):
    return re.findall(r"`([\w.]+)`", cell)


def arguments_of(operator):
    listed = reduce(getattr, operator.split("."), bpy.ops).get_rna_type().properties
    return {item.identifier: item for item in listed if item.is_runtime}


def test_the_operators_for_scripts_have_the_arguments_and_choices_that_are_shown(operators):
    for first, second, _ in rows("python.md", "Using the operators"):
        offered = arguments_of(operator := names(first)[0])
        for name, choices in re.findall(r"`(\w+)`(?: \((.*?)\))?", second):
            assert name in offered, operator
            for choice in re.findall('"(.*?)"', choices):
                assert choice in offered[name].enum_items, (operator, name)
        if operator != "import_scene.game_water":
            assert offered.keys() - {"check_existing", "filter_glob"} == set(names(second)), operator


def test_every_example_calls_an_operator_for_scripts(operators):
    promised = {names(row[0])[0] for row in rows("python.md", "Using the operators")}
    calls = re.findall(r"bpy\.ops\.((?:water|import_scene|export_scene)\.\w+)\((.*)\)", MANUAL)
    assert calls
    for operator, given in calls:
        assert operator in promised
        assert set(re.findall(r"(\w+)=", given)) <= arguments_of(operator).keys(), operator


def test_the_modules_offer_exactly_the_names_that_are_shown():
    for module, shown in rows("python.md", "What stays the same"):
        assert set(import_module(names(module)[0]).__all__) == set(names(shown))


def test_every_flag_that_is_shown_exists(capfd):
    for command in ("inspect", "convert", "batch", "demo"):
        main([command, "--help"])
    offered = set(re.findall(r"--[a-z][a-z-]*", capfd.readouterr().out))
    assert set(re.findall(r"(?<![\w#-])--[a-z][a-z-]*", MANUAL)) - FOREIGN_FLAGS <= offered


def test_the_json_has_the_keys_that_are_shown(bay):
    report = import_water(bay, ImportOptions(sky=False)).as_json()
    report["places"] = read_water(plugins.two_coves(bay.with_name("Coves.esp"))).report.as_json()["places"]
    for keys, meaning in rows("command-line.md", "JSON"):
        for key in names(keys):
            assert key in report or meaning.strip().startswith("Only from"), key
            if meaning.strip().startswith("For each") and report[key]:
                assert set(names(meaning)) <= set(report[key][0]), key


def test_the_query_answers_with_the_fields_that_are_shown(bay):
    import_water(bay, ImportOptions(sky=False))
    shown = set(re.findall(r"`(\w+)`", PAGES["query.md"]))
    assert {field.name for field in fields(query_water((0, 0, 0)))} <= shown


@pytest.mark.parametrize("name", sorted(set(re.findall(r"`(water_(?!import|files)\w+)`", MANUAL))))
def test_a_custom_property_that_is_shown_is_still_used(name):
    sources = (path for path in (ROOT / "water_import").rglob("*") if path.suffix in (".py", ".gd"))
    assert name in vars(tags).values() or any(name in path.read_text(encoding="utf-8") for path in sources)
