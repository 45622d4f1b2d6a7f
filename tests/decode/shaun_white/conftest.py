import pytest
from builders import shaun_white as sw

from water_import.decode import open_source, read_contents
from water_import.model import Selection, finish


@pytest.fixture
def load():
    def read(paths, **options):
        selection = Selection(**options)
        with open_source(paths, selection) as source:
            return finish(read_contents(source, selection)).report

    return read


@pytest.fixture
def level(tmp_path):
    """Write level 01 with these objects in its one cell."""
    return lambda *items, **packing: sw.write_level(tmp_path, [sw.cell(sw.GLOBAL_CELL, items, **packing)])
