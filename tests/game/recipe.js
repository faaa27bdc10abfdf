// Loads a .glb, runs the lines of docs/runtime.md that find and slide the door, and prints the meshes.
import { readFileSync } from 'node:fs';
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { ColliderWorld } from './colliders.js';

const { model, data, recipe } = JSON.parse(readFileSync(0, 'utf8'));
const loaded = await new GLTFLoader().parseAsync(new Uint8Array(readFileSync(model)).buffer, '');
const scene = new THREE.Scene().add(loaded.scene);
new Function('THREE', 'scene', 'world', 'dt', recipe)(THREE, scene, new ColliderWorld(data), 1);
scene.updateMatrixWorld(true);
const found = {};
scene.traverse((node) => {
  const { geometry, matrixWorld, userData } = node;
  const corner = geometry?.boundingBox.clone().applyMatrix4(matrixWorld).min.toArray();
  found[userData.name] = { corner, userData };
});
console.log(JSON.stringify(found));
