// Prints frames and shots a second on each level.
import { readFileSync } from 'node:fs';
import * as THREE from 'three';
import { rate, toRays } from './baselines.js';
import { ColliderWorld } from './colliders.js';

const { level, levelFiles, rays: pairs, eye, velocities } = JSON.parse(readFileSync(0, 'utf8'));
const rays = toRays(pairs);
const ways = velocities.map(([x, z]) => new THREE.Vector3(x, 0, z));
const worlds = levelFiles.map((levelFile) => ColliderWorld.fromLevel(level, levelFile));
const player = { position: new THREE.Vector3() };

function rates(world) {
  const frame = (way) => {
    if (way === ways[0]) player.position.fromArray(eye);
    world.move(player, way, 1 / 60);
  };
  return [rate(ways, frame), rate(rays, ({ origin, direction }) => world.shoot(origin, direction))];
}

// In turns, so that the compiler has seen both and the machine's other work hits both alike.
const turns = [1, 2, 3].map(() => worlds.map(rates));
console.log(JSON.stringify(worlds.map((_, n) => [0, 1].map((work) => Math.max(...turns.map((turn) => turn[n][work]))))));
