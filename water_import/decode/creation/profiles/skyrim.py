"""Skyrim, with Enderal."""

from dataclasses import replace

from ....model.looks.creation import SkyrimLook
from .profile import (
    ANY_FORM,
    EPIC_AND_MICROSOFT,
    GOG,
    WATER_LINKS,
    Edition,
    GameProfile,
    GroundTextures,
    WaterLayout,
    ripple_layers,
)

ENDERAL_MASTER = "Enderal - Forgotten Stories.esm"

_ORIGINAL = Edition(
    steam_id=72850,
    folder="Skyrim",
    stores={},
    inis=("Skyrim.ini",),
    first=("Skyrim.esm",),
    always=("Update.esm",),
    is_original=True,
)
_SPECIAL = Edition(
    steam_id=489830,
    folder="Skyrim Special Edition",
    stores=GOG | EPIC_AND_MICROSOFT,
    inis=("Skyrim.ini", "SkyrimCustom.ini"),
    first=("Skyrim.esm", "Update.esm", "Dawnguard.esm", "HearthFires.esm", "Dragonborn.esm"),
    has_club_list=True,
)
_VR = Edition(
    steam_id=611670,
    folder="Skyrim VR",
    stores={},
    inis=("Skyrim.ini", "SkyrimVR.ini"),
    first=(*_SPECIAL.first, "SkyrimVR.esm"),
    own_master="SkyrimVR.esm",
    vr_archives=("skyrim_vr - main.bsa",),
)
# Without its launcher, Enderal is a mod of Skyrim.
_ENDERAL = replace(
    _ORIGINAL,
    steam_id=933480,
    folder="enderal",
    inis=("Enderal.ini",),
    always=("Update.esm", ENDERAL_MASTER),
    launcher="Enderal Launcher.exe",
    archive_owners=("e", "l"),
)
_ENDERAL_SPECIAL = replace(
    _ENDERAL,
    steam_id=976620,
    folder="Enderal Special Edition",
    stores=GOG,
    first=_SPECIAL.first,
    always=(ENDERAL_MASTER,),
    is_original=False,
)

# fmt: off
_WATER_RUNS = {
    16: ("Sun Specular Power", "Reflectivity Amount", "Fresnel Amount"),
    32: ("Above Water Fog Near", "Above Water Fog Far", "Shallow Color", "Deep Color", "Reflection Color"),
    72: ("Displacement Starting Size", "Displacement Force", "Displacement Velocity", "Displacement Falloff",
         "Displacement Dampener", "Displacement Starting Size 2", "Noise Falloff",
         *ripple_layers("Wind Direction"), *ripple_layers("Wind Speed")),
    132: ("Above Water Fog Amount",),
    140: ("Underwater Fog Amount", "Underwater Fog Near", "Underwater Fog Far", "Refraction Magnitude",
          "Specular Power"),
    164: ("Specular Radius", "Specular Brightness",
          *ripple_layers("UV Scale"), *ripple_layers("Amplitude Scale"),
          "Reflection Magnitude", "Sun Sparkle Magnitude", "Sun Specular Magnitude", "Depth Reflections",
          "Depth Refraction", "Depth Normals", "Depth Specular Lighting", "Sun Sparkle Power",
          "Flowmap Scale"),
}
# fmt: on
_KNOWN_GROUND = {
    "snow": "89b 6a1b1",
    "snow rock": "894 1b082 6a1af 7f943 8b01e f871f",
    "ice": "7506e",
    "mud": "13184 132e9 799bb 98e6c",
    "sand": "6b3cf 6b3d1 6b4c6 6dd55 c207a",
    "rock": "ae4 1301f 1cc45 2c6c6 57dd1 6de8b 6de8e 6ea83 6ea85 6ea8a 8f998 aefa2 b3bfb",
    "tundra": "c1e 24e30 300e4 75067 75069 a2741 a9e6b a9e6c",
    "forest": "137c8 137cc 13876 181f9 181fa 505f2 57dc7 58606 a7619",
    "grass": "13428 1342a 134b7 1cc43 1cc47 24e46 4fb99 579e0",
}

SKYRIM = GameProfile(
    key="skyrim",
    title="Skyrim",
    main_master="Skyrim.esm",
    headers={0.94: range(16, 45), 1.7: ANY_FORM, 1.71: ANY_FORM},
    low_ids_from=1.71,
    remade_from_form=44,
    editions=(_ENDERAL, _ENDERAL_SPECIAL, _ORIGINAL, _VR, _SPECIAL),
    archive_lists=frozenset({"sresourcearchivelist", "sresourcearchivelist2"}),
    archive_endings=(".bsa", " - textures.bsa"),
    test_files_replace_list=False,
    has_short_languages=False,
    water=WaterLayout(
        look=SkyrimLook,
        default_name="DefaultWater",
        runs=_WATER_RUNS,
        switches={},
        shortest=228,
        short_form={"Flowmap Scale": 1.0},
        flags={"dangerous": 0x01, "enable_flowmap": 0x08, "blend_normals": 0x10},
        links={**WATER_LINKS, b"XNAM": "contact_spell"},
        numbers={b"DATA": "damage_per_second"},
        unused=(b"MNAM", b"GNAM"),
    ),
    shows_interior_planes=False,
    ground=GroundTextures(
        repeats_in_a_cell=24,
        default=("landscape/dirt02.dds", "landscape/dirt02_n.dds"),
        known=_KNOWN_GROUND,
    ),
    swaps_materials=False,
    spot_flags=0x600,
    unlit_flags=0x24,
)
