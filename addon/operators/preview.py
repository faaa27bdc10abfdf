"""The modal play-test. It only turns events into input for Play."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy.types import Event

from ..checks.finding import Finding
from ..core.avatar import Marker
from ..core.errors import BadInput
from ..core.jobs import Job
from ..scene import results
from ..scene.reading import cache, ground, markers
from ..scene.reading.snapshot import collect
from ..scene.stored import Context, settings_of
from ..simulation.play import Play
from ..simulation.world import cone
from ..viewport import playing, view
from .autofit import refit_if_asked
from .long_running import LongOperator

_MOVES = {"W": (0, 1), "S": (0, -1), "A": (-1, 0), "D": (1, 0)}
_MOVES |= {"UP_ARROW": (0, 1), "DOWN_ARROW": (0, -1), "LEFT_ARROW": (-1, 0), "RIGHT_ARROW": (1, 0)}
_BUTTONS = "LEFTMOUSE", "MIDDLEMOUSE", "RIGHTMOUSE"
_LOOK_SPEED = 0.0025  # radians a pixel
_KEYS = "WASD/Arrows Move   Shift Run   Space Jump   Click Fire   B Burst   E Open/Shut   "
_KEYS += "T Target   R Respawn   "
_STATUS = {
    False: _KEYS + "V Eye/Viewpoint   Tab First Person   Esc Leave",
    True: _KEYS + "Tab Outside View   Esc Leave",
}

_running: list["_Run"] = []

_NO_VIEWPORT = "The preview needs a 3D Viewport. Start it from the Colliders tab"


class _Run:
    """Holds all that a preview borrows from Blender, and gives it back in `stop`."""

    def __init__(self, context: Context, first_person: bool, finding: Finding | None) -> None:
        snapshot = collect(context.view_layer)
        world = markers.world_of(context.view_layer, snapshot)
        spawn = markers.start(context.view_layer, snapshot)
        if finding:
            world = replace(world, avatar=replace(world.avatar, body="GAME"))
            spawn = Marker("", finding.point)
        targets = [] if finding else markers.find(snapshot, "TARGET")
        self.play = Play(world, spawn, targets, finding.witness if finding else None)
        self.window, self.workspace = context.window, context.workspace
        self.scene_uid, self.screen = context.scene.session_uid, context.screen.as_pointer()
        self.area, self.region = context.area, view.main_region(context.area)
        self.camera = view.Borrowed(context.space_data, self.region)
        self.shown = playing.Shown(
            self.play, self.region.as_pointer(), self.scene_uid, len(snapshot.refusals)
        )
        self.held: set[str] = set()
        self.is_grabbing = False
        self.clock = time.monotonic()
        self.timer = context.window_manager.event_timer_add(1 / 60, window=context.window)
        playing.shown = self.shown
        _running.append(self)
        self.camera.bring_into_view(self.play.state.eye, 8 * world.avatar.eye)
        self.set_first_person(first_person)

    def is_intact(self) -> bool:
        """False once the scene, the workspace or the viewport is no longer the one it began in."""
        window = self.window
        return (
            window in cache.windows()
            and window.scene.session_uid == self.scene_uid
            and window.screen.as_pointer() == self.screen
            and self.area in window.screen.areas[:]
            and self.area.type == "VIEW_3D"
            and self.region in self.area.regions[:]
        )

    def stop(self) -> None:
        if self not in _running:
            return
        _running.remove(self)
        playing.shown = None
        bpy.data.window_managers[0].event_timer_remove(self.timer)
        if self.window in cache.windows():
            self.window.cursor_modal_restore()
        with suppress(ReferenceError):
            self.workspace.status_text_set(None)
        self.camera.give_back()
        cache.redraw()

    def set_first_person(self, on: bool) -> None:
        if self.shown.first_person and not on:
            self.camera.step_outside(self.play.state.eye)
        elif on:
            self.camera.step_inside(self.play.world.avatar.radius)
        self.shown.first_person = on
        self.window.cursor_modal_set("NONE" if on else "CROSSHAIR")
        self.workspace.status_text_set(_STATUS[on])
        self.tick()

    def tick(self) -> None:
        play, now = self.play, time.monotonic()
        before = play.state
        if not self.shown.first_person and play.move != (0, 0):
            play.yaw = self.camera.heading()
        play.advance(now - self.clock)
        self.clock = now
        if self.shown.first_person:
            self.camera.look_from(play.state.view, play.yaw, play.pitch)
        elif play.state.eye != before.eye:
            self.camera.shift(np.subtract(play.state.eye, before.eye))
        if play.state != before:
            self.area.tag_redraw()

    def sight(self, event: Event) -> tuple[np.ndarray, np.ndarray]:
        if self.shown.first_person:
            return np.array(self.play.state.eye), self.play.ahead
        return view.picking_ray(view.region_under(self.area, event) or self.region, event)

    def aim_point(self, context: Context, event: Event) -> np.ndarray:
        origin, way = self.sight(event)
        world = self.play.world
        casters = world.walls, world.floors, world.ground, self.play.targets
        reach = [rays.cast(origin, way).distances[0] for rays in casters]
        reach.append(view.model_distance(context, origin, way))
        reach.append(view.plane_distance(origin, way, world.ground.plane))
        return origin + way * min(*reach, 1e5)

    def fire(self, context: Context, event: Event, burst: bool) -> None:
        origin, way = self.sight(event)
        if self.shown.from_eye and not self.shown.first_person:
            origin = np.array(self.play.state.eye)
            way = self.aim_point(context, event) - origin
        settings = settings_of(context.scene)
        if burst:
            way = cone(way, settings.burst_angle, settings.burst_count, settings.burst_seed)
        self.play.fire(origin, way)

    def add_target(self, context: Context, event: Event) -> None:
        x, y, z = self.aim_point(context, event).tolist()
        eye = self.play.state.eye
        ground = float(self.play.world.heights((x, y + 0.01, z))[0])
        feet = x, ground if ground > -math.inf else y, z
        name = f"Dummy {len(self.play.markers) + 1}"
        facing = math.atan2(x - eye[0], z - eye[2])
        self.play.place_targets([*self.play.markers, Marker(name, feet, facing)])

    def press(self, context: Context, event: Event) -> None:
        if event.type in ("LEFTMOUSE", "B"):
            self.fire(context, event, burst=event.type == "B")
        elif event.type == "E":
            self.play.use(*self.sight(event))
        elif event.type == "SPACE":
            self.play.jumping = True
        elif event.type == "T":
            self.add_target(context, event)
        elif event.type == "V":
            self.shown.from_eye = not self.shown.from_eye
        elif event.type == "TAB":
            self.set_first_person(not self.shown.first_person)
        elif event.type == "R":
            before = self.play.state.eye
            self.play.respawn()
            self.camera.shift(np.subtract(self.play.state.eye, before))
        self.area.tag_redraw()

    def grab_pointer(self, context: Context) -> None:
        if self.shown.first_person and not self.is_grabbing:
            with context.temp_override(window=self.window, area=self.area, region=self.region):
                cast(Any, bpy.ops).bunker.look("INVOKE_DEFAULT")

    def steer(self) -> None:
        right, forward = np.sign(np.sum([(0, 0), *(_MOVES[key] for key in self.held)], axis=0))
        self.play.move = int(right), int(forward)


def stop_all(*_: object) -> None:
    for run in list(_running):
        run.stop()


class BUNKER_OT_preview(LongOperator):
    """Walk and shoot among the colliders by the game's rules. The keys show in the status bar"""

    bl_idname = "bunker.preview"
    bl_label = "Preview Colliders"
    bl_options: Any = set()
    modes = ()

    first_person: BoolProperty(
        name="First Person", description="Start at the avatar's eye", options={"SKIP_SAVE"}
    )

    replay: BoolProperty(
        name="Replay", description="Show the chosen finding happening", options={"SKIP_SAVE"}
    )

    @classmethod
    def lacks(cls, context: Context) -> str:
        return "" if context.area and context.area.type == "VIEW_3D" else _NO_VIEWPORT

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        if properties.replay:
            return "Watch it happen in the preview. R shows it again"
        return (
            "Walk and shoot from the avatar's eye" if properties.first_person else str(cls.__doc__)
        )

    _run: _Run | None = None

    def run(self, context: Context) -> str:
        raise BadInput(_NO_VIEWPORT)

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if not context.area or context.area.type != "VIEW_3D":
            return self.execute(context)
        stop_all()
        if not self.replay:
            refit_if_asked(context)
        result = self.start(context)
        return self._play(context, is_modal=False) if "FINISHED" in result else result

    def work(self, context: Context) -> Job[str]:
        """What may take long before play begins."""
        yield from ground.prepare(cache.current(context.view_layer))
        return ""

    def _play(self, context: Context, is_modal: bool) -> set[Any]:
        report = results.of(context.scene).report if self.replay else None
        try:
            self._run = _Run(context, self.first_person, report.shown if report else None)
        except Exception as error:
            stop_all()
            return self.refuse(error)
        if not is_modal:
            context.window_manager.modal_handler_add(self)
        self._run.grab_pointer(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        if self._run:
            self._run.stop()
        else:
            super().cancel(context)

    def modal(self, context: Context, event: Event) -> set[Any]:
        if (run := self._run) is None:
            result = super().modal(context, event)
            return self._play(context, is_modal=True) if "FINISHED" in result else result
        leaving = event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS"
        leaving = leaving and not view.is_navigation(event)
        if leaving or run not in _running or not run.is_intact():
            run.stop()
            return {"CANCELLED"}
        try:
            return self._handle(run, context, event)
        except Exception as error:
            run.stop()
            return self.refuse(error)

    def _handle(self, run: _Run, context: Context, event: Event) -> set[Any]:
        run.tick()  # first, so that the time gone by counts under the keys held then
        outside = not run.shown.first_person
        if event.type.startswith("TIMER"):
            return {"PASS_THROUGH"}
        run.play.running = event.shift
        if event.type in _MOVES and event.value in ("PRESS", "RELEASE"):
            (run.held.add if event.value == "PRESS" else run.held.discard)(event.type)
        navigates = view.is_navigation(event)
        if event.type == "WINDOW_DEACTIVATE" or (outside and navigates and event.type in _BUTTONS):
            run.held.clear()  # their releases will go elsewhere
        run.steer()
        if outside and navigates:
            return {"PASS_THROUGH"}
        if event.value == "PRESS" and not event.is_repeat:
            if outside and event.type == "LEFTMOUSE" and not view.region_under(run.area, event):
                run.stop()
                return {"CANCELLED", "PASS_THROUGH"}
            run.press(context, event)
            run.grab_pointer(context)
        return {"RUNNING_MODAL"}


class BUNKER_OT_look(bpy.types.Operator):
    """Turn the avatar with the mouse, for as long as the preview is in first person"""

    # Blender grabs the pointer for an operator's whole life, so that takes one of its own.
    bl_idname = "bunker.look"
    bl_label = "Look Around"
    bl_options = {"INTERNAL", "BLOCKING", "GRAB_CURSOR"}

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if not _running:
            return {"CANCELLED"}
        self._run, self._pointer = _running[-1], (event.mouse_x, event.mouse_y)
        self._run.is_grabbing = True
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        run = self._run
        if run not in _running or not run.shown.first_person:
            run.is_grabbing = False
            return {"CANCELLED", "PASS_THROUGH"}
        if event.type == "MOUSEMOVE":
            (x, y), self._pointer = self._pointer, (event.mouse_x, event.mouse_y)
            run.play.look((x - event.mouse_x) * _LOOK_SPEED, (event.mouse_y - y) * _LOOK_SPEED)
        return {"PASS_THROUGH"}


CLASSES = BUNKER_OT_preview, BUNKER_OT_look
