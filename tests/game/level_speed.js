// Prints rays and frames a second on a fitted level, beside three's own tools, and the bytes that a move allocates.
import { readFileSync } from 'node:fs';
import v8 from 'node:v8';
import * as THREE from 'three';
import { Capsule } from 'three/addons/math/Capsule.js';
import { Octree } from 'three/addons/math/Octree.js';
import { MeshBVH, SAH } from 'three-mesh-bvh';
import { merged, rate, toRays } from './baselines.js';
import { ColliderWorld } from './colliders.js';

const { data, level, rays: pairs, routes } = JSON.parse(readFileSync(0, 'utf8'));
const { radius, eye, speed, gravity } = level.avatar;
const [rays, world] = [toRays(pairs), ColliderWorld.fromLevel(data, level)];
const tree = new MeshBVH(merged(data.filter(({ kind }) => kind === 'wall')), { strategy: SAH });
const octree = new Octree().fromGraphNode(new THREE.Mesh(merged(data)));

// Both walk the first leg of each route, for a second.
const frames = routes.flatMap(([from, to]) => {
  const [start, velocity] = [new THREE.Vector3(...from), new THREE.Vector3(to[0] - from[0], 0, to[2] - from[2]).setLength(speed)];
  return Array.from({ length: 60 }, (_, n) => ({ start: n ? null : start, velocity }));
});
const player = { position: new THREE.Vector3() };
function ours({ start, velocity }) {
  if (start) player.position.copy(start).y += eye;
  world.move(player, velocity, 1 / 60);
}
const [capsule, stride] = [new Capsule(undefined, undefined, radius), new THREE.Vector3()];
function theirs({ start, velocity }) {
  if (start) capsule.start.copy(start).y += radius;
  if (start) capsule.end.copy(start).y += eye - radius;
  capsule.translate(stride.copy(velocity).setY(-gravity / 60).divideScalar(60));
  const met = octree.capsuleIntersect(capsule);
  if (met) capsule.translate(met.normal.multiplyScalar(met.depth));
}

const works = [[rays, (ray) => world.raycast(ray.origin, ray.direction)], [rays, (ray) => tree.raycastFirst(ray, THREE.FrontSide)], [frames, ours], [frames, theirs]];
const turns = [1, 2].map(() => works.map((work) => rate(...work)));

/** Bytes a move, in a typical run that the collector has not cut into. */
function allocated() {
  const young = () => v8.getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space').space_used_size;
  const growths = Array.from({ length: 20 }, () => {
    const before = young();
    frames.forEach(ours);
    return (young() - before) / frames.length;
  });
  return growths.filter((growth) => growth >= 0).sort((a, b) => a - b).at(growths.length >> 2);
}
console.log(JSON.stringify([...works.map((_, n) => Math.max(...turns.map((turn) => turn[n]))), allocated()]));
