"""A whole decoder in one file. A test copies it into `decode`, beside the real ones."""

import numpy as np

from water_import.model import Body, Game, Mesh, Source, World
from water_import.model.looks.riders_republic import LakeLook
from water_import.model.options import declared

BATH = LakeLook(id="toy:bath", name="Bath Water")


class ToySource(Source):
    """A file holds the side of a square pool."""

    game = "toy-boats"

    def __init__(self, paths, selection, report):
        self.side, self.report = float(paths[0].read_text()), report

    def worlds(self):
        return [World("Bathroom", holds={"lake": 1})]

    def read(self, selection):
        corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]) * self.side
        mesh = Mesh(np.add(corners, (0, 0, selection.tide)), np.array([(0, 1, 2), (0, 2, 3)]))
        yield Body(
            id="toy:1", name="Tub", kind="lake", world="Bathroom", look=BATH, matrix=np.eye(4), mesh=mesh
        )

    def close(self):
        pass


GAMES = (
    Game(
        key="toy-boats",
        title="Toy Boats",
        files="a .toy",
        extensions=(".toy",),
        recognises=lambda path: path.suffix == ".toy",
        open=ToySource,
        options=declared("Toy Boats"),
        store_titles=("Toy Boats",),
        looks=(BATH,),
    ),
)
