"""Whatever the builders write is read back."""

import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from hypothesis import given, settings
from hypothesis import strategies as st
from support.creation import UNIT, decode, helper, new_world, write_master

from water_import.decode.creation.files.archives import open_archive
from water_import.decode.creation.files.nif import water_shapes
from water_import.decode.dds import dds_pixels

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
words = st.text("abXY1 _", min_size=1, max_size=4)
paths = st.builds("{}/{}.dds".format, words, words)
writers = st.one_of(
    st.tuples(
        st.just(assets.ba2),
        st.fixed_dictionaries({"version": st.sampled_from([1, 7, 8]), "names": st.booleans()}),
    ),
    st.tuples(
        st.just(assets.bsa),
        st.fixed_dictionaries(
            {
                "version": st.sampled_from([104, 105]),
                "by_default": st.booleans(),
                "embed_names": st.booleans(),
            }
        ),
    ),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round trips")


@given(
    st.lists(st.tuples(paths, st.binary()), min_size=1, unique_by=lambda file: file[0].lower()),
    writers,
    st.booleans(),
)
def test_archives(folder, files, writer, compress):
    write, options = writer
    archive = open_archive(build.write(folder / "archive", write(dict(files), compress=compress, **options)))
    assert [(path, archive.read(path.lower())) for path, _ in files] == files
    assert archive.read("no/such.dds") is None


@given(seeds, st.integers(1, 9), st.integers(1, 9))
def test_pixels(random, rows, columns):
    pixels = random.integers(0, 256, (rows, columns, 4))
    np.testing.assert_array_equal(dds_pixels(assets.dds(pixels)), pixels)


@given(seeds, st.sampled_from([assets.ORIGINAL, assets.SPECIAL_EDITION, assets.FALLOUT4]), st.booleans())
def test_meshes(random, edition, full_precision):
    points, triangles = random.integers(-2048, 2048, (9, 3)), random.integers(0, 9, (5, 3))
    nif = assets.Nif(edition)
    nif.node(nif.shape(points, triangles, full_precision=full_precision))
    mesh = water_shapes(bytes(nif))
    np.testing.assert_array_equal(mesh.positions[mesh.triangles], points[triangles])


@settings(max_examples=10)
@given(seeds, st.integers(-3000, 3000), st.integers(-99, 99), st.integers(-99, 99))
def test_terrain(folder, random, offset, x, y):
    heights = 8 * (offset + random.integers(-63, 64, (33, 33)))
    world = new_world(8 * offset + 4).add(0x900, (x, y), build.land(0x901, heights))
    points = helper(decode(write_master(folder, world), horizon=False), "ground").world_positions / UNIT
    columns, rows = np.round(points[:, :2] / 128 - (32 * x, 32 * y)).astype(int).T
    assert len(points) == 33 * 33
    np.testing.assert_allclose(points[:, 2], heights[rows, columns], atol=0.01)
