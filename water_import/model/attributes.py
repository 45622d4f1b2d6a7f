"""The attributes of water and ground meshes. They are in users' files and exports: never rename one."""

#: Metres from the surface down to the bed, negative under land.
DEPTH = "depth"
#: Metres a second along the world's X and Y.
FLOW = "flow"
#: From 0 to 1.
FOAM = "foam"
#: Metres to the nearest waterline, seen from above, negative under land.
SHORE_DISTANCE = "shore_distance"
#: On water with surf or ice: the same distance, but measured and not estimated, up to `FAR_FROM_WATERLINE`.
WATERLINE = "waterline_distance"
FAR_FROM_WATERLINE = 100.0
#: With it: the level direction towards the shore, and the share of the surf that a vertex has.
SHOREWARD, SURF_SHARE = "shoreward", "surf_share"
#: From 0 on the water to 1 at the rim of a skirt, which is there to be seen and not to be floated on.
FADE = "fade"
#: On ground: metres over the nearest water's level.
ABOVE_WATER = "above_water"
#: On scenery: becomes the mesh's custom normals.
NORMAL = "normal"
#: On scenery and its waterfalls, linear. In lower case, Cycles would take it for the colour of smoke.
COLOR = "Color"

DEPTH_KNOWN = "depth_known"
ABOVE_WATER_KNOWN = "above_water_known"
#: These are NaN where unknown. A shader cannot test for that, so each is stored with a twin that is 0 there.
KNOWN_TWINS = {DEPTH: DEPTH_KNOWN, ABOVE_WATER: ABOVE_WATER_KNOWN}

#: On a river: from 0 to 1 where it meets other water, whose look it takes on.
JOIN = "join"
#: The share of the waves that a vertex has, which is 0 at a river's seam. Without it, 1.
WAVE_SHARE = "wave_share"
#: The size of the mesh's cells round each vertex, in metres. Waves do not subdivide a mesh that has it.
WAVE_CELL = "wave_cell"
#: On a fall's sheet: metres left of its middle, seconds since the lip, and from 1 there to 0 at its edges.
FALL = "falling"
#: Before the name of an attribute that Measure Depth replaced in formats 1 and 2: the values that it had.
ORIGINAL = "original_"
