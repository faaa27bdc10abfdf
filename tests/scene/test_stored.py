from typing import Any

import bpy

from addon.scene.stored import Settings, Tags


def test_the_typed_views_list_what_is_stored(scene):
    own = {p.identifier for p in bpy.types.Object.bl_rna.properties if "bunker" in p.identifier}
    assert own - {"bunker_position", "bunker_size", "bunker_yaw"} == set(Tags.__annotations__)
    declared = dict(Settings.__annotations__)
    del declared["id_data"]
    names = set(scene.bunker.bl_rna.properties.keys()) - {"rna_type", "name"}
    stored = {name: type(getattr(scene.bunker, name)) for name in names}
    assert stored | {"rules": Any} == declared and "rules" in stored  # a collection
