"""What the grids give, what is left out, and what damage to scenery costs."""

import numpy as np
import pytest
from builders import riders_bodies as bodies
from builders import riders_scenery as rs
from builders.anvil_shapes import boulder, box
from builders.riders import PATCH, RIVER_NAME, mesh_range

from water_import.decode import open_source, read_water
from water_import.decode.riders_republic import listing, scenery
from water_import.model import Selection

REGION, HERE = (0, 0, 100, 100), (50, 50, 60)


@pytest.fixture
def install():
    built = rs.SceneryBuilder()
    built.lake([(32, 32, 50, 32)])
    return built


@pytest.fixture
def props(load):
    """The report and the scenery of the region, by name."""

    def read(**options):
        report, helpers = load(**{"scenery": True, "region": REGION, **options})
        assert len({helper.id for helper in helpers}) == len(helpers)
        return report, {helper.name: helper for helper in helpers if helper.role == "scenery"}

    return read


def test_both_near_grids_are_read_at_every_level_but_the_last_and_each_object_once(install, props):
    crate = install.crate()
    for level in range(8):
        install.place(f"Level{level}", crate, HERE, grid=(rs.SMALL, rs.SHORT)[level % 2], level=level)
    install.list_in(install.place("Twice", crate, HERE), HERE, rs.SMALL, 2)
    install.place("Far view", crate, HERE, grid=rs.LONG)
    install.place("Beside", crate, (103, 50, 0))
    install.place("Reaching in", crate, (103, 50, 0), scale=4, reach=2)
    report, found = props()
    assert found.keys() == {*(f"Level{level}" for level in range(7)), "Twice", "Reaching in"}
    assert found["Reaching in"].bounds == pytest.approx(np.array([(99, 46, 0), (107, 54, 8)]), abs=0.01)
    assert (len({prop.model for prop in found.values()}), report.skipped) == (1, [])


def test_a_patchs_grid_replaces_the_bases(install, props):
    crate = install.crate()
    install.place("Old", crate, HERE)
    install.write_grids()
    install.place("New", crate, HERE)
    install.write_grids(PATCH)
    assert list(props()[1]) == ["New"]


def test_members_stand_by_their_own_matrices_and_flags_even_in_a_cycle(install, props):
    crate = install.crate()
    member, hidden = (
        install.place(name, crate, (10, 20, 0), grid=None, flag=flag)
        for name, flag in (("Member", None), ("Hidden", 4))
    )
    inner = install.group("Inner", [], (500, 0, 0), [member, hidden, 77], flag=4)
    visuals = [bodies.component(0x12345678, bodies.JUNK * 40), *[bodies.visual(crate)] * 300]
    install.list_in(install.group("Jetty", visuals, HERE, [inner, member], id=77, ending=(b"a", b"b")), HERE)
    report, found = props()
    assert (len(found), found["Member"].matrix[:3, 3].tolist()) == (301, [10, 20, 0])
    assert report.counts["components of the unknown class 12345678 left out"] == 1


@pytest.mark.parametrize(
    ("name", "how", "count"),
    [
        ("Ghost", {"flag": 3}, "objects that are hidden left out"),
        ("Ramp", {"actions": (1, 0)}, "objects of events and seasons left out"),
        ("Fake_TREE", {}, "distant stand-ins left out"),
        ("Merged", {"instance": {"is_fake": True}}, "distant stand-ins left out"),
    ],
)
def test_what_the_game_does_not_show_is_counted(install, props, name, how, count):
    install.place(name, install.crate(), HERE, **how)
    install.place("Lamp post", install.crate(), HERE, more=[rs.LIGHT], actions=(1, 1))
    report, found = props()
    assert (list(found), report.counts[count], report.counts["lights left out"]) == (["Lamp post"], 1, 1)
    assert report.skipped + report.warnings == []


@pytest.mark.parametrize(
    "how",
    [
        {"flags": [69]},
        {"flags": [70]},
        {"flags": [76]},
        {"flags": [83]},
        {"blend": 6},
        {"shader": "MAD_FakeForest"},
    ],
)
def test_a_material_drops_only_its_own_range_and_is_judged_after_replacement(install, props, how):
    wood, unseen = install.surface(), install.surface("Unseen", **how)
    mesh = install.mesh((wood, box()), (unseen, boulder()))
    install.place("Plain", mesh, HERE)
    install.place("Swapped", mesh, HERE, {"replacements": [(wood, unseen), (unseen, wood)]})
    sizes = {name: len(prop.mesh.triangles) for name, prop in props()[1].items()}
    assert sizes == {"Plain": len(box().triangles), "Swapped": len(boulder().triangles)}


def test_a_listed_river_is_water_only(install, props):
    install.list_in(install.river([mesh_range(install.river_material())], at=HERE), HERE)
    report, found = props()
    assert (len(report.bodies), found) == (2, {})


def test_instances_are_tested_one_by_one_without_the_scale_and_a_second_area_adds_to_them(install, props):
    instances = [bodies.placement((-200 + number / 20, 0, 0)) for number in range(6000)]
    forest = install.place(
        "TREE_Instances", install.crate(), (250, 50, 0), {"instances": instances}, scale=1.15, reach=1
    )
    install.list_in(forest, HERE)

    def reach(prop):
        x = (prop.matrix @ prop.instances)[:, 0, 3]
        return [x.min(), x.max()]

    report, first = props()
    assert reach(first["TREE_Instances"]) == pytest.approx([50, 101], abs=0.06)
    _, second = props(region=(100, 0, 200, 100), imported=report.areas)
    assert reach(second["TREE_Instances"]) == pytest.approx([50, 201], abs=0.06)
    assert second["TREE_Instances"].id == first["TREE_Instances"].id


def test_too_many_triangles_fall_back_to_a_coarser_level_which_has_its_own_replacements(
    install, props, monkeypatch
):
    wood, red, green = (install.surface(name) for name in ("Wood", "Red", "Green"))
    meshes = [install.mesh((wood, solid)) for solid in (boulder(), boulder(rings=4), box())]
    selector = install.add("LODSelector", "Rock", bodies.selector(meshes, streamed=1))
    slots = [bodies.NULL, *(bodies.mesh_instance(replacements=[(wood, new)]) for new in (red, green))]
    install.list_in(install.entity("Rock", [bodies.visual(selector, slots + [bodies.NULL] * 2)], HERE), HERE)
    assert props()[1]["Rock"].model.looks[0].name == "Red"
    monkeypatch.setattr(scenery, "MAX_MODEL_TRIANGLES", 50)
    report, found = props()
    assert (found["Rock"].model.looks[0].name, "level of detail 2" in report.warnings[0].cause) == (
        "Green",
        True,
    )


def look_of(install, props, material, **options):
    install.place("Crate", install.crate(material), HERE)
    report, found = props(**options)
    return report, found["Crate"].model.looks[0]


def test_a_material_takes_what_it_does_not_override_from_its_template(install, props):
    texture = bodies.texture_property(0, install.texture("Default", np.zeros((4, 4, 4))), method=1)[16:]
    defaults = [
        (1, rs.SCALAR, 4, bodies.f32(0.5)),
        (2, rs.SCALAR, 5, bodies.f32(9)),
        (3, rs.VECTOR, 3, bodies.f32(0.25, 0.5, 1, 1)),
        (4, rs.TEXTURE, 76, texture),
        (5, rs.TRANSFORM, 9, bodies.uv_property(0, (3, 3))[16:]),
    ]
    material = install.surface(
        "Rock", "MAD_Tex1_Rocks", [bodies.float_property(2, 2)], body=rs.template(defaults)
    )
    install.place("Crate", install.crate(material), HERE)
    model = props()[1]["Crate"].model
    (look,) = model.looks
    assert (look.numbers["HSV Factors"], look.numbers["Zone 2"]) == ((2, 1, 0.5), (0.25, 0.5, 1))
    assert look.textures["color"].name == "Default"
    assert model.mesh.attributes["uv"][:, 0].max() == pytest.approx(3, abs=0.01)


def test_an_unknown_template_is_named_and_gets_the_map_that_is_labelled_as_colour(install, props):
    maps = {label: install.texture(label, np.zeros((4, 4, 4))) for label in ("Noise", "Base Albedo")}
    properties = [bodies.texture_property(*pair) for pair in maps.items()]
    report, look = look_of(
        install, props, install.surface("Odd", "MAD_New", properties, body=rs.template(labels=maps))
    )
    assert look.textures["color"].name == "Base Albedo"
    assert [count for what, count in report.counts.items() if "MAD_New" in what] == [1]


@pytest.mark.parametrize(("flags", "threshold"), [((), 0), ((rs.ALPHA_TEST,), 100)])
def test_leaves_are_cut_out_by_slot_18_only_if_the_test_is_on(install, props, flags, threshold):
    slots = {0: install.flat((0, 90, 0)), 18: install.flat((255, 0, 0))}
    _, look = look_of(
        install, props, install.surface("Leaves", "MAD_Tex1_Leaves", (), slots, threshold=100, flags=flags)
    )
    assert (look.textures.keys(), look.material.threshold) == ({"color", "opacity"}, threshold)


def test_a_smaller_texture_size_needs_no_level_that_is_stored_apart(install, props):
    texture = install.add("TextureMap", "Wall", bodies.texture_map(32, 32, 2, bytes(128) + b"\7" * 32, [404]))
    report, look = look_of(install, props, install.surface(slots={0: texture}), texture_size=8)
    assert (look.textures["color"].content[148:], report.skipped) == (b"\7" * 32, [])


@pytest.mark.parametrize("kind", ["Entity", "Mesh", "Material", "GridCellDataBlock", "GridPartition"])
def test_a_damaged_record_costs_only_itself(install, props, kind):
    install.place("Sound", install.crate(), HERE, grid=rs.SMALL)
    install.place("Other", install.crate(), HERE)
    install.write_grids()
    last = [resource for resource in install.forges[rs.BASE] if resource.type == kind][-1]
    last.body = last.body[:12]
    report, found = props()
    assert found.keys() == ({"Sound", "Other"} if kind == "Material" else {"Sound"})
    assert (len(report.bodies), len(report.skipped)) == (1, 1)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (listing, "MAX_AREA"),
        (listing, "MAX_OBJECTS"),
        (scenery, "MAX_INSTANCES"),
        (scenery, "MAX_MODEL_TRIANGLES"),
    ],
)
def test_past_a_limit_the_water_comes_without_scenery(install, props, monkeypatch, module, limit):
    install.place("Bush", install.crate(), HERE, {"instances": [np.eye(4)]})
    monkeypatch.setattr(module, limit, 0)
    report, found = props()
    assert (len(report.bodies), found, "without scenery" in report.warnings[0].cause) == (1, {}, True)


def test_without_a_region_scenery_comes_round_the_water_and_a_dry_region_gets_ground(install, load):
    install.place("Near", install.crate(), (150, 50, 0))
    install.place("Far", install.crate(), (900, 50, 0))
    install.terrain(lambda x, y: 40 + 0 * x, (0, 0, 1024, 512), [5])
    assert [one.name for one in load(scenery=True)[1]] == ["Near"]
    ground, far = load(scenery=True, ground=True, region=(850, 0, 950, 100))[1]
    assert (far.name, ground.bounds[0, 0] < 850, ground.bounds[1, 0] > 950) == ("Far", True, True)


def test_places_are_the_named_areas_and_the_lakes_and_a_river_only_when_sought(install, tmp_path):
    install.river([mesh_range(install.river_material())], at=(3000, 0, 9))
    folder = install.write(tmp_path)

    def read(**options):
        return read_water(folder, Selection(ground=False, scenery=False, **options))

    names = [place.name for place in read().report.places]
    assert (len(names), "xgames" in names, RIVER_NAME in names) == (8, True, False)
    assert RIVER_NAME in [place.name for place in read(names=["River"]).report.places]
    assert [body.name for body in read(place=RIVER_NAME).report.bodies] == [RIVER_NAME]
    assert read(place="City School", radius=64).selection.region == (-3584, 1152, -3456, 1280)


@pytest.mark.parametrize(
    ("shift", "lift", "found"), [(0, 0.1, ["at least 98%", "within 0.5 m"]), (300, 7, ["0.0%", "7.0 m"])]
)
def test_the_two_self_checks_notice_a_wrong_reading(install, tmp_path, shift, lift, found):
    install.terrain(lambda x, y: 40 + 0 * x, (0, 0, 512, 512), [5])
    instances = {"instances": [bodies.placement((step, 0, lift)) for step in range(5)]}
    trees = install.place("TREE_Pine", install.crate(), (50 + shift, 50, 40), instances, grid=None, reach=9)
    install.list_in(trees, HERE)
    with open_source(install.write(tmp_path)) as source:
        rows = {row.item: row.found for row in source.check()}
    assert rows["ShortRange: levels / cells with a block / objects"] == "8 / 1 / 1"
    assert rows["Objects that overlap the cell that lists them"] == found[0]
    assert rows["Median height of trees above the ground"] == found[1]
