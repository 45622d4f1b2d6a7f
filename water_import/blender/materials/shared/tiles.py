"""Our own ripple and foam patterns: seamless tiles made by inverse Fourier transform.

Noise nodes give blobs without crests, and cost more to render than one image lookup. In EEVEE each is also a
loop, and six of them made a look thirty times slower to compile.
"""

from functools import cache
from itertools import product

import numpy as np

from ....model import Array, Texture

SIZE = 512
#: A stored byte is 0.5 + value / RANGE, and values have a standard deviation of 1.
RANGE = 8.0
#: The noise tile repeats after so many of its largest features.
NOISE_CELLS = 32
_NOISE_SPREAD = 0.16


def _frequencies() -> tuple[Array, Array, Array]:
    """Cycles per tile along x, along y, and in all."""
    along_x = np.fft.rfftfreq(SIZE, 1 / SIZE).astype(np.float32)[None, :]
    along_y = np.fft.fftfreq(SIZE, 1 / SIZE).astype(np.float32)[:, None]
    return along_x, along_y, np.hypot(along_x, along_y).clip(0.5)


def _random_phases(seed: int) -> Array:
    angles = np.random.default_rng(seed).random((SIZE, SIZE // 2 + 1), np.float32) * np.float32(2 * np.pi)
    return np.cos(angles) + 1j * np.sin(angles)


def _unit(values: Array) -> Array:
    return (values - values.mean()) / values.std()


def _texture(name: str, *channels: Array) -> Texture:
    stored = np.stack(channels, axis=-1, dtype=np.float32) * (255 / RANGE) + 128
    return Texture(name, stored.clip(0, 255).astype(np.uint8))


def _slopes(windy: bool) -> Array:
    along_x, along_y, cycles = _frequencies()
    heights = _random_phases(7) * cycles**-2 * np.exp(-((7 / cycles) ** 2) - (cycles / 70) ** 2)
    if windy:
        heights *= np.sqrt(0.25 + 0.75 * (along_y / cycles) ** 4)
    slopes = np.array([np.fft.irfft2(heights * 1j * along) for along in (along_x, along_y)])
    return slopes / np.sqrt((slopes**2).sum(axis=0).mean())


def _foam() -> Array:
    """Clumps, laced with filaments where a second field crosses zero."""
    cycles = _frequencies()[2]
    clumps = _unit(np.fft.irfft2(_random_phases(11) * cycles**-1.05 * np.exp(-((6 / cycles) ** 2))))
    lace = np.fft.irfft2(_random_phases(13) * cycles**-2 * np.exp(-((24 / cycles) ** 2)))
    return _unit(clumps - 0.75 * _unit(np.sqrt(np.abs(lace))))


def _walls(cells: int, places: Array, seed: int) -> Array:
    """Near 1 on the walls between scattered points, which wrap round the tile, and 0 at those points."""
    random = np.random.default_rng(seed).random((2, cells, cells), np.float32)
    points = np.pad(random[0] + 1j * random[1], 1, "wrap").astype(np.complex64).ravel()
    corner = np.floor(places * cells)
    x, y = places * cells - corner
    within, (column, row) = (x + 1j * y).astype(np.complex64), corner.astype(np.int32) % cells + 1
    own, (nearest, second) = row * (cells + 2) + column, np.full((2, SIZE, SIZE), 9, np.float32)
    for right, up in product((-1, 0, 1), repeat=2):
        way = points.take(own + (up * (cells + 2) + right)) + complex(right, up) - within
        squared = way.real**2 + way.imag**2
        second = np.minimum(second, np.maximum(nearest, squared))
        nearest = np.minimum(nearest, squared)
    return (nearest / second) ** 2


@cache
def lace_tile() -> Texture:
    """Foam as a net of three sizes of mesh. Its values are normally distributed."""
    cycles = _frequencies()[2]
    bends = [_unit(np.fft.irfft2(_random_phases(seed) * cycles**-2 * (cycles > 4))) for seed in (17, 19)]
    places = (np.indices((SIZE, SIZE)) / SIZE + np.array(bends) * 0.009).astype(np.float32)
    nets = sum(
        weight * _unit(_walls(cells, places, cells)) for cells, weight in ((9, 1), (23, 0.8), (57, 0.4))
    )
    values = nets + 0.5 * _unit(np.fft.irfft2(_random_phases(23) * cycles**-1.3 * (cycles > 2)))
    bell = np.empty(SIZE**2, np.float32)
    bell[np.argsort(values, axis=None)] = np.sort(np.random.default_rng(29).standard_normal(SIZE**2))
    return _texture("Foam Lace", *[bell.reshape(SIZE, SIZE)] * 3)


def _gradient_noise(cells: int) -> Array:
    """Perlin's noise of zero mean and unit spread, which wraps round the tile."""
    along = (np.arange(SIZE // cells, dtype=np.float32) + 0.5) * np.float32(cells / SIZE)
    eased = along**3 * (along * (along * 6 - 15) + 10)
    turns = np.random.default_rng(cells).random((cells, 1, cells, 1), np.float32) * np.float32(2 * np.pi)
    total = np.zeros((cells, len(along), cells, len(along)), np.float32)
    for right, up in product((0, 1), repeat=2):
        turn = np.roll(turns, (-up, -right), (0, 2))
        ramps = np.cos(turn) * (along - right) + np.sin(turn) * (along - up)[:, None, None]
        total += ramps * (eased if right else 1 - eased) * (eased if up else 1 - eased)[:, None, None]
    return _unit(total.reshape(SIZE, SIZE))


@cache
def noise_tile() -> Texture:
    """Noise about 0.5 of one, two and three octaves, with the spreads that Blender's Noise node has."""
    first, second, third = (_gradient_noise(NOISE_CELLS << octave) * _NOISE_SPREAD for octave in range(3))
    channels = first, (first + second * 0.5) / 1.5, (first + second * 0.7 + third * 0.49) / 2.19
    return _texture("Noise", *(channel * RANGE for channel in channels))


@cache
def wind_tile() -> Texture:
    """Slopes in red and green, of waves that run along y."""
    along_x, along_y = _slopes(windy=True)
    return _texture("Wind Ripples", along_x, along_y, np.zeros_like(along_x))


@cache
def flow_tile() -> Texture:
    """Slopes without a direction in red and green, and foam in blue."""
    return _texture("Flow Ripples and Foam", *_slopes(windy=False), _foam())


@cache
def caustics_tile() -> Texture:
    """Light of mean 1, over `RANGE`: an even grid of rays is bent by ripples, and counted where it lands."""
    along_x, along_y, cycles = _frequencies()
    heights = _random_phases(5) * cycles**-2 * np.exp(-((7 / cycles) ** 2) - (cycles / 13) ** 2)
    focus = 1.1 / np.fft.irfft2(heights * cycles**2).std() / (2 * np.pi)
    # Four rays leave each sample of the ripples, and sixteen land on an average pixel.
    side, landed = SIZE // 2, []
    for along, start in zip((along_y, along_x), np.indices((2 * SIZE,) * 2, np.float32), strict=True):
        bend = np.fft.irfft2(heights * 1j * along).astype(np.float32) * np.float32(focus * side)
        for axis in (0, 1):
            halves = np.stack([bend, (bend + np.roll(bend, -1, axis)) / 2], axis + 1)
            bend = halves.reshape(2 * SIZE, -1)
        landed.append(np.floor(start / 4 + 0.125 + bend).astype(np.int32) & (side - 1))
    light = np.bincount((landed[0] * side + landed[1]).ravel(), minlength=side**2).reshape(side, side) / 16
    for axis in (0, 1):
        light = 0.7 * light + 0.15 * (np.roll(light, 1, axis) + np.roll(light, -1, axis))
    light = np.minimum(light / np.minimum(light, RANGE).mean(), RANGE)
    return _texture("Caustics", *[light / light.mean() - RANGE / 2] * 3)
