extends RigidBody3D
## Makes a box-shaped body float and drift on the water that water.gd answers for.

## The box that the water lifts, in metres. The body floats if its mass is below 1,000 kg for each cubic metre.
@export var size := Vector3.ONE
## How quickly it takes on the water's velocity, per second.
@export var drag := 4.0

const WATER_DENSITY := 1000.0
## Bobbing dies away as in a spring with this share of critical damping.
const DAMPING := 0.3


func _ready() -> void:
	can_sleep = false


func _physics_process(delta: float) -> void:
	var water := get_tree().get_first_node_in_group("water_query")
	if water == null:
		return
	var thickness := (global_basis.x * size.x).abs().y + (global_basis.y * size.y).abs().y
	thickness = (thickness + (global_basis.z * size.z).abs().y) / 2.0
	# Each eighth of the box is lifted by the water that it displaces.
	var displaced := WATER_DENSITY * size.x * size.y * size.z / 8.0
	var stiffness := displaced * get_gravity().length() / thickness
	var force := Vector3.ZERO
	var torque := Vector3.ZERO
	var resistance := 0.0
	for corner in 8:
		var arm := global_basis * (AABB(-size / 4.0, size / 2.0).get_endpoint(corner))
		var here: Dictionary = water.sample(global_position + arm)
		var share := clampf((here.height - global_position.y - arm.y) / thickness + 0.5, 0.0, 1.0) if here else 0.0
		if share == 0.0:
			continue
		var slip: Vector3 = here.current - linear_velocity - angular_velocity.cross(arm)
		var along := drag * share * maxf(displaced, mass / 8.0)
		var upward := DAMPING * sqrt(stiffness * mass) + stiffness * delta if share < 1.0 else 0.0
		var push := -get_gravity() * displaced * share + slip * along + Vector3.UP * slip.y * upward
		force += push
		torque += arm.cross(push)
		resistance += along + upward
	# A light body answers the water faster than the physics steps, and would be thrown out of it.
	# So the forces are those at the step's end, which scales them all, and the weight with them.
	var scale_of_step := 1.0 / (1.0 + resistance * delta / mass)
	apply_central_force(force * scale_of_step - get_gravity() * mass * (1.0 - scale_of_step))
	apply_torque(torque * scale_of_step)
