import struct

import pytest
from builders import creation as build
from support.creation import LAKE, bodies, decode, new_world, warnings, write_master, write_mod

#: Fallout 4's DNAM by offset, as xEdit defines it.
OFFSETS = {
    0: "Depth Amount",
    12: "Color Shallow Range",
    32: "Alpha Deep Range",
    48: "Underwater Far Fog",
    52: "Normal Magnitude",
    72: "Surface Effect Falloff",
    92: "Displacement Starting Size",
    100: "Sun Specular Power",
    124: "Interior Specular Power",
    132: "Layer 2 Wind Direction",
    148: "Layer 3 Wind Speed",
    152: "Layer 1 Amplitude Scale",
    168: "Layer 2 UV Scale",
    184: "Layer 3 Noise Falloff",
    188: "Silt Amount",
}


def library(tmp_path, *waters, game="fallout4"):
    return decode(build.write(tmp_path / "Waters.esp", build.plugin(game, *waters)))


def test_the_published_lake(tmp_path):
    (look,) = library(tmp_path, build.water(0x800, "Lake", build.fallout4_visual())).report.looks
    published = {
        "Depth Amount": 1413,
        "Color Deep Range": 0.86985,
        "Alpha Deep Range": 0.891995,
        "Normal Magnitude": 0.4022,
        "Deep Normal Falloff": 0.997394,
        "Surface Effect Falloff": 0.996331,
        "Sun Specular Magnitude": 4.859,
        "Sun Sparkle Power": 10000,
        "Interior Specular Power": 211,
        "Layer 3 UV Scale": 399,
        "Layer 2 Noise Falloff": 4067,
    }
    assert {name: look.fields[name] for name in published} == pytest.approx(published)
    assert look.fields["Deep Color"] == (43, 51, 50)
    assert (look.fields["Silt Light Color"], look.fields["Silt Dark Color"]) == ((106, 82, 64), (53, 49, 36))
    assert set(look.drawn) <= set(look.fields)


def test_every_fallout4_field_lies_at_its_offset(tmp_path):
    visual = struct.pack("<50fB", *range(0, 200, 4), 0)
    (look,) = library(tmp_path, build.water(0x800, "Ruler", visual)).report.looks
    assert {look.fields[name]: name for name in OFFSETS.values()} == OFFSETS
    assert look.fields["Screen Space Reflections"] is False
    assert len(look.fields) == 51 + 2


@pytest.mark.parametrize(
    ("game", "visual", "defaults"),
    [
        ("fallout4", build.fallout4_visual()[:188], {"Silt Amount": 0, "Screen Space Reflections": True}),
        ("skyrim", build.skyrim_visual()[:228], {"Flowmap Scale": 1, "Sun Sparkle Power": 3521}),
    ],
    ids=["fallout4", "skyrim"],
)
def test_short_forms(tmp_path, game, visual, defaults):
    contents = library(tmp_path, build.water(0x800, "Short", visual), game=game)
    assert {name: contents.report.looks[0].fields[name] for name in defaults} == defaults
    assert not warnings(contents)


@pytest.mark.parametrize(("game", "spell"), [("fallout4", "consume_spell"), ("skyrim", "contact_spell")])
def test_what_nodes_cannot_show_is_kept(tmp_path, game, spell):
    links = [build.packed(tag, "I", 0x900 + at) for at, tag in enumerate(("SNAM", "XNAM", "INAM", "TNAM"))]
    more = [build.sub("FNAM", b"\1"), build.sub("ANAM", b"\x4b"), *links]
    water = build.water(0x800, "Acid", bytes(232), *more, name="Säure", textures=["a.dds", "b.dds"])
    (look,) = library(tmp_path, water, game=game).report.looks
    facts = {
        "display_name": "Säure",
        "form_id": "000800:Waters.esp",
        "plugin": "Waters.esp",
        "dangerous": True,
        "open_sound": "000900:Waters.esp",
        spell: "000901:Waters.esp",
        "image_space": "000902:Waters.esp",
        "material_type": "000903:Waters.esp",
        "layer2_texture": "b.dds",
    }
    assert facts.items() <= look.facts.items()
    assert look.fields["Opacity"] == 75


def test_values_that_are_no_numbers_or_absent_are_named(tmp_path):
    broken = build.water(
        0x800, "Broken", build.fallout4_visual(depth=float("nan")), velocity=(1, float("inf"), 0)
    )
    contents = library(tmp_path, broken, build.water(0x801, "Stub", bytes(10)))
    assert not {"Depth Amount", "Linear Velocity"} & set(contents.report.looks[0].fields)
    first, second = warnings(contents)
    assert "Broken" in first
    assert "Depth Amount, Linear Velocity" in first
    assert "Stub: its DNAM holds only 10 bytes" in second


def test_only_the_chosen_plugins_unused_waters_arrive(tmp_path):
    write_master(tmp_path, new_world().add(0x900, (0, 0)))
    contents = decode(write_mod(tmp_path / "Mod.esp", build.water(LAKE, "Clearer", build.fallout4_visual())))
    assert [(look.name, look.facts["plugin"]) for look in contents.report.looks] == [("Clearer", "Mod.esp")]
    assert not contents.report.bodies


def test_a_deleted_water_in_use_keeps_its_last_values(tmp_path):
    master = write_master(tmp_path, new_world().add(0x900, (0, 0), water_type=LAKE))
    contents = decode(
        [master, write_mod(tmp_path / "Mod.esp", build.record("WATR", LAKE, flags=build.DELETED))]
    )
    assert contents.report.bodies[0].look.name == "Lake"
    assert "deletes the water type 000801:Fallout4.esm" in warnings(contents)[0]


def test_a_missing_masters_water_has_a_labelled_stand_in(tmp_path):
    world = new_world().add(0x900, (0, 0)).add(0x901, (1, 0), water_type=LAKE)
    sea, lake = bodies(write_mod(tmp_path / "Mod.esp", world))
    assert (sea.look.name, lake.look.name) == ("ExtOceanWater (stand-in)", "Stand-in for 000801:Fallout4.esm")
    assert lake.look.facts["stand_in"] is True
    assert lake.look.fields["Depth Amount"] == 1413
