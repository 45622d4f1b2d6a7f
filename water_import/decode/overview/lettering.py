"""Text as pixels, for pictures that are drawn without Blender and its fonts."""

import unicodedata

import numpy as np

from ...model import Array

HEIGHT, ADVANCE = 7, 6

#: A capital, then its seven rows of five pixels from the top, each a digit of base 32.
_FONT = """
    Aehhvhhh Buhhuhhu Cehggghe Duhhhhhu Evgguggv Fvgguggg Gehgnhhf Hhhhvhhh Ie44444e J72222ic Khikokih
    Lggggggv Mhrllhhh Nhppljjh Oehhhhhe Puhhuggg Qehhhlid Ruhhukih Sfgge11u Tv444444 Uhhhhhhe Vhhhhaa4
    Whhhllrh Xhha4ahh Yhha4444 Zv1248gv 0ehhlhhe 14c4444e 2eh1248v 3u11e11u 426aiv22 5vgu11he 668guhhe
    7v124888 8ehhehhe 9ehhf12c -000e000 _000000v .0000004 ,0000048 '4400000 (2488842 )8422248 ?eh12404
    Бvgguhhu Гvgggggg Д6aaaavh Жlle4ell Иhhjlphh Л799999h Пvhhhhhh Уhhhf11e Ф4ellle4 Цiiiiiv1 Чhhhf111
    Шllllllv Щlllllv1 Ъo88e99e Ыhhhpllp Ьggguhhu Эeh171he Юilltlli Яfhhf59h
"""  # noqa: RUF001
_GLYPHS = {word[0]: [int(row, 32) for row in word[:0:-1]] for word in _FONT.split()} | {" ": [0] * HEIGHT}
_ALIKE = str.maketrans("АВЕЗКМНОРСТХŁØĐ’[]", "ABE3KMHOPCTXLOD'()")  # noqa: RUF001


def lettering(text: str) -> Array:
    """The inked pixels, bottom row first. Accents are dropped, and other scripts show as question marks."""
    letters = unicodedata.normalize("NFKD", text).upper().translate(_ALIKE)
    glyphs = [_GLYPHS.get(letter, _GLYPHS["?"]) for letter in letters if not unicodedata.combining(letter)]
    rows = np.array(glyphs, np.int64).reshape(-1, HEIGHT).T
    return (rows[..., None] * 2 >> np.arange(ADVANCE)[::-1] & 1).reshape(HEIGHT, -1) > 0
