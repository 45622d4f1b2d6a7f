import itertools

import pytest
from builders.riders import InstallBuilder, imported


@pytest.fixture
def install():
    return InstallBuilder()


@pytest.fixture
def load(install, tmp_path):
    """Write the install, and import it: the report and the helpers."""
    folders = (tmp_path / str(number) for number in itertools.count())
    return lambda **options: imported(install.write(next(folders)), **options)


@pytest.fixture
def only_body(load):
    def read(**options):
        report, _ = load(**options)
        assert report.skipped == []
        (body,) = report.bodies
        return body

    return read
