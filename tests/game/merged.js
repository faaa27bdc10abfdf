// Prints the rays a second of one merged three-mesh-bvh tree.
import { readFileSync } from 'node:fs';
import { mergedTree, rate, toRays } from './baselines.js';

const { level, rays } = JSON.parse(readFileSync(0, 'utf8'));
const tree = mergedTree(level);
console.log(rate(toRays(rays), (ray) => tree.raycastFirst(ray)));
