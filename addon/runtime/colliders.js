/**
 * Bunker Colliders for three.js: shots, ground and push-out against a colliders.json.
 * Needs three r128 or later.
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
  /** The game's frames a second, and whether `move` plays in such, whatever time it is given. */
  rate: 60,
  split: false,
  /** Keeps the feet down on slopes and stairs. */
  smooth: false,
  /** Stops the head at a ceiling. */
  bump: false,
  /** Takes the player along with a moving group. */
  carry: false,
  /** The height of other ground under a point. */
  terrain: null,
};

// A box is this many numbers: centre, half sizes, and the cosine and sine of its turn.
const STRIDE = 8;
// An item in a cell is a box's index and its bounds.
const ITEM = 7;
const TIE = 1e-9;
// A box's flags.
const [OFF, TOP, MOVED] = [1, 2, 4];
const LEVEL_VERSION = 2;
// Of Ground in one level, as in the add-on.
const MOST_TRIANGLES = 500000;
// Of one frame. A tab that slept for an hour must not freeze on waking.
const MOST_PARTS = 600;
const SWITCHES = ['smooth', 'bump', 'carry'];
// With `smooth`: the highest riser, in eye heights, and the tangent of the steepest slope.
const [RISER, SLOPE] = [0.35, 1.2];
// Units between a head and the ceiling that stops it, or the wall that does not.
const CLEARANCE = 1e-3;
// The view closes on the eye in about this many seconds, no faster than the player goes or than
// VIEW_SPEED eye heights a second, unless it is more than VIEW_LAG eye heights away.
const [VIEW_SECONDS, VIEW_SPEED, VIEW_LAG] = [0.1, 2, 0.5];
// Of the tree: items in a leaf, and places along an axis where a split is tried.
const [LEAF, BINS] = [3, 16];
// Newton's steps toward a sphere's contact. Only one that grazes takes more than a few.
const MOST_STEPS = 64;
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

const NO_BOUNDS = [Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity];

function enclose(bounds, more) {
  for (let n = 0; n < 3; n++) {
    if (more[n] < bounds[n]) bounds[n] = more[n];
    if (more[n + 3] > bounds[n + 3]) bounds[n + 3] = more[n + 3];
  }
  return bounds;
}

function area(bounds) {
  const x = bounds[3] - bounds[0], y = bounds[4] - bounds[1], z = bounds[5] - bounds[2];
  return x * y + y * z + z * x;
}

/** Two lists, for which rays meet the least surface times items. */
function halves(items) {
  let best = { cost: Infinity };
  for (let axis = 0; axis < 3; axis++) {
    const middle = ({ bounds }) => bounds[axis] + bounds[axis + 3];
    const [low, high] = [Math.min, Math.max].map((pick) => items.reduce((most, item) => pick(most, middle(item)), middle(items[0])));
    const count = Math.min(BINS, items.length);
    const binOf = (item) => Math.floor(((middle(item) - low) / (high - low)) * (count - 1e-3));
    if (!(high - low > 0 && high - low < Infinity)) continue;
    const bins = Array.from({ length: count }, () => ({ bounds: [...NO_BOUNDS], size: 0 }));
    for (const item of items) {
      const bin = bins[binOf(item)];
      enclose(bin.bounds, item.bounds);
      bin.size++;
    }
    const costs = (list, sum = [...NO_BOUNDS], size = 0) => list.map((bin) => area(enclose(sum, bin.bounds)) * (size += bin.size));
    const [below, above] = [costs(bins), costs(bins.reverse()).reverse()];
    for (let n = 1; n < count; n++) {
      if (below[n - 1] + above[n] < best.cost) best = { cost: below[n - 1] + above[n], isBelow: (item) => binOf(item) < n };
    }
  }
  const { isBelow = (_item, n) => n % 2 } = best;
  return [items.filter(isBelow), items.filter((item, n) => !isBelow(item, n))];
}

/**
 * A tree that only finds boxes, by their bounds. Hits are then exact, so it does no harm that a
 * box has left its place there. Such boxes are in `moved`, and are all tried.
 *
 * Nothing here passes or returns a fraction, which JavaScript engines would allocate.
 */
class Rays {
  constructor(boxes, flags, indices, boundsAt = boundsOf) {
    Object.assign(this, { boxes, flags, moved: [], origin: DOWN, way: DOWN, passes: OFF, index: -1, axis: 0 });
    Object.assign(this, { radius: 0.5, distance: 0.5, height: 0.5 });
    [this.center, this.nearest, this.contact] = [0, 1, 2].map(() => new THREE.Vector3());
    // A node is its bounds, and two links: its first child and 0, or a leaf's first item and count.
    const [bounds, links, order] = [new Float32Array(12 * indices.length), new Int32Array(4 * indices.length), []];
    const todo = indices.length ? [[0, 1, indices.map((index) => ({ index, bounds: boundsAt(boxes, index) }))]] : [];
    let [nodes, deepest] = [1, 0];
    while (todo.length) {
      const [node, depth, items] = todo.pop();
      deepest = Math.max(deepest, depth);
      bounds.set(items.reduce((sum, item) => enclose(sum, item.bounds), [...NO_BOUNDS]), node * 6);
      links.set(items.length > LEAF ? [nodes, 0] : [order.length, items.length], node * 2);
      if (items.length > LEAF) halves(items).forEach((half) => todo.push([nodes++, depth + 1, half]));
      else order.push(...items.map(({ index }) => index));
    }
    Object.assign(this, { bounds: bounds.slice(0, nodes * 6), links: links.slice(0, nodes * 2), indices: Uint32Array.from(order) });
    [this.waiting, this.entries] = [new Int32Array(deepest + 2), new Float64Array(deepest + 2)];
  }

  /** No farther than `distance`, for a sphere of `radius`. Sets `index` (-1 for a miss), `distance` and `axis`. */
  cast(origin, way, passes) {
    this.passes = passes;
    this.origin = origin;
    this.way = way;
    this.index = -1;
    if (this.distance > Number.MAX_VALUE) this.distance = Number.MAX_VALUE;
    if (this.indices.length) this.search();
    for (let n = 0; n < this.moved.length; n++) this.meet(this.moved[n]);
  }

  meet(index) {
    if (this.flags !== null && this.flags[index] & this.passes) return;
    if (this.radius > 0) this.sweep(index);
    else this.enter(index);
  }

  /** The nearer child first. The bounds are grown, so a ray that runs exactly along one may be called a miss. */
  search() {
    const { bounds, links, indices, waiting, entries, origin, way, radius } = this;
    const ix = 1 / way.x, iy = 1 / way.y, iz = 1 / way.z;
    const nx = ix < 0 ? 3 : 0, ny = iy < 0 ? 4 : 1, nz = iz < 0 ? 5 : 2;
    const rx = nx ? -radius : radius, ry = ny > 1 ? -radius : radius, rz = nz > 2 ? -radius : radius;
    const ax = origin.x + rx, ay = origin.y + ry, az = origin.z + rz;
    const bx = origin.x - rx, by = origin.y - ry, bz = origin.z - rz;
    waiting[0] = entries[0] = 0;
    for (let size = 1; size > 0; ) {
      const limit = this.distance + TIE;
      if (entries[--size] > limit) continue;
      const first = links[waiting[size] * 2], count = links[waiting[size] * 2 + 1];
      for (let n = first; n < first + count; n++) this.meet(indices[n]);
      if (count) continue;
      const below = size;
      for (let node = first; node < first + 2; node++) {
        const at = node * 6;
        let near = (bounds[at + nx] - ax) * ix, far = (bounds[at + 3 - nx] - bx) * ix;
        const y0 = (bounds[at + ny] - ay) * iy, y1 = (bounds[at + 5 - ny] - by) * iy;
        const z0 = (bounds[at + nz] - az) * iz, z1 = (bounds[at + 7 - nz] - bz) * iz;
        if (y0 > near) near = y0;
        if (z0 > near) near = z0;
        if (y1 < far) far = y1;
        if (z1 < far) far = z1;
        if (!(near <= far && far >= 0 && near <= limit)) continue;
        const slot = size > below && entries[below] < near ? below : size;
        waiting[size] = waiting[slot];
        entries[size++] = entries[slot];
        waiting[slot] = node;
        entries[slot] = near;
      }
    }
  }

  enter(index) {
    const { origin, way, boxes } = this;
    const at = index * STRIDE;
    const cos = boxes[at + 6], sin = boxes[at + 7];
    const x = origin.x - boxes[at], z = origin.z - boxes[at + 2];
    let near = -Infinity, far = Infinity, nearAxis = 0;
    for (let axis = 0; axis < 3; axis++) {
      const from = axis === 1 ? origin.y - boxes[at + 1] : axis ? x * sin + z * cos : x * cos - z * sin;
      const speed = axis === 1 ? way.y : axis ? way.x * sin + way.z * cos : way.x * cos - way.z * sin;
      const half = speed < 0 ? -boxes[at + 3 + axis] : boxes[at + 3 + axis];
      if (speed === 0) {
        if (Math.abs(from) > half) return;
        continue;
      }
      const enters = (-half - from) / speed, leaves = (half - from) / speed;
      if (leaves < far) far = leaves;
      if (enters > near) {
        near = enters;
        nearAxis = axis;
      }
      if (near > far || far < -TIE) return;
    }
    // A ray that starts inside has its entry behind it. Of equal hits, the first listed wins.
    if (near < -TIE || near > this.distance + (this.index < 0 || index < this.index ? TIE : -TIE)) return;
    this.index = index;
    this.distance = Math.max(near, 0);
    this.axis = nearAxis;
  }

  /** The gap to a convex shape is convex along a line, so Newton's steps close it from below. Sets `contact`. */
  sweep(index) {
    const { origin, way, radius, center, nearest } = this;
    for (let step = 0, distance = 0; step < MOST_STEPS; step++) {
      this.findNearest(index, center.copy(origin).addScaledVector(way, distance));
      const gap = center.sub(nearest).length();
      const closing = -center.dot(way) / gap;
      if (!(closing > TIE) || distance > this.distance + (this.index < 0 || index < this.index ? TIE : -TIE)) return;
      if (gap - radius < TIE) return void Object.assign(this, { index, distance }).contact.copy(nearest);
      distance += (gap - radius) / closing;
    }
  }

  findNearest(index, point) {
    const [x, y, z, hx, hy, hz, cos, sin] = this.boxes.subarray(index * STRIDE);
    const [dx, dy, dz] = [point.x - x, point.y - y, point.z - z];
    const beyond = (value, half) => value - Math.min(Math.max(value, -half), half);
    const [u, v] = [beyond(dx * cos - dz * sin, hx), beyond(dx * sin + dz * cos, hz)];
    this.nearest.set(point.x - (u * cos + v * sin), point.y - beyond(dy, hy), point.z - (v * cos - u * sin));
  }

  /** Of the face that was hit, either way round. */
  normal() {
    const { boxes, index, axis } = this;
    const cos = boxes[index * STRIDE + 6], sin = boxes[index * STRIDE + 7];
    return axis === 1 ? new THREE.Vector3(0, 1, 0) : axis ? new THREE.Vector3(sin, 0, cos) : new THREE.Vector3(cos, 0, -sin);
  }

  hit(index) {
    const { way, distance, radius, contact } = this;
    const point = this.origin.clone().addScaledVector(way, distance);
    if (radius > 0) return { index, distance, point: contact.clone(), normal: point.sub(contact).normalize() };
    const normal = this.normal();
    if (normal.dot(way) > 0) normal.set(0 - normal.x, 0 - normal.y, 0 - normal.z);
    return { index, distance, point, normal };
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
  enter(index) {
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

  triangleAt(index) {
    const { triangle, corners } = this;
    [triangle.a, triangle.b, triangle.c].forEach((corner, n) => corner.fromArray(corners, index * 9 + n * 3));
    return triangle;
  }

  findNearest(index, point) {
    this.triangleAt(index).closestPointToPoint(point, this.nearest);
  }

  normal() {
    return this.triangleAt(this.index).getNormal(new THREE.Vector3());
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
  near({ x, z }, { radius }) {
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

const EVERYWHERE = new THREE.Sphere(new THREE.Vector3(), Infinity);
const boundedVersions = new WeakMap();

/** A target's meshes as they are shown, or else its sprites. */
function partsOf(target, skipHidden) {
  const parts = [];
  const isShown = (object) => !object || (object.visible && isShown(object.parent));
  const visit = (part) => {
    const isSolid = part.isMesh && !part.isLineSegments2 && part.material && part.geometry?.attributes?.position;
    if ((isSolid || part.isSprite) && (!skipHidden || isShown(part))) parts.push(part);
    const others = part.isLOD ? part.levels.filter((_, n) => n !== part.getCurrentLevel()) : [];
    part.children.filter((child) => !others.some(({ object }) => object === child)).forEach(visit);
  };
  visit(target);
  let hasMesh = false;
  target.traverse((part) => (hasMesh ||= Boolean(part.isMesh && !part.isLineSegments2)));
  return parts.filter((part) => !hasMesh || part.isMesh);
}

/** three keeps bounds from the first look, so those of what bends or moves are set aside meanwhile. */
function castAt(part, raycaster, hits) {
  const { geometry } = part;
  if (part.isSkinnedMesh) {
    if (!part.skeleton) return;
    part.skeleton.bones.forEach((bone) => bone?.updateWorldMatrix(true, false));
    part.updateMatrixWorld(true);
  }
  const { position } = geometry.attributes;
  const { version } = position.data ?? position;
  if (version !== (boundedVersions.get(position) ?? 0)) {
    geometry.computeBoundingSphere();
    if (geometry.boundingBox) geometry.computeBoundingBox();
    boundedVersions.set(position, version);
  }
  const bends = part.isSkinnedMesh || part.morphTargetInfluences?.some(Boolean);
  const holders = [...(bends ? [geometry] : []), ...('boundingSphere' in part ? [part] : [])];
  const kept = holders.map(({ boundingSphere, boundingBox }) => ({ boundingSphere, boundingBox }));
  holders.forEach((holder) => Object.assign(holder, { boundingSphere: EVERYWHERE, boundingBox: null }));
  try {
    part.raycast(raycaster, hits);
  } finally {
    holders.forEach((holder, n) => Object.assign(holder, kept[n]));
  }
}

function normalOf({ face, object, instanceId, batchId }, way) {
  if (!face) return way.clone().negate();
  const matrix = new THREE.Matrix4();
  if ((instanceId ?? batchId) !== undefined) object.getMatrixAt(instanceId ?? batchId, matrix);
  return face.normal.clone().applyMatrix3(new THREE.Matrix3().getNormalMatrix(matrix.premultiply(object.matrixWorld))).normalize();
}

/** A player at one moment. `lag` is from the eye up to the view, and `under` the entry that carries them. */
class State {
  constructor() {
    this.position = new THREE.Vector3(NaN, NaN, NaN);
    this.rise = this.lag = 0;
    this.grounded = this.stuck = this.crushed = false;
    this.under = -1;
  }

  copy(other) {
    this.position.copy(other.position);
    this.rise = other.rise;
    this.lag = other.lag;
    this.grounded = other.grounded;
    this.stuck = other.stuck;
    this.crushed = other.crushed;
    this.under = other.under;
  }
}

/** What a world remembers of a player between two moves. */
class Track {
  constructor() {
    // After the last whole frame, and as the game was last told. `split` runs the rest of the time ahead of the first.
    [this.whole, this.shown] = [new State(), new State()];
    // Of the frame that has begun: its seconds so far, the way wished for in them, and a jump.
    this.owed = this.x = this.z = this.turn = 0;
    this.jump = false;
    this.eye = NaN;
    // The groups' boxes as they were, and how many changes ago.
    [this.boxes, this.changes] = [null, 0];
  }
}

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
      if (!this._groups.has(entry.group)) this._groups.set(entry.group, { members: [], isMoved: false, matrix: new THREE.Matrix4() });
      const pose = { center: [...entry.center], size: [...entry.size], rotY: entry.rotY };
      this._groups.get(entry.group).members.push({ index, pose });
    });
    const where = (test) => [...data.keys()].filter((index) => test(this._kinds[index]));
    this._walls = new Rays(this._boxes, this._flags, where(stopsShots));
    this._floors = new Rays(this._boxes, this._flags, where(carries));
    this._cells = new Cells(this._boxes, where(pushes));
    this._movedPushers = [];
    this._grouped = Int32Array.from([...this._groups.values()].flatMap(({ members }) => members.map(({ index }) => index)));
    [this._changes, this._tracks] = [0, new WeakMap()];
    // In place of arguments and results, which would be allocated.
    this._body = { radius: 0.5, eye: 0.5, dt: 0.5, x: 0.5, z: 0.5, ground: 0.5, depth: 0.5, met: 0 };
    this._push = new THREE.Vector3();
    this._from = new THREE.Vector3();
    this._now = new Float64Array(this._grouped.length * STRIDE);
    this._near = new Int32Array(this._grouped.length);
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
      return plane !== null && origin.y >= plane && !(height !== null && height > plane) ? plane : height;
    };
    const switches = Object.fromEntries(SWITCHES.map((name) => [name, avatar[name] === true]));
    const world = new this(data, { ...numbers, ...switches, capsule: avatar.body === 'capsule', ...defined(settings), terrain });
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

  isEnabled(name) {
    return !(this._flags[this._group(name).members[0].index] & OFF);
  }

  getMatrix(name, target = new THREE.Matrix4()) {
    return target.copy(this._group(name).matrix);
  }

  /** Moves a group from where it was exported. The matrix must leave its boxes upright. */
  setMatrix(name, matrix) {
    const group = this._group(name);
    validateMatrix(matrix);
    const entries = group.members.map(({ index, pose }) => placed(pose, index, matrix));
    group.members.forEach(({ index }, n) => store(this._boxes, index, entries[n]));
    group.matrix.copy(matrix);
    this._changes++;
    // With `carry`, it is also tried on its way back.
    const isMoved = (group.isMoved && this.settings.carry) || matrix.elements.some((value, n) => value !== (n % 5 ? 0 : 1));
    if (isMoved === group.isMoved) return;
    group.isMoved = isMoved;
    for (const { index } of group.members) this._flags[index] ^= MOVED;
    const moved = [...this._groups.values()].flatMap((other) => (other.isMoved ? other.members : []));
    const where = (test) => moved.map(({ index }) => index).filter((index) => test(this._kinds[index]));
    this._walls.moved = where(stopsShots);
    this._floors.moved = where(carries);
    this._movedPushers = where(pushes);
  }

  /** The first wall or Ground along a ray. Boxes that the ray starts inside do not count. */
  raycast(origin, direction, far = Infinity, options = undefined) {
    return this._cast(origin, direction, 0, far, options);
  }

  /** The same for a sphere. Its centre gets as far as `distance`, and `point` is where it touches. */
  sweepSphere(origin, direction, radius, far = Infinity, options = undefined) {
    if (!(radius >= 0 && radius < Infinity)) throw new TypeError('colliders: the radius must be a finite number, and not below 0');
    return this._cast(origin, direction, radius, far, options);
  }

  _cast(origin, direction, radius, far, options) {
    const way = this._scratch.copy(direction).normalize();
    const { _walls: walls, _floors: floors, _ground: land } = this;
    let rays = walls;
    walls.radius = radius;
    walls.distance = far;
    walls.cast(origin, way, OFF);
    if (options?.floors || options?.all) {
      floors.radius = radius;
      floors.distance = walls.distance;
      floors.cast(origin, way, options.all ? OFF : OFF | TOP);
      if (floors.index >= 0 && (walls.index < 0 || floors.distance < walls.distance - TIE)) rays = floors;
    }
    if (land) {
      land.radius = radius;
      land.distance = rays.index < 0 ? far : rays.distance - TIE;
      land.cast(origin, way, OFF);
      if (land.index >= 0) return Object.assign(land.hit(-1), { ground: land.owners[land.index] });
    }
    return rays.index < 0 ? null : rays.hit(rays.index);
  }

  /** The nearest of the walls, the Ground and the targets, as those are posed now. */
  shoot(origin, direction, targets = [], options = {}) {
    const wall = this.raycast(origin, direction, Infinity, options);
    let best = wall && { ...wall, target: null };
    const way = direction.clone().normalize();
    const raycaster = new THREE.Raycaster(origin, way);
    for (const target of targets) {
      const hits = [];
      target.updateWorldMatrix(true, true); // it may never have been rendered
      for (const part of partsOf(target, options?.skipHidden)) {
        if (!raycaster.camera) {
          // A sprite faces the shooter.
          raycaster.camera = (this._camera ??= new THREE.PerspectiveCamera());
          raycaster.camera.position.copy(origin);
          raycaster.camera.lookAt(origin.clone().add(way));
          raycaster.camera.updateMatrixWorld();
        }
        castAt(part, raycaster, hits);
      }
      for (const hit of hits) {
        if (best && best.distance <= hit.distance) continue;
        best = { index: null, distance: hit.distance, point: hit.point, normal: normalOf(hit, way), target };
      }
    }
    return best;
  }

  /** The height of the first standable box or Ground under a point. */
  groundHeight(origin) {
    this._findGround(origin);
    return this._body.ground > -Infinity ? this._body.ground : null;
  }

  _findGround(origin) {
    const { _floors: floors, _ground: land, _boxes: boxes } = this;
    floors.radius = 0;
    floors.distance = Infinity;
    floors.cast(origin, DOWN, OFF);
    this._body.ground = floors.index < 0 ? -Infinity : boxes[floors.index * STRIDE + 1] + boxes[floors.index * STRIDE + 4];
    if (!land) return;
    land.radius = 0;
    land.distance = floors.distance - TIE;
    land.cast(origin, DOWN, OFF);
    if (land.index >= 0) this._body.ground = land.height;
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

  /** Those that a straight way from one point to another meets, in the order that it does. */
  triggersBetween(from, to) {
    const entering = ({ center, size, rotY }) => {
      const [a, b] = [from, to].map((end) => new THREE.Vector3(...center).negate().add(end).applyAxisAngle(DOWN, rotY ?? 0).toArray());
      const spans = size.map((width, n) => (a[n] === b[n] ? [Math.abs(a[n]) <= width / 2 ? 0 : 2, 1] : [-1, 1].map((side) => (side * width / 2 - a[n]) / (b[n] - a[n])).sort((p, q) => p - q)));
      const first = Math.max(0, ...spans.map(([enters]) => enters));
      return first <= Math.min(1, ...spans.map(([, leaves]) => leaves)) ? first : null;
    };
    const met = this._triggers.map((trigger) => ({ trigger, at: entering(trigger) })).filter(({ at }) => at !== null);
    return met.sort((a, b) => a.at - b.at).map(({ trigger }) => trigger);
  }

  /** One pass: moves an eye position sideways, out of each wall and top in the data's order. */
  pushOut(position, radius = this.settings.radius, eye = this.settings.eye) {
    this._body.radius = radius;
    this._body.eye = eye;
    return this._pass(position);
  }

  /** How deep an eye position is in the box that it is deepest in. */
  penetration(position, radius = this.settings.radius, eye = this.settings.eye) {
    this._body.radius = radius;
    this._body.eye = eye;
    this._measure(position);
    return this._body.depth;
  }

  /** Whether a player could be that tall where they are. */
  canStand(player, eye = this.settings.eye) {
    const { settings } = this;
    const head = this._scratch.copy(player.position);
    head.y += eye - (player.eye ?? settings.eye);
    return this.penetration(head, player.radius ?? settings.radius, eye) <= settings.stuck;
  }

  /** One whole frame: the move, the passes, the stuck test, and then ground and gravity. */
  move(player, velocity, dt, jump = false) {
    const { settings, _body: body } = this;
    const { position } = player;
    body.radius = player.radius ?? settings.radius;
    body.eye = player.eye ?? settings.eye;
    if (!Number.isFinite(velocity.x + velocity.z + dt + position.x + position.y + position.z + (player.rise ?? 0) + body.radius + body.eye)) {
      throw new TypeError('colliders: move needs finite numbers for the velocity, the time, and the player\'s position, rise, eye and radius');
    }
    const track = this._trackOf(player);
    const { whole, shown } = track;
    track.turn = 0;
    if (settings.carry) this._ride(track);
    track.jump ||= Boolean(jump);
    const frame = settings.split ? 1 / settings.rate : Infinity;
    let left = Math.min(dt, MOST_PARTS * frame);
    while (track.owed + left > frame * (1 - TIE)) {
      track.x += velocity.x * (frame - track.owed);
      track.z += velocity.z * (frame - track.owed);
      left -= frame - track.owed;
      track.owed = frame;
      this._play(whole, track);
      track.owed = track.x = track.z = 0;
      track.jump = false;
    }
    shown.copy(whole);
    if (!settings.split || left > frame * TIE || track.owed) {
      track.x += velocity.x * left;
      track.z += velocity.z * left;
      track.owed += left;
      this._play(shown, track);
      if (whole.grounded && whole.under < 0) whole.under = shown.under;
    }
    position.copy(shown.position);
    player.rise = shown.rise;
    player.grounded = shown.grounded;
    player.stuck = shown.stuck;
    player.viewY = position.y + shown.lag;
    if (settings.carry) {
      player.crushed = shown.crushed;
      player.turn = track.turn;
    }
    return player;
  }

  /** Whatever the game has changed since the last move counts, and play goes on from there. */
  _trackOf(player) {
    let track = this._tracks.get(player);
    if (!track) this._tracks.set(player, (track = new Track()));
    const { whole, shown } = track;
    const growth = this._body.eye - track.eye;
    const isLeft = player.position.equals(shown.position);
    track.eye = this._body.eye;
    if (this.settings.split && isLeft && !growth && player.rise === shown.rise && player.grounded === shown.grounded) return track;
    whole.copy(shown);
    whole.position.copy(player.position);
    whole.rise = player.rise ?? 0;
    whole.grounded = Boolean(player.grounded);
    if (!(whole.position.distanceToSquared(shown.position) < this._body.radius ** 2)) {
      whole.under = -1;
      whole.lag = 0;
      whole.crushed = false;
    } else if (growth && player.position.y === shown.position.y) {
      whole.position.y += growth; // the feet stay where they are
      whole.lag -= growth;
    }
    track.owed = track.x = track.z = 0;
    track.jump = false;
    return track;
  }

  /** The frame that has begun, as far as it has got. With `split`, no part moves farther than a radius. */
  _play(state, track) {
    const body = this._body;
    const strides = this.settings.split ? Math.sqrt(track.x * track.x + track.z * track.z) / body.radius : 1;
    const parts = Math.max(Math.ceil(strides - TIE), 1);
    body.dt = track.owed / parts;
    body.x = track.x / parts;
    body.z = track.z / parts;
    for (let n = 0; n < parts && n < MOST_PARTS; n++) {
      this._from.copy(state.position);
      state.position.x += body.x;
      state.position.z += body.z;
      body.met = 0;
      this._settle(state);
      this._fall(state, track.jump && !n);
    }
  }

  /** The passes. A player whom they leave stuck goes back to `_from`, and so does one whom a moving box would throw. */
  _settle(state) {
    const { settings, _body: body, _from: from } = this;
    const { position } = state;
    const { x, z } = position;
    let pass = 0;
    while (pass < settings.passes && this._pass(position)) pass++;
    if (pass === settings.passes) this._measure(position);
    state.stuck = pass === settings.passes && body.depth > settings.stuck;
    const isPressed = settings.carry && (state.crushed || body.met & MOVED);
    if (isPressed && (position.x - x) ** 2 + (position.z - z) ** 2 > body.radius ** 2) state.stuck = true;
    state.crushed = false;
    if (!state.stuck) return;
    position.x = from.x;
    position.z = from.z;
    if (!isPressed) return;
    this._measure(position);
    state.crushed = body.depth > settings.stuck;
  }

  /** Sets `ground` to the height that the ray finds, and gives the entry there or -1. */
  _underfoot(position) {
    const { settings, _body: body } = this;
    const origin = this._scratch.copy(position);
    origin.y -= Math.min(settings.rayDrop, body.eye - 1e-3);
    this._findGround(origin);
    const { ground, radius, eye, dt, x, z } = body;
    const index = this._ground?.index >= 0 ? -1 : this._floors.index;
    if (!settings.terrain) return index;
    const other = settings.terrain(origin) ?? -Infinity;
    // It may have asked this world something in turn.
    body.radius = radius, body.eye = eye, body.dt = dt, body.x = x, body.z = z;
    body.ground = Math.max(ground, other);
    return other > ground ? -1 : index;
  }

  _fall(state, jump) {
    const { settings, _body: body } = this;
    const { position } = state;
    const { y } = position;
    const under = this._underfoot(position);
    const { eye, dt } = body;
    const stride = Math.sqrt(body.x * body.x + body.z * body.z);
    const jumps = jump && state.grounded;
    const isDown = state.grounded && !jumps;
    state.rise = (jumps ? settings.jump : state.rise) - settings.gravity * dt;
    if (settings.bump && state.rise > 0) this._riseToCeiling(state);
    else position.y += state.rise * dt;
    const snap = settings.smooth ? Math.max(settings.snap, RISER * eye) + SLOPE * stride : settings.snap;
    state.grounded = position.y <= body.ground + eye + (isDown ? snap : 0);
    // A jump that stays over a platform stays with it.
    state.under = state.grounded || under === state.under ? under : -1;
    if (state.grounded) {
      position.y = body.ground + eye;
      state.rise = 0;
      state.lag -= isDown ? position.y - y : Math.max(position.y - y, 0);
    }
    const lag = Math.abs(state.lag), share = 1 - Math.exp(-dt / VIEW_SECONDS);
    const closed = Math.min(lag * share, Math.max(stride, VIEW_SPEED * eye * dt)) + Math.max(lag - VIEW_LAG * eye, 0) * share;
    state.lag = lag - closed < CLEARANCE / 10 ? 0 : Math.sign(state.lag) * (lag - closed);
  }

  _riseToCeiling(state) {
    const { _body: body, _boxes: boxes, _push: push } = this;
    const { position } = state;
    const { y } = position;
    position.y += state.rise * body.dt;
    const head = this._scratch.copy(position);
    for (let index = -1; (index = this._nextContact(head, index, false)) >= 0; ) {
      const bottom = boxes[index * STRIDE + 1] - boxes[index * STRIDE + 4];
      if (bottom <= y || push.x * push.x + push.z * push.z <= CLEARANCE ** 2) continue;
      position.y = Math.min(position.y, Math.max(bottom - CLEARANCE, y));
      state.rise = 0;
    }
  }

  /** Plays the groups' way since the player's last move, half a radius at a time. */
  _ride(track) {
    const { _grouped: grouped, _boxes: boxes, _now: now, _near: near, _body: body } = this;
    const { whole } = track;
    const { position } = whole;
    if (track.boxes && track.changes === this._changes) return;
    for (let n = 0; n < now.length; n++) now[n] = boxes[grouped[(n / STRIDE) | 0] * STRIDE + (n % STRIDE)];
    const then = (track.boxes ??= now.slice());
    let count = 0, farthest = 0;
    for (let n = 0, at = 0; n < grouped.length; n++, at += STRIDE) {
      const reach = now[at + 3] + now[at + 4] + now[at + 5];
      let way = 0;
      for (let k = 0; k < STRIDE; k++) way += Math.abs(now[at + k] - then[at + k]) * (k < 6 ? 1 : reach);
      const apart = Math.max(Math.abs(now[at] - position.x), Math.abs(now[at + 2] - position.z));
      if (!way || (apart > reach + 2 * way + body.radius && grouped[n] !== whole.under)) continue;
      near[count++] = n;
      farthest = Math.max(farthest, way);
    }
    const parts = Math.min(Math.ceil((2 * farthest) / body.radius), MOST_PARTS);
    for (let part = 0; count && part <= parts; part++) {
      this._from.copy(position);
      body.met = 0;
      for (let k = 0; k < count; k++) this._advance(track, near[k], part, parts);
      if (!part) continue;
      const under = this._underfoot(position);
      if (under >= 0 && this._flags[under] & MOVED && body.ground + body.eye > position.y) {
        position.y = body.ground + body.eye;
        whole.under = under;
      }
      this._settle(whole);
    }
    then.set(now);
    track.changes = this._changes;
  }

  /** Puts one grouped box that far along its way, and takes along a player whom it carries. */
  _advance(track, n, part, parts) {
    const { _boxes: boxes, _now: now } = this;
    const { whole, boxes: then } = track;
    const { position } = whole;
    const at = this._grouped[n] * STRIDE, own = n * STRIDE;
    const x = position.x - boxes[at], z = position.z - boxes[at + 2], top = boxes[at + 1] + boxes[at + 4];
    const u = x * boxes[at + 6] - z * boxes[at + 7], v = x * boxes[at + 7] + z * boxes[at + 6];
    const cos = then[own + 6], sin = then[own + 7];
    const turn = Math.atan2(now[own + 7] * cos - now[own + 6] * sin, now[own + 6] * cos + now[own + 7] * sin);
    for (let k = 0; k < STRIDE; k++) boxes[at + k] = now[own + k] + (then[own + k] - now[own + k]) * (1 - part / parts);
    if (part < parts) {
      boxes[at + 6] = Math.cos(Math.atan2(sin, cos) + (turn * part) / parts);
      boxes[at + 7] = Math.sin(Math.atan2(sin, cos) + (turn * part) / parts);
    }
    if (!part || this._grouped[n] !== whole.under || this._flags[whole.under] & OFF) return;
    position.x = boxes[at] + u * boxes[at + 6] + v * boxes[at + 7];
    position.z = boxes[at + 2] + v * boxes[at + 6] - u * boxes[at + 7];
    if (whole.grounded) position.y += boxes[at + 1] + boxes[at + 4] - top;
    track.turn += turn / parts;
    this._body.met |= MOVED;
  }

  /** Each push may move the player among other boxes, so it looks again after each. */
  _pass(position) {
    let last = -1;
    for (let next; (next = this._nextContact(position, last, this.settings.capsule)) >= 0; last = next) {
      position.x += this._push.x;
      position.z += this._push.z;
      this._body.met |= this._flags[next];
    }
    return last >= 0;
  }

  _measure(position) {
    const { _body: body, _push: push } = this;
    body.depth = 0;
    for (let at = -1; (at = this._nextContact(position, at, this.settings.capsule)) >= 0; ) {
      body.depth = Math.max(body.depth, Math.sqrt(push.x * push.x + push.z * push.z));
    }
  }

  /** The first box after one that touches the player, or -1. Sets `_push`. */
  _nextContact(position, after, isRound) {
    const { x, y, z } = position;
    const { radius } = this._body;
    const none = this._flags.length;
    let first = none;
    const { found, starts, items } = this._cells;
    for (let n = this._cells.near(position, this._body) - 1; n >= 0; n--) {
      for (let at = starts[found[n]]; at < starts[found[n] + 1] && items[at] < first; at += ITEM) {
        const index = items[at] | 0;
        if (index <= after || items[at + 1] > x + radius || items[at + 4] < x - radius) continue;
        if (items[at + 3] > z + radius || items[at + 6] < z - radius || items[at + 2] > y) continue;
        if (this._touches(index, position, isRound)) first = index;
      }
    }
    for (let n = 0; n < this._movedPushers.length; n++) {
      const index = this._movedPushers[n];
      if (index > after && index < first && this._touches(index, position, isRound)) first = index;
    }
    return first < none ? first : -1;
  }

  _touches(index, position, isRound) {
    const boxes = this._boxes;
    const at = index * STRIDE;
    let { radius } = this._body;
    const knee = position.y - this._body.eye + this.settings.step;
    const bottom = boxes[at + 1] - boxes[at + 4];
    const top = boxes[at + 1] + boxes[at + 4];
    if (top < knee || bottom > position.y || this._flags[index] & OFF) return false;
    if (isRound) {
      const cap = Math.min(radius, (position.y - knee) / 2);
      const beyond = Math.max(knee + cap - top, bottom - (position.y - cap), 0);
      if (beyond) radius *= Math.sqrt(Math.max(1 - (beyond / cap) ** 2, 0));
    }
    const hx = boxes[at + 3], hz = boxes[at + 5], cos = boxes[at + 6], sin = boxes[at + 7];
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
      du = (hx + radius) * (u >= 0 ? 1 : -1) - u;
      dv = 0;
    } else {
      du = 0;
      dv = (hz + radius) * (v >= 0 ? 1 : -1) - v;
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
