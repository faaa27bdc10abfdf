// Prints the module's answers for a level.
import { readFileSync } from 'node:fs';
import * as THREE from 'three';
import { ColliderWorld } from './colliders.js';

const { level, settings, plane, shots = [], grounds = [], pushes = [], walks = [] } = JSON.parse(readFileSync(0, 'utf8'));
const vector = (numbers) => new THREE.Vector3(...numbers);
const terrain = (origin) => (origin.y >= plane ? plane : null);
const world = new ColliderWorld(level, { ...settings, terrain });

function shot([origin, direction]) {
  const hit = world.raycast(vector(origin), vector(direction));
  return hit && [hit.index, hit.distance, ...hit.point.toArray(), ...hit.normal.toArray()];
}

function threePasses(eye) {
  const position = vector(eye);
  return [1, 2, 3].map(() => (world.pushOut(position), position.toArray()));
}

function walk({ eye, inputs }) {
  const player = { position: vector(eye) };
  return inputs.map(([[x, z], jump]) => {
    world.move(player, vector([x, 0, z]), 1 / 60, jump);
    return [...player.position.toArray(), Number(player.stuck)];
  });
}

const answers = {
  revision: THREE.REVISION,
  shots: shots.map(shot),
  grounds: grounds.map((origin) => world.groundHeight(vector(origin))),
  pushes: pushes.map(threePasses),
  walks: walks.map(walk),
};
process.stdout.write(JSON.stringify(answers));
