// Prints the module's answers for a level.
import { readFileSync } from 'node:fs';
import * as THREE from 'three';
import { ColliderWorld } from './colliders.js';

const { level, levelFile, off = [], matrices = {}, settings, plane, shots = [], grounds = [], pushes = [], walks = [] } = JSON.parse(readFileSync(0, 'utf8'));
const vector = (numbers) => new THREE.Vector3(...numbers);
const terrain = (origin) => (origin.y >= plane ? plane : null);
const world = levelFile ? ColliderWorld.fromLevel(level, levelFile) : new ColliderWorld(level, { ...settings, terrain });
for (const group of off) world.setEnabled(group, false);
for (const [group, numbers] of Object.entries(matrices)) world.setMatrix(group, new THREE.Matrix4().set(...numbers));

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
    return [...player.position.toArray(), Number(player.stuck), player.viewY];
  });
}

const answers = {
  revision: THREE.REVISION,
  shots: shots.map(shot),
  grounds: grounds.map((origin) => world.groundHeight(vector(origin))),
  under: grounds.map((origin) => world.groundAt(vector(origin))?.index ?? null),
  meshes: grounds.map((origin) => world.groundAt(vector(origin))?.ground?.name ?? null),
  triggers: grounds.map((point) => world.triggersAt(vector(point)).map(({ name }) => name)),
  pushes: pushes.map(threePasses),
  walks: walks.map(walk),
};
process.stdout.write(JSON.stringify(answers));
