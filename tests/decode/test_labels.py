from itertools import combinations

import numpy as np

from water_import.decode.overview.lettering import lettering
from water_import.decode.overview.water_map import labels
from water_import.model import Place


def drawn(text):
    return ["".join(".#"[inked] for inked in row) for row in lettering(text)[::-1].tolist()]


def test_letters_stand_upright_and_read_from_the_left():
    assert drawn("Lt") == ["#.....#####.", *["#.......#..."] * 5, "#####...#..."]


def test_accents_are_dropped_and_other_scripts_are_marked():
    assert drawn("Café Łąka") == drawn("CAFE LAKA")
    assert drawn("湖") == drawn("?") != drawn("Я")


def laid_out(kind, pixels):
    places = [Place(f"Place {at}", "World", (0, 0, 0), kind) for at in range(len(pixels))]
    return list(labels(places, pixels, (400, 300), lambda text: 6 * len(text), 7))


def test_labels_stay_inside_and_apart_and_leave_the_map_visible():
    found = laid_out("marker", np.random.default_rng(1).uniform(-50, 450, (500, 2)))
    boxes = np.array([label.box for label in found])
    assert len(found) > 12
    assert (boxes >= 0).all()
    assert (boxes[:, 2:] <= (400, 300)).all()
    assert not any((a[:2] < b[2:]).all() and (b[:2] < a[2:]).all() for a, b in combinations(boxes, 2))
    assert (boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() < 0.1 * 400 * 300


def test_only_a_few_lesser_places_are_labelled():
    assert len(laid_out("cell", np.array([(50, 14 * at + 7) for at in range(20)]))) == 12
