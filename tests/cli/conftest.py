import json
from types import SimpleNamespace

import pytest

from water_import.cli import main


@pytest.fixture
def run(capfd):
    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert "Traceback" not in err
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out))

    return command
