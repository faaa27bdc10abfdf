"""Many boxes on the graphics card, shaded by their faces' direction and fading with distance."""

from functools import cache
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..core import axes
from ..core.level import EDGES, TRIANGLES

_VERTEX = """
void main() {
  place = pos;
  tint = color;
  gl_Position = viewProjection * vec4(pos, 1.0);
  viewDepth = gl_Position.w;
}
"""
# `look` holds: the pixels of an eye height at a depth of 1, the opacity, how much of it is left far
# away, and the brightness, or -1 to shade by direction. Things fade as that height goes from 120
# pixels to 15.
_FRAGMENT = """
void main() {
  float nearness = smoothstep(log(15.0), log(120.0), log(look.x / viewDepth));
  vec3 facing = abs(cross(dFdx(place), dFdy(place)));
  float light = dot(facing, vec3(0.5, 0.72, 1.0)) / max(facing.x + facing.y + facing.z, 1e-30);
  vec3 shown = tint.rgb * (look.w < 0.0 ? light : look.w);
  fragColor = vec4(pow(shown, vec3(2.2)), tint.a * look.y * mix(look.z, 1.0, nearness));
}
"""


@cache
def _shader() -> Any:
    types: Any = gpu.types
    between = types.GPUStageInterfaceInfo("bunker_boxes")
    for kind, name in (("VEC3", "place"), ("VEC4", "tint"), ("FLOAT", "viewDepth")):
        between.smooth(kind, name)
    info = types.GPUShaderCreateInfo()
    info.push_constant("MAT4", "viewProjection")
    info.push_constant("VEC4", "look")
    info.vertex_in(0, "VEC3", "pos")
    info.vertex_in(1, "VEC4", "color")
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "fragColor")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)


class Boxes:
    def __init__(self, corners: np.ndarray, colors: np.ndarray) -> None:
        """One RGBA colour for each box."""
        content: Any = {
            "pos": np.ascontiguousarray(axes.to_blender(corners).reshape(-1, 3), np.float32),
            "color": np.ascontiguousarray(colors.repeat(8, axis=0), np.float32),
        }
        first = 8 * np.arange(len(corners), dtype=np.int32)[:, None, None]
        self._batches = {}
        for kind, own in (("TRIS", TRIANGLES), ("LINES", EDGES)) if len(corners) else ():
            indices: Any = (first + own).reshape(-1, own.shape[1]).astype(np.int32)
            self._batches[kind] = batch_for_shader(_shader(), kind, content, indices=indices)

    def faces(self, eye: float, opacity: float) -> None:
        gpu.state.face_culling_set("BACK")
        self._draw("TRIS", eye, opacity, 1.0, -1.0)
        gpu.state.face_culling_set("NONE")

    def edges(self, eye: float, opacity: float, far: float, brightness: float = 1.0) -> None:
        self._draw("LINES", eye, opacity, far, brightness)

    def _draw(self, kind: str, eye: float, *look: float) -> None:
        if kind not in self._batches:
            return
        matrices: Any = gpu.matrix
        projection, shader = matrices.get_projection_matrix(), _shader()
        viewport: Any = gpu.state.viewport_get()
        shader.bind()
        shader.uniform_float("viewProjection", projection @ matrices.get_model_view_matrix())
        shader.uniform_float("look", (eye * projection[1][1] * viewport[3] / 2, *look))
        self._batches[kind].draw(shader)
