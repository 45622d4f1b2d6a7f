import pytest
from builders import shaun_white as sw

from water_import.decode import read_water
from water_import.model import Selection


@pytest.fixture
def load():
    def read(paths, **options):
        return read_water(paths, Selection(**{"scenery": False, **options})).report

    return read


@pytest.fixture
def level(tmp_path):
    """Write level 01 with these objects in its one cell."""
    return lambda *items, **packing: sw.write_level(tmp_path, [sw.cell(sw.GLOBAL_CELL, items, **packing)])
