"""A body's list of layers."""

from ....model.lake import CarvingSettings, Layer
from .body import DrawnBody
from .inputs import Inputs
from .nodes.layers import LAYER

_NODE_SPACING = 280


def write_settings(body: DrawnBody, settings: CarvingSettings) -> None:
    body.water_inputs.write(settings.water)
    body.bank_inputs.write(settings.bank)
    for _ in body.layer_inputs:
        remove_layer(body, 0)
    for layer in settings.layers:
        add_layer(body, layer)


def link_layers(body: DrawnBody) -> None:
    """Link each output of the bank to the input of that name on every layer."""
    for layer in body.layer_inputs:
        for output in body.bank_inputs.owner.outputs[1:]:
            if (socket := layer.owner.inputs.get(output.name)) and not socket.is_linked:
                body.carving.links.new(output, socket)


def add_layer(body: DrawnBody, layer: Layer) -> Inputs[Layer]:
    tree, bank = body.carving, body.bank_inputs.owner
    last = [bank, *(inputs.owner for inputs in body.layer_inputs)][-1]
    onward = last.outputs[0].links[0].to_socket
    for later in tree.nodes:
        later.location.x += _NODE_SPACING * (later.location.x > last.location.x)
    node = tree.nodes.new("GeometryNodeGroup")
    node.node_tree = LAYER.tree()
    node.location = (last.location.x + _NODE_SPACING, last.location.y)
    node.width = bank.width = _NODE_SPACING - 40
    tree.links.new(last.outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], onward)
    link_layers(body)
    inputs = Inputs(Layer, node, body.units_per_metre)
    inputs.write(layer)
    return inputs


def remove_layer(body: DrawnBody, place: int) -> None:
    node = body.layer_inputs[place].owner
    body.carving.links.new(node.inputs[0].links[0].from_socket, node.outputs[0].links[0].to_socket)
    body.carving.nodes.remove(node)
