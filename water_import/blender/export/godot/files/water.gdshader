// Water: its colour by depth, ripples and foam that follow the flow, and waves.
shader_type spatial;
render_mode cull_disabled, depth_draw_always;

group_uniforms Look;
/** The water's own colour, from the shore on the left to the deep on the right. Each row is a type of water. */
uniform sampler2D own_color : source_color, repeat_disable, filter_linear;
/** How much of the bed shows, along the same depths. */
uniform sampler2D passed_light : source_color, repeat_disable, filter_linear;
/** Slopes in red and green, and foam in blue. */
uniform sampler2D pattern : filter_linear_mipmap_anisotropic, repeat_enable;
uniform vec3 tint : source_color = vec3(1.0);
uniform float ripple_size = 1.0;
uniform float ripple_strength = 1.0;
uniform float ripple_speed = 1.0;
/** Above 0 adds foam along shores; below 0 takes foam away. */
uniform float foam : hint_range(-1.0, 2.0) = 0.0;
uniform float refraction : hint_range(0.0, 2.0) = 1.0;

group_uniforms Motion;
/** Set by water.gd. Below 0, as in the editor, the engine's clock is used. */
uniform float time = -1.0;
/** The size of the game's metre, for water that was imported at another scale. */
uniform float metre = 1.0;
/** The mesh is level, and stores only its distance to the shore besides flow, depth and foam. */
uniform bool is_plain = false;
uniform int wave_count = 0;
/** Each wave's vector along X and Z, amplitude and sideways shift; and its phase and frequency. */
uniform vec4 waves[64];
uniform vec2 wave_timing[64];
/** The mesh carries none of a wave that is x of its cells long, and all of one that is y long. */
uniform vec2 fade_cells = vec2(0.0, 1.0);
group_uniforms;

uniform sampler2D screen : hint_screen_texture, repeat_disable, filter_linear;

varying vec2 place;
// The flow along X and Z, the depth and the foam.
varying vec4 water;
// The still surface's normal, and how far the water has faded out.
varying vec4 still;
// The share of the waves, the size of the mesh's cells, the distance to the shore and the type of water.
varying vec4 detail;

float wave_angle(int index, vec2 at, float now) {
	return dot(waves[index].xy, at) + wave_timing[index].x - TAU * fract(wave_timing[index].y * now);
}

void vertex() {
	place = VERTEX.xz;
	water = CUSTOM0;
	still = is_plain ? vec4(0.0, 1.0, 0.0, 0.0) : CUSTOM1;
	detail = is_plain ? vec4(0.0, 0.0, CUSTOM1.x, 0.0) : CUSTOM2;
	float now = time < 0.0 ? TIME : time;
	for (int index = 0; index < wave_count; index++) {
		vec4 wave = waves[index];
		float number = length(wave.xy);
		float cells = TAU / number / max(detail.y, 1e-6);
		float gain = detail.x * clamp((cells - fade_cells.x) / (fade_cells.y - fade_cells.x), 0.0, 1.0);
		float angle = wave_angle(index, place, now);
		VERTEX.xz -= wave.xy * (wave.w / number * gain * sin(angle));
		VERTEX.y += wave.z * gain * cos(angle);
	}
	NORMAL = still.xyz;
}

// Two sizes of the pattern, with a mean of 0 and a spread of about 1.
vec3 ripples(vec2 at) {
	mat2 turn = mat2(vec2(0.8, 0.6), vec2(-0.6, 0.8));
	vec3 fine = texture(pattern, turn * at / 2.9).rgb - 0.502;
	return (texture(pattern, at / 7.8).rgb - 0.502 + vec3(fine.xy * turn, fine.z) * 0.5) * 8.0;
}

// About 0 to 1, changing over tens of metres.
float patches(vec2 at) {
	return 0.5 + 0.25 * (sin(at.x + 1.7 * sin(at.y * 0.73)) + sin(at.y * 1.13 + 1.3 * sin(at.x * 0.61)));
}

// Two copies drift with the flow, and each starts again while the other is shown.
vec3 flowing_ripples(vec2 at, vec2 flow, float now) {
	float clock = now + patches(at * 0.1);
	vec3 sum = vec3(0.0);
	float weight = 1.0 - abs(fract(clock) * 2.0 - 1.0);
	for (int copy = 0; copy < 2; copy++) {
		float phase = clock + 0.5 * float(copy);
		vec2 hop = fract(floor(phase) * vec2(0.38, 0.61) + 0.5 * float(copy)) * 7.8;
		sum += ripples((at - flow * (fract(phase) - 0.5)) / ripple_size + hop) * (copy == 0 ? weight : 1.0 - weight);
	}
	return sum / sqrt(1.0 - 2.0 * weight * (1.0 - weight));
}

void fragment() {
	float now = time < 0.0 ? TIME : time;
	float depth = max(water.z, 0.0);
	float away = length(VERTEX);
	float far = smoothstep(log(15.0), log(400.0), log(away / metre));
	vec2 at = place / metre;
	vec3 rippled = flowing_ripples(at, water.xy + vec2(0.05, -0.03), now * ripple_speed);

	float steepness = 0.04 + 0.05 * patches(at * 0.04) + 0.07 * min(length(water.xy), 2.5);
	vec2 lean = rippled.xy * vec2(1.0, -1.0) * steepness * ripple_strength * (1.0 - 0.6 * far);
	for (int index = 0; index < wave_count; index++) {
		vec4 wave = waves[index];
		// From far away so few waves would show as stripes.
		float near = 1.0 - smoothstep(8.0, 40.0, away * length(wave.xy) / TAU);
		lean += wave.xy * (wave.z * detail.x * near * sin(wave_angle(index, place, now)));
	}
	vec3 normal = normalize(still.xyz + vec3(lean.x, 0.0, lean.y));
	NORMAL = normalize((VIEW_MATRIX * MODEL_MATRIX * vec4(normal, 0.0)).xyz) * (FRONT_FACING ? 1.0 : -1.0);
	// At a low angle one sees mostly the near sides of ripples, which mirror the blue higher up.
	NORMAL = normalize(NORMAL + VIEW * 0.1 * (1.0 - smoothstep(0.0, 0.35, abs(dot(VIEW, VIEW_MATRIX[1].xyz)))));
	// A ripple that leaned away from the eye would reflect the ground, and come out as a black speck.
	NORMAL = normalize(NORMAL + VIEW * max(0.6 * abs(dot(VIEW, VIEW_MATRIX[1].xyz)) - dot(NORMAL, VIEW), 0.0));

	float swell = patches(at * 0.5);
	float band = 1.0 - smoothstep(0.0, 2.6 * (swell * 1.5 + 0.45), detail.z);
	float amount = max(water.w * (1.0 + min(foam, 0.0)), band * max(foam, 0.0) * (swell * 0.22 + 0.42));
	float cover = smoothstep(0.0, 0.55, rippled.z * 0.18 + amount * 0.72 - 0.25) * smoothstep(0.0, 0.2, amount) * 0.9;

	float types = float(textureSize(own_color, 0).y);
	vec2 along = vec2(FRONT_FACING ? sqrt(depth / (depth + 4.0)) : 0.0, (detail.w * (types - 1.0) + 0.5) / types);
	// The colours were measured from straight above. A low view passes through more water, and sees less bed.
	float path = FRONT_FACING ? depth / mix(0.08, 1.0, abs(dot(VIEW, VIEW_MATRIX[1].xyz))) : 0.0;
	vec3 passed = texture(passed_light, vec2(sqrt(path / (path + 4.0)), along.y)).rgb;
	vec2 bent = lean * refraction * min(depth, 1.5) * 0.25 / max(away, 2.0);
	vec3 bed = textureLod(screen, SCREEN_UV + bent, 0.0).rgb * passed;
	float unreflected = 1.0 - pow(1.0 - clamp(dot(NORMAL, VIEW), 0.0, 1.0), 5.0);

	ALBEDO = mix(texture(own_color, along).rgb * tint * unreflected, vec3(0.66), cover);
	EMISSION = bed * unreflected * (1.0 - cover);
	// Water reflects 2% from straight above.
	SPECULAR = 0.354 * (1.0 - cover);
	ROUGHNESS = mix(mix(0.06, 0.2, far), 0.9, cover);
	ALPHA = smoothstep(0.0, 0.04, depth) * clamp(1.0 - still.w, 0.0, 1.0);
}
