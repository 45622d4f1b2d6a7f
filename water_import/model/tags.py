"""The custom properties by which our objects are known. They are stored in users' files: never rename one."""

#: On every water surface: its kind and its stable id.
KIND = "water_kind"
ID = "water_id"
#: On everything else that we make: its role, and its stable id if it was imported.
HELPER = "water_helper"
HELPER_ID = "water_helper_id"
#: On the part of the horizon that is not water: `land`, `objects` or `trees`.
DISTANT = "water_distant"
#: On water of the horizon that lies in distant land, unlike the sea.
FAR_WATER = "water_far"
#: On the artist's own terrain, rocks and piers: the water meets them as ground.
GROUND = "water_ground"
#: On water that has no other place for its overlap priority.
PRIORITY = "water_priority"
#: On water: the solids and the settings that Measure Depth was given.
MEASURED = "water_measured"
#: On water with falls: False if they are to have no spray.
SPRAY = "water_spray"
#: On water with waves: the most that they rise, in metres.
MAX_WAVE_HEIGHT = "water_max_wave_height"

#: On the water of a lake or a river: its transform when its curve last followed it.
LAST_SEEN = "water_last_seen"
#: On that water and on its curve: the product of the moves that the curve has followed.
MOVES = "water_moves"
#: On a curve that was the artist's own before it held water: the settings that it had.
OWN_CURVE = "water_own_curve"
#: On a lake or a river that Make Editable made: the ids of the water that it replaces.
REPLACES = "water_replaces"
#: On a curve: values for inputs that its modifier will have once it has today's group.
PENDING_INPUTS = "water_pending_inputs"
#: On our sun: 1 while the camera is under water.
SUBMERGED = "water_submerged"

#: On a baked object: what was keyed, and what the keys replaced.
BAKE = "water_bake"
#: On a bake or a join's material: the fingerprint of what it was made from.
MADE_FROM = "water_made_from"
#: On a hull that is kept dry: its picture. On its nodes in a material: a checksum of all hulls there.
DRY = "water_dry"

#: The roles of the helpers that belong to the body above them, and are removed with it.
FOG, ROCKS, MARKER = "fog", "rocks", "speed"
COLLISION, HULL, NAVIGATION = "collision", "hull", "navigation"
PARTS = (FOG, ROCKS, MARKER, COLLISION, HULL, NAVIGATION)
#: The role of the streaks of rain.
RAIN = "rain"

#: On everything imported: where it came from, and its level of detail if all were imported.
GAME = "water_game"
WORLD = "water_world"
LOD = "water_lod"
#: The files and options that last brought it, and the name and matrix that they gave it.
SOURCE = "water_source"
NAME = "water_name"
MATRIX = "water_matrix"
#: On a mesh or a shore: its checksum as imported. While the game's is the same, a reshaped one is left alone.
MESH_CHECKSUM = "water_mesh"
#: On an imported body that nodes make: the checksum of its `design` as imported.
DESIGN = "water_design"
#: On an imported mesh: how many faces we left it with, and the names of its attributes.
FACES = "water_faces"
LAYERS = "water_layers"
#: On a mesh that was refined for waves: the mesh that it replaced.
PLAIN_MESH = "water_plain_mesh"

#: How the game's world lies in the scene; see `GameFrame`. Shaders read these three.
SCALE = "water_scale"
TURN = "water_turn"
OFFSET = "water_offset"
#: On a scene: the options with which each world was imported.
WORLD_OPTIONS = "water_world_options"
#: On a scene whose water repeats: after how many frames. Shaders read it.
LOOP_FRAMES = "water_loop_frames"
#: On scenes, objects and materials: the version of what we store there. Without it, 1.
FORMAT = "water_format"
FORMAT_VERSION = 3
