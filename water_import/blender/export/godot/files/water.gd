extends Node3D
## Answers where the water is and how it moves, and keeps its surfaces at the same time.
## Find it with [code]get_tree().get_first_node_in_group("water_query")[/code].
## In a level with several exported scenes, each one answers for them all.

## Water this close in height is at one level, and the body listed first answers for it.
const SAME_LEVEL := 0.01

## The seconds since Blender's frame 0. Set it to keep several players' waves in step.
@export var time := 0.0
## A camera, a sun and a sky, added only when this scene is run on its own.
@export var preview: PackedScene
## Closed meshes inside which there is no water.
@export var exclusions: Array = []

var _bodies: Array[Sheet] = []
var _volumes: Array[Sheet] = []
var _ground: Sheet
var _materials := {}


func _enter_tree() -> void:
	add_to_group("water_query")


func _ready() -> void:
	for area in $Bodies.get_children():
		if area.has_meta("still_water"):
			_bodies.append(Sheet.of_mesh(area.get_meta("still_water"), area))
		for surface in area.find_children("Surface*", "MeshInstance3D", false):
			_materials[surface.get_active_material(0)] = true
	for mesh in exclusions:
		_volumes.append(Sheet.of_mesh(mesh))
	var faces := PackedVector3Array()
	if has_node("Ground"):
		for solid in $Ground.find_children("*", "CollisionShape3D", true, false):
			if solid.shape is ConcavePolygonShape3D:
				faces += global_transform.affine_inverse() * solid.global_transform * solid.shape.get_faces()
	_ground = Sheet.new(faces)
	if has_node("Scenery"):
		_blend_scenery()
	if preview and get_tree().current_scene == self:
		add_child(preview.instantiate())


## A .glb cannot say that a glow adds its light, or that mist casts no shadow. Its materials' extras do.
func _blend_scenery() -> void:
	for part in $Scenery.find_children("*", "MeshInstance3D", true, false):
		var is_mist := true
		for surface in part.mesh.get_surface_count():
			var material: Material = part.mesh.surface_get_material(surface)
			var facts: Dictionary = material.get_meta("extras", {}) if material else {}
			is_mist = is_mist and (bool(facts.get("is_effect", false)) or bool(facts.get("is_decal", false)))
			if facts.get("blend", "") == "add" and material is BaseMaterial3D:
				material.blend_mode = BaseMaterial3D.BLEND_MODE_ADD
				material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
				material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
		if is_mist:
			part.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF


func _physics_process(delta: float) -> void:
	time += delta


func _process(_delta: float) -> void:
	var since := Engine.get_physics_interpolation_fraction() / Engine.physics_ticks_per_second
	for material in _materials:
		if material is ShaderMaterial:
			material.set_shader_parameter("time", time + since)


## The water over or under a point, now. Empty on land, beside the water and in an exclusion volume.
## [code]height[/code] is the surface's Y, [code]depth[/code] the metres from there to the bed (NAN if unknown),
## [code]current[/code] the velocity with that of the waves, and [code]body[/code] the Area3D.
func sample(point: Vector3) -> Dictionary:
	var best := {}
	var least := INF
	for scene in get_tree().get_nodes_in_group("water_query"):
		var found: Dictionary = scene.sample_own(point) if scene.has_method("sample_own") else {}
		if found:
			var cost := _cost(found.height - point.y, found.depth, found.body)
			if cost < least - SAME_LEVEL:
				best = found
				least = cost
	return best


## The same for the water of this scene alone.
func sample_own(point: Vector3) -> Dictionary:
	var at := to_local(point)
	var hit := _choose(at)
	if hit == null or _volumes.any(func(volume: Sheet) -> bool: return volume.contains(at)):
		return {}
	var flow := hit.blend()
	var current := Vector3(flow.x, hit.slope.dot(Vector2(flow.x, flow.y)), flow.y)
	var height := hit.height
	if hit.sheet.area.has_meta("waves"):
		var moved := _on_waves(hit, at)
		height = moved[0]
		current += moved[1]
	var depth := height - _bed_under(hit, at)
	if depth <= 0.0:
		return {}
	return {
		"height": to_global(Vector3(at.x, height, at.z)).y,
		"depth": depth,
		"current": global_basis * current,
		"body": hit.sheet.area,
	}


## Of stacked water, the one that answers is the nearest that holds the point, or else the nearest.
func _cost(rise: float, depth: float, body: Area3D) -> float:
	var holds := rise >= 0.0 and rise <= depth
	return absf(rise) + (0.0 if holds else 1e5) + (1e6 if body.get_meta("is_overlay") else 0.0)


func _choose(at: Vector3) -> Hit:
	var hits: Array[Hit] = []
	for body in _bodies:
		if body.bounds.has_point(Vector2(at.x, at.z)) and is_instance_valid(body.area):
			hits.append_array(body.column(at))
	var best: Hit = hits[0] if hits.size() == 1 else null
	var least := INF
	for hit in hits if hits.size() > 1 else []:
		var cost := _cost(hit.height - at.y, hit.height - _bed_under(hit, at), hit.sheet.area)
		if cost < least - SAME_LEVEL:
			best = hit
			least = cost
	return best


## The highest ground under the surface, or else the lowest over it, or else what the surface stores.
func _bed_under(hit: Hit, at: Vector3) -> float:
	var bed := hit.height - hit.depth()
	for ground in _ground.column(at):
		bed = ground.height
		if bed <= hit.height:
			break
	return bed


## The height and the velocity. Waves move water sideways too, so this seeks the water that lands on the point.
func _on_waves(hit: Hit, at: Vector3) -> Array:
	var waves: PackedVector4Array = hit.sheet.area.get_meta("waves")
	var timing: PackedVector2Array = hit.sheet.area.get_meta("wave_timing")
	var fade: Vector2 = hit.sheet.area.get_meta("fade_cells")
	var offset := Vector3.ZERO
	var moved: Vector3
	var velocity: Vector3
	for attempt in 24:
		var stored := hit.blend()
		moved = Vector3.ZERO
		velocity = Vector3.ZERO
		for index in waves.size():
			var wave := waves[index]
			var number := Vector2(wave.x, wave.y).length()
			# The mesh carries no wave that is too short for its cells.
			var cells := TAU / number / maxf(stored.w, 1e-9)
			var gain := stored.z * clampf(inverse_lerp(fade.x, fade.y, cells), 0.0, 1.0)
			var speed := TAU * timing[index].y
			var angle := wave.x * (at.x + offset.x) + wave.y * (at.z + offset.z) + timing[index].x - speed * time
			var swing := Vector3(wave.x, 0.0, wave.y) * (wave.w / number * gain)
			var lift := Vector3(0.0, wave.z * gain, 0.0)
			moved += lift * cos(angle) - swing * sin(angle)
			velocity += (lift * sin(angle) + swing * cos(angle)) * speed
		var miss := Vector3(offset.x + moved.x, 0.0, offset.z + moved.z)
		if miss.length() < 2e-4:
			break
		offset -= miss
		for other in hit.sheet.column(at + offset):
			if absf(other.height - hit.height) < 0.5:
				hit = other
	return [hit.height + moved.y, velocity]


## Where a vertical line meets a triangle.
class Hit:
	var sheet: Sheet
	var face: int
	var weights: Vector3
	var height: float
	var slope: Vector2

	func _init(of: Sheet, index: int, at: Vector3) -> void:
		sheet = of
		face = index
		var first := of.faces[3 * face]
		var u := of.faces[3 * face + 1] - first
		var v := of.faces[3 * face + 2] - first
		var area := u.x * v.z - u.z * v.x
		var along_u := ((at.x - first.x) * v.z - (at.z - first.z) * v.x) / area
		var along_v := ((at.z - first.z) * u.x - (at.x - first.x) * u.z) / area
		weights = Vector3(1.0 - along_u - along_v, along_u, along_v)
		height = first.y + along_u * u.y + along_v * v.y
		slope = Vector2(u.y * v.z - v.y * u.z, v.y * u.x - u.y * v.x) / area

	## The flow along X and Z, the share of the waves and the cell's size.
	func blend() -> Vector4:
		var values: PackedFloat32Array = sheet.arrays[Mesh.ARRAY_CUSTOM0]
		var sum := Vector4.ZERO
		for corner in 3:
			var start: int = 4 * sheet.arrays[Mesh.ARRAY_INDEX][3 * face + corner]
			sum += Vector4(values[start], values[start + 1], values[start + 2], values[start + 3]) * weights[corner]
		return sum

	func depth() -> float:
		var values: PackedFloat32Array = sheet.arrays[Mesh.ARRAY_CUSTOM1]
		var sum := 0.0
		for corner in 3:
			sum += values[sheet.arrays[Mesh.ARRAY_INDEX][3 * face + corner]] * weights[corner]
		return sum


## Triangles seen from above.
class Sheet:
	var area: Area3D
	var arrays: Array
	var faces: PackedVector3Array
	var bounds: Rect2
	var _top := -INF
	var _tree := TriangleMesh.new()

	static func of_mesh(mesh: Mesh, body: Area3D = null) -> Sheet:
		var stored := mesh.surface_get_arrays(0)
		var vertices: PackedVector3Array = stored[Mesh.ARRAY_VERTEX]
		var corners := PackedVector3Array()
		for index in stored[Mesh.ARRAY_INDEX]:
			corners.append(vertices[index])
		var sheet := Sheet.new(corners)
		var box := mesh.get_aabb().grow(1e-3)
		sheet.bounds = Rect2(box.position.x, box.position.z, box.size.x, box.size.z)
		sheet.arrays = stored
		sheet.area = body
		return sheet

	func _init(corners: PackedVector3Array) -> void:
		faces = corners
		for corner in faces:
			_top = maxf(_top, corner.y + 1.0)
		if not faces.is_empty():
			_tree.create_from_faces(faces)

	## All hits over and under a point, from the top down.
	func column(at: Vector3) -> Array[Hit]:
		var hits: Array[Hit] = []
		# A ray can slip between two triangles, so a miss is tried again a little aside.
		for aside in [] if faces.is_empty() else [Vector3.ZERO, Vector3(9e-4, 0, 4e-4), Vector3(-7e-4, 0, -8e-4)]:
			var start: Vector3 = Vector3(at.x, _top, at.z) + aside
			var found := _tree.intersect_ray(start, Vector3.DOWN)
			while found:
				hits.append(Hit.new(self, found.face_index, at))
				start.y = minf(start.y, found.position.y) - SAME_LEVEL
				found = _tree.intersect_ray(start, Vector3.DOWN)
			if hits:
				break
		return hits

	func contains(at: Vector3) -> bool:
		if not bounds.has_point(Vector2(at.x, at.z)):
			return false
		return column(at).filter(func(hit: Hit) -> bool: return hit.height > at.y).size() % 2 == 1
