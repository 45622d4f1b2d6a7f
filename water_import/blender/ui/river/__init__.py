"""Rivers in the sidebar."""

from ..registering import registration
from . import adding, editing, panels, sizes

register, unregister = registration(
    (*adding.CLASSES, *editing.CLASSES, *panels.CLASSES), properties=sizes.PROPERTIES
)
