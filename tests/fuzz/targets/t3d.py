"""Unreal's spline text."""

from builders import unreal

from .. import imported

SETTINGS = [
    "RelativeLocation=(X=100.0,Y=-20.0,Z=5.0)",
    "RelativeRotation=(Pitch=0.0,Yaw=30.0,Roll=0.0)",
    "CurveSettings=(bUseCurveChannel=True,ChannelDepth=300.0,CurveRampWidth=800.0)",
    "WaterHeightmapSettings=(BlendMode=Min,FalloffSettings=(FalloffMode=Width,FalloffAngle=20.0))",
    'LayerWeightmapSettings=(("Mud",(FalloffWidth=100.0)))',
]


def seeds():
    curved = unreal.spline_line(unreal.SQUARE, tangents=[(900, 400, 0)] * 4)
    return [unreal.level(unreal.actor(root=SETTINGS)).encode(), unreal.actor(curved).encode("utf-16")]


def run(data, folder):
    (folder / "Lake.t3d").write_bytes(data)
    imported(folder / "Lake.t3d")
