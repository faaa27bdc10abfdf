/**
 * Bunker Colliders for three.js: shots, ground and push-out against a colliders.json.
 * Needs three r128 or later, and three-mesh-bvh 0.4.3 or later.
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
import * as THREE from 'three';
import { MeshBVH } from 'three-mesh-bvh';

// The types, and what each call takes and gives, are in colliders.d.ts.

const DEFAULTS = {
  radius: 1.6,
  eye: 5.7,
  step: 0.5,
  /** Rounds the body's ends. */
  capsule: false,
  passes: 3,
  /** Deeper in a box than this after the passes, a move is taken back. */
  stuck: 1e-3,
  gravity: 32,
  /** The upward speed at take-off. */
  jump: 10,
  /** A walking player stays on ground that drops this much in a frame. */
  snap: 0.5,
  /** How far below the eye the ground ray starts. */
  rayDrop: 0,
  /** The game's frames a second, and whether `move` splits a longer frame into such. */
  rate: 60,
  split: false,
  /** The height of other ground under a point. */
  terrain: null,
};

// A box is this many numbers: centre, half sizes, and the cosine and sine of its turn.
const STRIDE = 8;
// An item in a cell is a box's index and its bounds.
const ITEM = 7;
const TIE = 1e-9;
// A box's flags.
const [OFF, TOP] = [1, 2];
const LEVEL_VERSION = 2;
// Of Ground in one level, as in the add-on.
const MOST_TRIANGLES = 500000;
// Of one frame. A tab that slept for an hour must not freeze on waking.
const MOST_PARTS = 600;
const DOWN = new THREE.Vector3(0, -1, 0);
const COLORS = { wall: 0xb81742, top: 0xfafc61, step: 0x75e8fc, floor: 0x004de0 };
const GROUND_COLOR = 0x8a5a2b;

const isVector = (v) => Array.isArray(v) && v.length === 3 && [...v].every(Number.isFinite);

function validate(data, noun = 'entry') {
  if (!Array.isArray(data)) throw new TypeError('colliders: expected an array of boxes');
  for (const [index, entry] of data.entries()) {
    const demand = (ok, field, wanted) => {
      if (!ok) throw new TypeError(`colliders: ${noun} ${index}: "${field}" must be ${wanted}`);
    };
    demand(isVector(entry?.center), 'center', 'three finite numbers');
    demand(isVector(entry.size) && Math.min(...entry.size) > 0, 'size', 'three numbers above 0');
    demand(Number.isFinite(entry.rotY ?? 0), 'rotY', 'a finite number of radians');
    demand(typeof (entry.kind ?? '') === 'string', 'kind', 'text');
  }
}

function validateGround(meshes) {
  if (!Array.isArray(meshes)) throw new TypeError('colliders: the level file needs a list for "ground"');
  let triangles = 0;
  for (const [index, mesh] of meshes.entries()) {
    const name = `colliders: ground ${index} (${JSON.stringify(mesh?.name ?? 'Ground')})`;
    const demand = (field, test, wanted) => {
      const list = mesh?.[field];
      if (!Array.isArray(list) || !list.length || list.length % 3) throw new TypeError(`${name}: "${field}" must be a flat list of numbers in threes`);
      const at = list.findIndex((value) => !test(value));
      if (at >= 0) throw new TypeError(`${name}: "${field}" holds ${list[at]} at place ${at}, and must hold ${wanted}`);
    };
    demand('positions', Number.isFinite, 'finite numbers');
    const count = mesh.positions.length / 3;
    demand('indices', (value) => Number.isInteger(value) && value >= 0 && value < count, `whole numbers from 0 to ${count - 1}`);
    triangles += mesh.indices.length / 3;
    if (triangles > MOST_TRIANGLES) throw new RangeError(`${name} goes above the limit of ${MOST_TRIANGLES} triangles. Decimate it, or split the level`);
  }
}

function store(boxes, index, { center, size, rotY }) {
  const turn = [Math.cos(rotY ?? 0), Math.sin(rotY ?? 0)];
  boxes.set([...center, size[0] / 2, size[1] / 2, size[2] / 2, ...turn], index * STRIDE);
}

function validateMatrix(matrix) {
  if (matrix?.elements?.length !== 16) throw new TypeError('colliders: expected a THREE.Matrix4, such as an object\'s matrixWorld');
}

/** An entry under a matrix. */
function placed(entry, index, matrix) {
  const own = new THREE.Matrix4().makeRotationY(entry.rotY ?? 0);
  own.scale(new THREE.Vector3(...entry.size)).premultiply(matrix);
  // Not extractBasis, which gives a unit cube's axes for a flat matrix.
  const [x, y, z] = [0, 1, 2].map((column) => new THREE.Vector3().setFromMatrixColumn(own, column));
  // After a quarter turn about X or Z, another of the box's axes is the upright one.
  const up = [y, x, z].find((edge) => Math.hypot(edge.x, edge.z) < 1e-5 * edge.length());
  const [along, across] = [x, y, z].filter((edge) => edge !== up);
  const square = (a, b) => Math.abs(a.dot(b)) < 1e-5 * a.length() * b.length();
  const center = new THREE.Vector3(...entry.center).applyMatrix4(matrix).toArray();
  if (!up || !square(along, across) || !square(along, up) || !square(across, up) || !isVector(center)) {
    throw new RangeError(`colliders: entry ${index}: the matrix tilts, shears or flattens it`);
  }
  const size = [along.length(), up.length(), across.length()];
  return { ...entry, center, size, rotY: Math.atan2(-along.z, along.x) };
}

const grown = (value, n) => value + (n < 3 ? -1 : 1) * (Math.abs(value) + 1) * 1e-6;

/** A box's world-aligned bounds: three lower numbers, then three upper, safe in float32. */
function boundsOf(boxes, index) {
  const [x, y, z, hx, hy, hz, cos, sin] = boxes.subarray(index * STRIDE, (index + 1) * STRIDE);
  const rx = hx * Math.abs(cos) + hz * Math.abs(sin);
  const rz = hx * Math.abs(sin) + hz * Math.abs(cos);
  return [x - rx, y - hy, z - rz, x + rx, y + hy, z + rz].map(grown);
}

/**
 * The tree only finds boxes, each by one triangle across its bounds. Hits are then exact, so it
 * does no harm that a box has left its place there. Such boxes are in `moved`, and are all tried.
 */
class Rays {
  constructor(boxes, flags, indices, boundsAt = boundsOf) {
    this.boxes = boxes;
    this.flags = flags;
    this.moved = [];
    this.inverse = new THREE.Vector3();
    this.indices = Uint32Array.from(indices);
    if (!indices.length) return;
    const positions = new Float32Array(indices.length * 9);
    indices.forEach((index, n) => {
      const bounds = boundsAt(boxes, index);
      for (let k = 0; k < 9; k++) positions[n * 9 + k] = bounds[k < 6 ? k : k - 3];
    });
    const geometry = new THREE.BufferGeometry();
    geometry.setAttribute('position', new THREE.BufferAttribute(positions, 3));
    const tree = new MeshBVH(geometry);
    this.indices = this.indices.map((_, n) => indices[geometry.index.getX(n * 3) / 3]);
    const callbacks = {
      boundsTraverseOrder: (bounds) => this.enterBounds(bounds),
      intersectsBounds: (_bounds, _isLeaf, distance) => distance <= this.distance + TIE,
      intersectsRange: (offset, count) => {
        for (let n = offset; n < offset + count; n++) this.enterBox(this.indices[n]);
        return false;
      },
      // Recent versions copy this object for each ray and set these. Adding them there is slow.
      intersectsPrimitive: undefined,
      scratchPrimitive: undefined,
      iterate: undefined,
    };
    // Before 0.5, shapecast took a mesh first.
    const parameters = tree.shapecast.length === 4 ? [null, callbacks] : [callbacks];
    this.search = () => tree.shapecast(...parameters);
  }

  /** Leaves the result in `index` (-1 for a miss), `distance` and `axis`. */
  cast(origin, way, far, passes = OFF) {
    this.passes = passes;
    this.origin = origin;
    this.way = way;
    this.inverse.set(1 / way.x, 1 / way.y, 1 / way.z);
    this.index = -1;
    this.distance = Math.min(far, Number.MAX_VALUE);
    this.search?.();
    for (let n = 0; n < this.moved.length; n++) this.enterBox(this.moved[n]);
  }

  /** The bounds are grown, so a ray that runs exactly along one may be called a miss. */
  enterBounds({ min, max }) {
    const { origin, inverse } = this;
    const x = ((inverse.x < 0 ? max.x : min.x) - origin.x) * inverse.x;
    const y = ((inverse.y < 0 ? max.y : min.y) - origin.y) * inverse.y;
    const z = ((inverse.z < 0 ? max.z : min.z) - origin.z) * inverse.z;
    let near = x > y ? x : y;
    if (z > near) near = z;
    if (near < 0) near = 0;
    const inside =
      near <= ((inverse.x < 0 ? min.x : max.x) - origin.x) * inverse.x &&
      near <= ((inverse.y < 0 ? min.y : max.y) - origin.y) * inverse.y &&
      near <= ((inverse.z < 0 ? min.z : max.z) - origin.z) * inverse.z;
    return inside ? near : Infinity;
  }

  enterBox(index) {
    const { origin, way, boxes } = this;
    const at = index * STRIDE;
    const [cos, sin] = [boxes[at + 6], boxes[at + 7]];
    const x = origin.x - boxes[at];
    const y = origin.y - boxes[at + 1];
    const z = origin.z - boxes[at + 2];
    // Seen from above, most boxes lie well off the ray's line.
    if (Math.abs(x * way.z - z * way.x) > boxes[at + 3] + boxes[at + 5]) return;
    if (this.flags[index] & this.passes) return;
    const u = x * cos - z * sin;
    const v = x * sin + z * cos;
    this.near = -Infinity;
    this.far = Infinity;
    this.clip(-boxes[at + 3] - u, boxes[at + 3] - u, way.x * cos - way.z * sin, 0);
    this.clip(-boxes[at + 4] - y, boxes[at + 4] - y, way.y, 1);
    this.clip(-boxes[at + 5] - v, boxes[at + 5] - v, way.x * sin + way.z * cos, 2);
    // A ray that starts inside has its entry behind it. Of equal hits, the first listed wins.
    if (this.near < -TIE || this.near > this.far) return;
    const distance = Math.max(this.near, 0);
    const wins = this.index < 0 || index < this.index ? TIE : -TIE;
    if (distance > this.distance + wins) return;
    this.index = index;
    this.distance = distance;
    this.axis = this.nearAxis;
  }

  /** Narrows the stretch of the ray to where it lies between two planes. */
  clip(low, high, speed, axis) {
    if (speed === 0) {
      if (low > 0 || high < 0) this.far = -Infinity;
      return;
    }
    const near = (speed > 0 ? low : high) / speed;
    const far = (speed > 0 ? high : low) / speed;
    if (far < this.far) this.far = far;
    if (near > this.near) {
      this.near = near;
      this.nearAxis = axis;
    }
  }
}

function triangleBounds(corners, index) {
  const [low, high] = [Math.min, Math.max].map((pick) => (at) => pick(corners[at], corners[at + 3], corners[at + 6]));
  const at = index * 9;
  return [low(at), low(at + 1), low(at + 2), high(at), high(at + 1), high(at + 2)].map(grown);
}

/** The same for the Ground's triangles, nine numbers each. Both of their sides count. */
class GroundRays extends Rays {
  constructor(meshes) {
    const owners = meshes.flatMap((mesh) => Array(mesh.indices.length / 3).fill(mesh));
    const corners = new Float64Array(owners.length * 9);
    let at = 0;
    for (const { positions, indices } of meshes) {
      for (const index of indices) for (let axis = 0; axis < 3; axis++) corners[at++] = positions[index * 3 + axis];
    }
    super(corners, null, [...owners.keys()], triangleBounds);
    // In the tree's order, so that a leaf's triangles lie together in memory.
    this.owners = Array.from(this.indices, (index) => owners[index]);
    this.corners = this.boxes = corners.map((_, n) => corners[this.indices[Math.floor(n / 9)] * 9 + (n % 9)]);
    this.indices = this.indices.map((_, n) => n);
    this.triangle = new THREE.Triangle();
  }

  /** Möller and Trumbore's test, a little wide so that no ray slips between two triangles. */
  enterBox(index) {
    const { origin, way, corners: c } = this;
    const at = index * 9;
    const ax = c[at + 3] - c[at], ay = c[at + 4] - c[at + 1], az = c[at + 5] - c[at + 2];
    const bx = c[at + 6] - c[at], by = c[at + 7] - c[at + 1], bz = c[at + 8] - c[at + 2];
    const x = origin.x - c[at], y = origin.y - c[at + 1], z = origin.z - c[at + 2];
    const px = way.y * bz - way.z * by, py = way.z * bx - way.x * bz, pz = way.x * by - way.y * bx;
    const scale = 1 / (ax * px + ay * py + az * pz);
    const u = (x * px + y * py + z * pz) * scale;
    if (!(u >= -TIE && u <= 1 + TIE)) return;
    const qx = y * az - z * ay, qy = z * ax - x * az, qz = x * ay - y * ax;
    const v = (way.x * qx + way.y * qy + way.z * qz) * scale;
    const distance = (bx * qx + by * qy + bz * qz) * scale;
    if (!(v >= -TIE && u + v <= 1 + TIE && distance >= -TIE && distance <= this.distance)) return;
    this.index = index;
    this.distance = Math.max(distance, 0);
    // From the corners, and not from the distance, so that level ground has its exact height.
    this.height = c[at + 1] + u * ay + v * by;
  }

  /** Of the triangle that was hit, either way round. */
  normal() {
    const { triangle, corners, index } = this;
    [triangle.a, triangle.b, triangle.c].forEach((corner, n) => corner.fromArray(corners, index * 9 + n * 3));
    return triangle.getNormal(new THREE.Vector3());
  }
}

/** A spatial hash, seen from above, so that a push-out visits only the boxes nearby. */
class Cells {
  constructor(boxes, indices) {
    const bounds = indices.map((index) => boundsOf(boxes, index));
    const widths = bounds.map((b) => Math.max(b[3] - b[0], b[5] - b[2])).sort((a, b) => a - b);
    this.size = widths[widths.length >> 1] ?? 1;
    this.mask = 2 ** Math.ceil(Math.log2(2 * indices.length + 1)) - 1;
    // The slot after the last is for boxes too big to file, and the one after that lists all.
    this.giants = this.mask + 1;
    this.all = this.mask + 2;
    const lists = Array.from({ length: this.all }, () => []);
    bounds.forEach((b, n) => {
      const [x0, , z0, x1, , z1] = b.map((value) => Math.floor(value / this.size));
      if ((x1 - x0 + 1) * (z1 - z0 + 1) > 4096) return lists[this.giants].push(n);
      for (let x = x0; x <= x1; x++) {
        for (let z = z0; z <= z1; z++) lists[this.slot(x, z)].push(n);
      }
    });
    lists.push([...indices.keys()]);
    // A slot's items run from starts[slot] to starts[slot + 1], by ascending index. Each holds
    // its box's bounds too, so that most boxes are ruled out without a fetch from elsewhere.
    const filed = lists.flat();
    this.items = new Float32Array(filed.length * ITEM);
    filed.forEach((n, at) => this.items.set([indices[n], ...bounds[n]], at * ITEM));
    this.starts = new Int32Array(lists.length + 1);
    lists.forEach((list, slot) => (this.starts[slot + 1] = this.starts[slot] + list.length * ITEM));
    this.found = new Int32Array(1200);
  }

  slot(x, z) {
    return (Math.imul(x, 73856093) + z) & this.mask;
  }

  /** Fills `found` with slots that hold every box within a radius, and returns how many. */
  near({ x, z }, radius) {
    const { found, size } = this;
    const usable = radius < 16 * size && Math.abs(x) + Math.abs(z) < 2 ** 30 * size;
    let count = 0;
    found[count++] = usable ? this.giants : this.all;
    for (let i = Math.floor((x - radius) / size); usable && i <= (x + radius) / size; i++) {
      for (let j = Math.floor((z - radius) / size); j <= (z + radius) / size; j++) {
        found[count++] = this.slot(i, j);
      }
    }
    return count;
  }
}

const stopsShots = (kind) => kind === 'wall';
const carries = (kind) => kind !== 'wall';
const pushes = (kind) => kind === 'wall' || kind === 'top';

const defined = (settings) => Object.fromEntries(Object.entries(settings ?? {}).filter(([, value]) => value !== undefined));

export class ColliderWorld {
  constructor(data, settings = {}) {
    validate(data);
    this.settings = { ...DEFAULTS, ...defined(settings) };
    this.spawns = [];
    this._triggers = [];
    this._ground = null;
    this._kinds = data.map((entry) => entry.kind || 'wall');
    this._flags = Uint8Array.from(this._kinds, (kind) => (kind === 'top' ? TOP : 0));
    this._boxes = new Float64Array(data.length * STRIDE);
    this._groups = new Map();
    data.forEach((entry, index) => {
      store(this._boxes, index, entry);
      if (!entry.group || typeof entry.group !== 'string') return;
      if (!this._groups.has(entry.group)) this._groups.set(entry.group, { members: [], isMoved: false });
      const pose = { center: [...entry.center], size: [...entry.size], rotY: entry.rotY };
      this._groups.get(entry.group).members.push({ index, pose });
    });
    const where = (test) => [...data.keys()].filter((index) => test(this._kinds[index]));
    this._walls = new Rays(this._boxes, this._flags, where(stopsShots));
    this._floors = new Rays(this._boxes, this._flags, where(carries));
    this._cells = new Cells(this._boxes, where(pushes));
    this._movedPushers = [];
    this._push = { x: 0, z: 0 };
    this._scratch = new THREE.Vector3();
  }

  /** A world with the avatar, the ground, the spawns and the triggers of a level file. */
  static fromLevel(data, level, settings = {}) {
    const demand = (ok, what) => {
      if (!ok) throw new TypeError(`colliders: the level file ${what}`);
    };
    demand(Number.isFinite(level?.version), 'has no "version". Give the parsed NAME.level.json');
    demand(level.version <= LEVEL_VERSION, 'is newer than this colliders.js. Save the module again');
    const [avatar, plane] = [level.avatar ?? {}, level.groundPlane ?? null];
    const [spawns, triggers] = [level.spawns ?? [], level.triggers ?? []];
    demand(typeof avatar === 'object' && !Array.isArray(avatar), 'needs fields for "avatar", like {"eye": 5.7}');
    // The game may keep fields of its own there.
    const known = Object.keys(DEFAULTS).filter((name) => typeof DEFAULTS[name] === 'number');
    for (const name of [...known, 'speed', 'run']) demand(Number.isFinite(avatar[name] ?? 0), `needs a finite number for "${name}"`);
    const numbers = Object.fromEntries(Object.entries(avatar).filter(([, value]) => Number.isFinite(value)));
    demand(Number.isFinite(plane ?? 0), 'needs a finite number for "groundPlane"');
    demand(Array.isArray(triggers), 'needs a list for "triggers"');
    demand(Array.isArray(spawns) && spawns.every((spawn) => isVector(spawn?.position)), 'has a spawn with no "position"');
    validate(triggers, 'trigger');
    // In version 1, that name is free for a field of the game's own.
    const ground = (level.version >= 2 ? level.ground : null) ?? [];
    validateGround(ground);
    const terrain = (origin) => {
      const height = settings?.terrain?.(origin) ?? null;
      return plane !== null && origin.y >= plane ? Math.max(plane, height ?? plane) : height;
    };
    const world = new this(data, { ...numbers, capsule: avatar.body === 'capsule', ...defined(settings), terrain });
    return Object.assign(world, { spawns, _triggers: triggers, _ground: ground.length ? new GroundRays(ground) : null });
  }

  get groups() {
    return [...this._groups.keys()];
  }

  _group(name) {
    const group = this._groups.get(name);
    if (!group) throw new RangeError(`colliders: no box is in the group ${JSON.stringify(name)}`);
    return group;
  }

  /** While a group is off, its boxes stop, push and carry nothing. */
  setEnabled(name, on) {
    for (const { index } of this._group(name).members) {
      this._flags[index] = (this._flags[index] & ~OFF) | (on ? 0 : OFF);
    }
  }

  /** Moves a group from where it was exported. The matrix must leave its boxes upright. */
  setMatrix(name, matrix) {
    const group = this._group(name);
    validateMatrix(matrix);
    const entries = group.members.map(({ index, pose }) => placed(pose, index, matrix));
    group.members.forEach(({ index }, n) => store(this._boxes, index, entries[n]));
    const isMoved = matrix.elements.some((value, n) => value !== (n % 5 ? 0 : 1));
    if (isMoved === group.isMoved) return;
    group.isMoved = isMoved;
    const moved = [...this._groups.values()].flatMap((other) => (other.isMoved ? other.members : []));
    const where = (test) => moved.map(({ index }) => index).filter((index) => test(this._kinds[index]));
    this._walls.moved = where(stopsShots);
    this._floors.moved = where(carries);
    this._movedPushers = where(pushes);
  }

  /** The first wall or Ground along a ray. Boxes that the ray starts inside do not count. */
  raycast(origin, direction, far = Infinity, options = undefined) {
    const way = this._scratch.copy(direction).normalize();
    let rays = this._walls;
    rays.cast(origin, way, far);
    if (options?.floors) {
      this._floors.cast(origin, way, rays.distance, OFF | TOP);
      const isNearer = rays.index < 0 || this._floors.distance < rays.distance - TIE;
      if (this._floors.index >= 0 && isNearer) rays = this._floors;
    }
    const { index, distance, axis } = rays;
    const land = this._ground;
    land?.cast(origin, way, index < 0 ? far : distance - TIE);
    if (land?.index >= 0) {
      const [point, normal] = [origin.clone().addScaledVector(way, land.distance), land.normal()];
      if (normal.dot(way) > 0) normal.negate();
      return { index: -1, distance: land.distance, point, normal, ground: land.owners[land.index] };
    }
    if (index < 0) return null;
    const [cos, sin] = [this._boxes[index * STRIDE + 6], this._boxes[index * STRIDE + 7]];
    const normal = new THREE.Vector3(0, 1, 0);
    if (axis === 0) normal.set(cos, 0, -sin);
    if (axis === 2) normal.set(sin, 0, cos);
    if (normal.dot(way) > 0) normal.set(0 - normal.x, 0 - normal.y, 0 - normal.z);
    return { index, distance, point: origin.clone().addScaledVector(way, distance), normal };
  }

  /** The nearest of the walls, the Ground and the targets' meshes. */
  shoot(origin, direction, targets = [], options = {}) {
    const wall = this.raycast(origin, direction, Infinity, options);
    let best = wall && { ...wall, target: null };
    const raycaster = new THREE.Raycaster(origin, direction.clone().normalize());
    const isShown = (object) => !object || (object.visible && isShown(object.parent));
    for (const target of targets) {
      const hits = [];
      target.updateWorldMatrix(true, true); // it may never have been rendered
      target.traverse((part) => {
        if (part.isMesh && (!options.skipHidden || isShown(part))) raycaster.intersectObject(part, false, hits);
      });
      if (!hits.length || (best && best.distance <= hits[0].distance)) continue;
      const { distance, point, face, object, instanceId, batchId } = hits[0];
      const matrix = new THREE.Matrix4();
      if ((instanceId ?? batchId) !== undefined) object.getMatrixAt(instanceId ?? batchId, matrix);
      const turn = new THREE.Matrix3().getNormalMatrix(matrix.premultiply(object.matrixWorld));
      best = { index: null, distance, point, normal: face.normal.clone().applyMatrix3(turn).normalize(), target };
    }
    return best;
  }

  /** The height of the first standable box or Ground under a point. */
  groundHeight(origin) {
    this._floors.cast(origin, DOWN, Infinity);
    const at = this._floors.index * STRIDE;
    const top = at < 0 ? null : this._boxes[at + 1] + this._boxes[at + 4];
    const land = this._ground;
    land?.cast(origin, DOWN, this._floors.distance - TIE);
    return land?.index >= 0 ? land.height : top;
  }

  /** The same, and which it is. Null where the `terrain` setting or the ground plane lies over it. */
  groundAt(origin) {
    const height = this.groundHeight(origin);
    const ground = this._ground?.owners[this._ground.index];
    const found = ground ? { index: -1, height, ground } : { index: this._floors.index, height };
    return height === null || height < (this.settings.terrain?.(origin) ?? height) ? null : found;
  }

  /** The level file's triggers that hold a point. */
  triggersAt({ x, y, z }) {
    return this._triggers.filter(({ center, size, rotY }) => {
      if (Math.abs(y - center[1]) > size[1] / 2) return false;
      const [dx, dz, cos, sin] = [x - center[0], z - center[2], Math.cos(rotY ?? 0), Math.sin(rotY ?? 0)];
      return Math.abs(dx * cos - dz * sin) <= size[0] / 2 && Math.abs(dx * sin + dz * cos) <= size[2] / 2;
    });
  }

  /** One pass: moves an eye position sideways, out of each wall and top in the data's order. */
  pushOut(position, radius = this.settings.radius, eye = this.settings.eye) {
    let last = -1;
    // Each push may move the player among other boxes, so look again after it.
    for (let next; (next = this._nextContact(position, radius, eye, last)) < Infinity; last = next) {
      position.x += this._push.x;
      position.z += this._push.z;
    }
    return last >= 0;
  }

  /** One whole frame: the move, the passes, the stuck test, and then ground and gravity. */
  move(player, velocity, dt, jump = false) {
    const { split, rate, radius } = this.settings;
    if (!split) return this._frame(player, velocity, dt, jump);
    // No part is longer than a frame, or moves farther than a radius.
    const longest = Math.min(1 / rate, radius / Math.hypot(velocity.x, velocity.z));
    const parts = Math.max(Math.ceil(dt / longest - TIE), 1);
    for (let n = 0; n < Math.min(parts, MOST_PARTS); n++) this._frame(player, velocity, dt / parts, jump && !n);
    return player;
  }

  _frame(player, velocity, dt, jump) {
    const { position } = player;
    const { eye, passes, stuck, gravity, snap, rayDrop, terrain } = this.settings;
    const { x, y, z } = position;
    position.set(x + velocity.x * dt, y, z + velocity.z * dt);
    let pass = 0;
    while (pass < passes && this.pushOut(position)) pass++;
    player.stuck = pass === passes && this.penetration(position) > stuck;
    if (player.stuck) position.set(x, y, z);

    const origin = this._scratch.copy(position).setY(y - Math.min(rayDrop, eye - 1e-3));
    const ground = Math.max(this.groundHeight(origin) ?? -Infinity, terrain?.(origin) ?? -Infinity);
    const jumps = jump && player.grounded;
    player.rise = (jumps ? this.settings.jump : (player.rise ?? 0)) - gravity * dt;
    position.y += player.rise * dt;
    player.grounded = position.y <= ground + eye + (player.grounded && !jumps ? snap : 0);
    if (player.grounded) [position.y, player.rise] = [ground + eye, 0];
    return player;
  }

  /** How deep an eye position is in the box that it is deepest in. */
  penetration(position, radius = this.settings.radius, eye = this.settings.eye) {
    let deepest = 0;
    for (let at = -1; (at = this._nextContact(position, radius, eye, at)) < Infinity; ) {
      deepest = Math.max(deepest, Math.hypot(this._push.x, this._push.z));
    }
    return deepest;
  }

  /** The first box after one that touches the player, or Infinity. Sets `_push`. */
  _nextContact(position, radius, eye, after) {
    const { x, y, z } = position;
    let first = Infinity;
    const { found, starts, items } = this._cells;
    for (let n = this._cells.near(position, radius) - 1; n >= 0; n--) {
      for (let at = starts[found[n]]; at < starts[found[n] + 1] && items[at] < first; at += ITEM) {
        const index = items[at] | 0;
        if (index <= after || items[at + 1] > x + radius || items[at + 4] < x - radius) continue;
        if (items[at + 3] > z + radius || items[at + 6] < z - radius || items[at + 2] > y) continue;
        if (this._touches(index, position, radius, eye)) first = index;
      }
    }
    for (let n = 0; n < this._movedPushers.length; n++) {
      const index = this._movedPushers[n];
      if (index > after && index < first && this._touches(index, position, radius, eye)) first = index;
    }
    return first;
  }

  _touches(index, position, radius, eye) {
    const boxes = this._boxes;
    const at = index * STRIDE;
    const knee = position.y - eye + this.settings.step;
    const bottom = boxes[at + 1] - boxes[at + 4];
    const top = boxes[at + 1] + boxes[at + 4];
    if (top < knee || bottom > position.y || this._flags[index] & OFF) return false;
    if (this.settings.capsule) {
      const cap = Math.min(radius, (position.y - knee) / 2);
      const beyond = Math.max(knee + cap - top, bottom - (position.y - cap), 0);
      if (beyond) radius *= Math.sqrt(Math.max(1 - (beyond / cap) ** 2, 0));
    }
    const [hx, hz, cos, sin] = [boxes[at + 3], boxes[at + 5], boxes[at + 6], boxes[at + 7]];
    const x = position.x - boxes[at];
    const z = position.z - boxes[at + 2];
    const u = x * cos - z * sin;
    const v = x * sin + z * cos;
    let du = u - Math.min(Math.max(u, -hx), hx);
    let dv = v - Math.min(Math.max(v, -hz), hz);
    const distance = Math.sqrt(du * du + dv * dv);
    if (!(distance < radius)) return false;
    if (distance > 1e-6) {
      du *= radius / distance - 1;
      dv *= radius / distance - 1;
    } else if (hx - Math.abs(u) < hz - Math.abs(v)) {
      [du, dv] = [(hx + radius) * (u >= 0 ? 1 : -1) - u, 0];
    } else {
      [du, dv] = [0, (hz + radius) * (v >= 0 ? 1 : -1) - v];
    }
    this._push.x = du * cos + dv * sin;
    this._push.z = dv * cos - du * sin;
    return true;
  }

  /** The edges of the Ground and of the boxes as they are now, coloured by kind, for you to add to a scene. */
  wireframe() {
    const points = [];
    const colors = [];
    const ends = [...new THREE.EdgesGeometry(new THREE.BoxGeometry(2, 2, 2)).attributes.position.array];
    this._kinds.forEach((kind, index) => {
      if (this._flags[index] & OFF) return;
      const [x, y, z, hx, hy, hz, cos, sin] = this._boxes.subarray(index * STRIDE);
      const { r, g, b } = new THREE.Color(Number(COLORS[kind]) || COLORS.floor);
      for (let n = 0; n < ends.length; n += 3) {
        const [u, v] = [ends[n] * hx, ends[n + 2] * hz];
        points.push(x + u * cos + v * sin, y + ends[n + 1] * hy, z + v * cos - u * sin);
        colors.push(r, g, b);
      }
    });
    const [corners, brown] = [this._ground?.corners ?? [], new THREE.Color(GROUND_COLOR)];
    for (let at = 0; at < corners.length; at += 9) {
      for (const n of [0, 3, 3, 6, 6, 0]) {
        points.push(corners[at + n], corners[at + n + 1], corners[at + n + 2]);
        colors.push(brown.r, brown.g, brown.b);
      }
    }
    const geometry = new THREE.BufferGeometry();
    geometry.setAttribute('position', new THREE.Float32BufferAttribute(points, 3));
    geometry.setAttribute('color', new THREE.Float32BufferAttribute(colors, 3));
    return new THREE.LineSegments(geometry, new THREE.LineBasicMaterial({ vertexColors: true }));
  }

  /** A piece's boxes under a matrix. Join such lists into the data for one world. */
  static place(data, matrix) {
    validate(data);
    validateMatrix(matrix);
    return data.map((entry, index) => placed(entry, index, matrix));
  }
}
