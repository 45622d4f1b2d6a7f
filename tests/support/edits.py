"""Functions that operators call, each as a whole edit after which the water has caught up."""

from water_import.blender.bodies import editable
from water_import.blender.bodies.lake import authoring as lakes
from water_import.blender.bodies.river import authoring as rivers
from water_import.blender.building import paste
from water_import.blender.upkeep import editing

add_exclusion = editing()(lakes.add_exclusion)
add_lake = editing()(lakes.add_lake)
lake_from_curve = editing()(lakes.lake_from_curve)
add_marker = editing()(rivers.add_marker)
add_river = editing()(rivers.add_river)
river_from_curve = editing()(rivers.river_from_curve)
make_editable = editing()(editable.make_editable)
paste_lakes = editing()(paste.paste_lakes)
