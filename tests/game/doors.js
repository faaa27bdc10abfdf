// Prints the seconds for a rebuild and for moving ten doors, and rays a second with and without them.
import { readFileSync, writeFileSync } from 'node:fs';
import * as THREE from 'three';
import { rate, toRays } from './baselines.js';
import { ColliderWorld } from './colliders.js';

const { level, rays: pairs, released } = JSON.parse(readFileSync(0, 'utf8'));
const rays = toRays(pairs);
const doors = Array.from({ length: 10 }, (_, n) => `door ${n}`);
// Each door is a Solid: a wall and a floor.
const data = [...level, ...doors.flatMap((group, n) => ['wall', 'floor'].map((kind) => ({ ...level[n], kind, group })))];
const world = new ColliderWorld(data);
const matrix = new THREE.Matrix4();
let frame = 0;
const swing = () => doors.forEach((door) => world.setMatrix(door, matrix.makeRotationY(++frame / 1e7)));
const [rebuilds, frames] = [rate([data], () => new ColliderWorld(data)), rate(rays.slice(0, 100), swing)];
writeFileSync(new URL('released.js', import.meta.url), released);
const Old = (await import('./released.js')).ColliderWorld;
const speedOf = (own) => rate(rays, (ray) => own.raycast(ray.origin, ray.direction));
const speeds = [0, 1, 2].map(() => [speedOf(world), speedOf(new Old(data))]);
console.log(JSON.stringify([1 / rebuilds, 1 / frames, ...[0, 1].map((n) => Math.max(...speeds.map((pair) => pair[n])))]));
