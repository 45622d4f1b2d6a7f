"""Changing a lake's settings as a whole."""

from dataclasses import replace

from ....model.lake import LakeSettings
from ..drawn.layers import add_layer
from .lake import Lake


def use_shape_preset(lake: Lake, preset: LakeSettings) -> None:
    """Take a preset's channel and bank, and reset its layers. The surface and other layers stay."""
    channel = {
        name: getattr(preset.basin, name) for name in ("use_channel", "depth", "ramp_width", "channel_offset")
    }
    lake.water_inputs.write(replace(lake.basin, **channel))
    lake.bank_inputs.write(preset.bank)
    present = {inputs.read().name: inputs for inputs in lake.layer_inputs}
    for layer in preset.layers:
        if layer.name in present:
            present[layer.name].write(layer)
        else:
            add_layer(lake, layer)
