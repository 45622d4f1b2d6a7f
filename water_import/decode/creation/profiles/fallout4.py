"""Fallout 4."""

from ....model.looks.creation import Fallout4Look
from .profile import (
    ANY_FORM,
    EPIC_AND_MICROSOFT,
    WATER_LINKS,
    Edition,
    GameProfile,
    GroundTextures,
    WaterLayout,
    ripple_layers,
)

_ADD_ONS = ("Robot", "workshop01", "Coast", "workshop02", "workshop03", "NukaWorld", "UltraHighResolution")
_FLAT = Edition(
    steam_id=377160,
    folder="Fallout4",
    stores=EPIC_AND_MICROSOFT,
    inis=("Fallout4.ini", "Fallout4Custom.ini"),
    first=("Fallout4.esm", *(f"DLC{name}.esm" for name in _ADD_ONS)),
    has_club_list=True,
)
_VR = Edition(
    steam_id=611660,
    folder="Fallout4VR",
    stores={},
    inis=(*_FLAT.inis, "Fallout4VR.ini", "Fallout4VRCustom.ini"),
    first=("Fallout4.esm", "Fallout4_VR.esm"),
    own_master="Fallout4_VR.esm",
)

# fmt: off
_WATER_RUNS = {
    0: ("Depth Amount", "Shallow Color", "Deep Color", "Color Shallow Range", "Color Deep Range",
        "Shallow Alpha", "Deep Alpha", "Alpha Shallow Range", "Alpha Deep Range",
        "Underwater Color", "Underwater Fog Amount", "Underwater Near Fog", "Underwater Far Fog"),
    52: ("Normal Magnitude", "Shallow Normal Falloff", "Deep Normal Falloff", "Reflectivity Amount",
         "Fresnel Amount", "Surface Effect Falloff", "Displacement Force", "Displacement Velocity",
         "Displacement Falloff", "Displacement Dampener", "Displacement Starting Size", "Reflection Color"),
    100: ("Sun Specular Power", "Sun Specular Magnitude", "Sun Sparkle Power", "Sun Sparkle Magnitude",
          "Interior Specular Radius", "Interior Specular Brightness", "Interior Specular Power"),
    128: (*ripple_layers("Wind Direction"), *ripple_layers("Wind Speed"), *ripple_layers("Amplitude Scale"),
          *ripple_layers("UV Scale"), *ripple_layers("Noise Falloff")),
    188: ("Silt Amount", "Silt Light Color", "Silt Dark Color"),
}
# fmt: on
_KNOWN_GROUND = {
    "asphalt": "21c68",
    "mud": "227b7 26f7f 4ddf3 55ed0 ab501 dedc4 dedc9 ecbdd ecbde 109041 109043 118017",
    "sand": "ab72c ab72e ab730 b8835 ba4e9 13574b 14bf47 14d270 166725 1e7d17",
    "rock": "1f78c 21336 4417f 84765 85b4f a7c4b a7c4c a7c4e b378b b378d b378e b37bb ba522 ba523 bc13d "
    "bc13f bc140 c55fc c55fd d0e0b dedc7 ecbdf 125c7b 12c097 1357b2 14ec5d 16692d 1793e0 1d1ad7 1d7972",
    "dried": "1d1d3 1d9b1 22b63 6e61a c55fa c55fb 10980a 118b70 127568 12756a 19df04 19df08 19df0d",
    "forest": "30888 3343c 38c05 3e1a4 4bae7 c55f3 c55f8 c55f9 121c32 125c71 12756c 12c09c 19df06",
    "grass": "44a60 121c33 12630a 12632c",
}

FALLOUT4 = GameProfile(
    key="fallout4",
    title="Fallout 4",
    main_master="Fallout4.esm",
    headers={0.95: ANY_FORM, 1.0: ANY_FORM},
    low_ids_from=1.0,
    remade_from_form=0,
    editions=(_VR, _FLAT),
    archive_lists=frozenset({"sresourceindexfilelist", "sresourcearchivelist"}),
    archive_endings=(" - main.ba2", " - textures.ba2"),
    test_files_replace_list=True,
    has_short_languages=True,
    water=WaterLayout(
        look=Fallout4Look,
        default_name="ExtOceanWater",
        runs=_WATER_RUNS,
        switches={200: "Screen Space Reflections"},
        shortest=188,
        short_form={"Silt Amount": 0.0, "Screen Space Reflections": True},
        flags={"dangerous": 0x01, "directional_sound": 0x04},
        links={**WATER_LINKS, b"XNAM": "consume_spell", b"YNAM": "contact_spell"},
        numbers={},
        unused=(b"DATA", b"GNAM"),
    ),
    shows_interior_planes=True,
    ground=GroundTextures(
        repeats_in_a_cell=12,
        default=(
            "landscape/ground/commonwealthdefault01_d.dds",
            "landscape/ground/commonwealthdefault01_n.dds",
        ),
        known=_KNOWN_GROUND,
    ),
    swaps_materials=True,
    spot_flags=0x4400,
    unlit_flags=0x100020,
)
