/**
 * Bunker Colliders for Rapier: a colliders.json and its level file, as colliders in a Rapier world.
 * It imports nothing. Rapier is passed in, from whichever of its packages the game has.
 *
 * SPDX-License-Identifier: MIT
 * Copyright (c) 2026 Bunker Colliders maintainers
 *
 * Permission is hereby granted, free of charge, to any person obtaining a copy of this software
 * and associated documentation files (the "Software"), to deal in the Software without
 * restriction, including without limitation the rights to use, copy, modify, merge, publish,
 * distribute, sublicense, and/or sell copies of the Software, and to permit persons to whom the
 * Software is furnished to do so, subject to the following conditions:
 *
 * The above copyright notice and this permission notice shall be included in all copies or
 * substantial portions of the Software.
 *
 * THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING
 * BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND
 * NONINFRINGEMENT. IN NO EVENT SHALL THE AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM,
 * DAMAGES OR OTHER LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
 * OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE.
 */

/** The collision groups that colliders are members of. A Solid and a Ramp are both WALL and FLOOR. */
export const KINDS = Object.freeze({ WALL: 1, FLOOR: 2, STEP: 4, TOP: 8, GROUND: 16, TRIGGER: 32 });

/** Groups for a query or a collider of the game's that meets only some kinds, such as `WALL | GROUND`. */
export const meeting = (kinds) => (0xffff0000 | kinds) >>> 0;

// Units from the origin to the edge of the ground plane. Single precision blurs a much larger one.
const PLANE = 5000;
const SQUARE = 1e-5;
const BITS = new Map([['wall', KINDS.WALL], ['step', KINDS.STEP], ['top', KINDS.TOP]]);

const bitOf = ({ kind }) => BITS.get(kind || 'wall') ?? KINDS.FLOOR;
const aboutY = (yaw) => ({ x: 0, y: Math.sin(yaw / 2), z: 0, w: Math.cos(yaw / 2) });
const isVector = (v) => Array.isArray(v) && v.length === 3 && v.every(Number.isFinite);
const placeOf = ({ center, size, rotY, group }) => JSON.stringify([center, size, rotY ?? 0, group]);

function cuboid(RAPIER, entry, name) {
  if (!isVector(entry?.center) || !isVector(entry.size) || Math.min(...entry.size) <= 0 || !Number.isFinite(entry.rotY ?? 0)) {
    throw new TypeError(`colliders: ${name} needs finite numbers for "center", "size" and "rotY"`);
  }
  const shape = RAPIER.ColliderDesc.cuboid(...entry.size.map((width) => width / 2));
  return shape.setTranslation(...entry.center).setRotation(aboutY(entry.rotY ?? 0));
}

function wedge(RAPIER, { foot, head, width, thickness }) {
  const [x, y, z] = head.map((value, axis) => value - foot[axis]);
  const run = Math.hypot(x, z);
  // As its boxes, a slab does not reach below its foot.
  const under = thickness && thickness < y ? [[(run * thickness) / y, 0], [run, y - thickness]] : [[run, 0]];
  const corners = [[0, 0], [run, y], ...under].flatMap((corner) => [...corner, -width / 2, ...corner, width / 2]);
  return RAPIER.ColliderDesc.convexHull(Float32Array.from(corners)).setTranslation(...foot).setRotation(aboutY(Math.atan2(-z, x)));
}

/** For each collider: its shape, its kinds, and what it stands for. */
function partsOf(RAPIER, data, level) {
  if (!Array.isArray(data)) throw new TypeError('colliders: expected an array of boxes');
  const parts = [];
  const ramps = Array.isArray(level?.ramps) ? level.ramps.filter((ramp) => ramp?.entryCount > 0) : [];
  const starts = new Map(ramps.map((ramp) => [ramp.firstEntry, ramp]));
  if (ramps.some(({ firstEntry, entryCount }) => firstEntry + entryCount > data.length)) {
    throw new RangeError('colliders: the level file is from another export than the boxes. Export both again');
  }
  for (let index = 0; index < data.length; index++) {
    const [entry, ramp, source] = [data[index], starts.get(index), { index, entry: data[index] }];
    const shape = ramp ? wedge(RAPIER, ramp) : cuboid(RAPIER, entry, `entry ${index}`);
    const next = starts.has(index + 1) ? null : data[index + 1];
    const isSolid = bitOf(entry) === KINDS.WALL && next?.kind === 'floor' && placeOf(next) === placeOf(entry);
    parts.push({ shape, kinds: ramp || isSolid ? KINDS.WALL | KINDS.FLOOR : bitOf(entry), source: ramp ? { ...source, ramp } : source });
    index += ramp ? ramp.entryCount - 1 : Number(isSolid);
  }
  for (const ground of (level?.version >= 2 && level.ground) || []) {
    const shape = RAPIER.ColliderDesc.trimesh(Float32Array.from(ground.positions), Uint32Array.from(ground.indices));
    parts.push({ shape, kinds: KINDS.GROUND, source: { index: -1, ground } });
  }
  if (Number.isFinite(level?.groundPlane)) {
    const shape = RAPIER.ColliderDesc.cuboid(PLANE, 1, PLANE).setTranslation(0, level.groundPlane - 1, 0);
    parts.push({ shape, kinds: KINDS.FLOOR, source: { index: -1 } });
  }
  for (const [index, trigger] of (level?.triggers ?? []).entries()) {
    // A character is a kinematic body, which Rapier does not try against fixed sensors unless asked.
    const shape = cuboid(RAPIER, trigger, `trigger ${index}`).setSensor(true).setActiveCollisionTypes(RAPIER.ActiveCollisionTypes.ALL);
    parts.push({ shape: shape.setActiveEvents(RAPIER.ActiveEvents.COLLISION_EVENTS), kinds: KINDS.TRIGGER, source: { index: -1, trigger } });
  }
  return parts;
}

export class RapierLevel {
  /** Adds the level to `physics`. If the data is bad, it throws before it adds anything. */
  constructor(RAPIER, physics, data, level = null) {
    Object.assign(this, { physics, bodies: new Map(), _sources: new Map() });
    const parts = partsOf(RAPIER, data, level);
    this._fixed = physics.createRigidBody(RAPIER.RigidBodyDesc.fixed());
    for (const { shape, kinds, source } of parts) {
      const group = typeof source.entry?.group === 'string' && source.entry.group;
      if (group && !this.bodies.has(group)) this.bodies.set(group, physics.createRigidBody(RAPIER.RigidBodyDesc.kinematicPositionBased()));
      const collider = physics.createCollider(shape.setCollisionGroups(((kinds << 16) | 0xffff) >>> 0), this.bodies.get(group) ?? this._fixed);
      this._sources.set(collider.handle, source);
    }
  }

  /** What one of Rapier's colliders stands for, or undefined if it is not the level's. */
  sourceOf(collider) {
    return this._sources.get(collider.handle);
  }

  _body(group) {
    if (!this.bodies.has(group)) throw new RangeError(`colliders: no box is in the group ${JSON.stringify(group)}`);
    return this.bodies.get(group);
  }

  setEnabled(group, on) {
    const body = this._body(group);
    for (let n = 0; n < body.numColliders(); n++) body.collider(n).setEnabled(Boolean(on));
  }

  /** Where a group is after the next step, from where it was exported. */
  setMatrix(group, matrix) {
    const [body, e] = [this._body(group), matrix?.elements];
    if (e?.length !== 16) throw new TypeError('colliders: expected a THREE.Matrix4, such as an object\'s matrixWorld');
    const strays = [e[1], e[4], e[6], e[9], e[5] - 1, e[0] - e[10], e[2] + e[8], Math.hypot(e[0], e[8]) - 1, 0 * (e[12] + e[13] + e[14])];
    if (!strays.every((value) => Math.abs(value) < SQUARE)) throw new RangeError('colliders: in Rapier, a group can only move, and turn about Y');
    body.setNextKinematicTranslation({ x: e[12], y: e[13], z: e[14] });
    body.setNextKinematicRotation(aboutY(Math.atan2(e[8], e[0])));
  }

  /** Takes it all out of Rapier's world again. */
  remove() {
    for (const body of [this._fixed, ...this.bodies.values()]) this.physics.removeRigidBody(body);
  }
}
