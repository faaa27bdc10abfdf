// What a game does without the module, for the benchmarks to compare against.
import * as THREE from 'three';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { MeshBVH } from 'three-mesh-bvh';

/** Calls a second, from the best of three runs over as many items as fit in the time. */
export function rate(items, work) {
  let best = 0;
  for (let run = 0; run < 3; run++) {
    const start = performance.now();
    let done = 0;
    do {
      for (let n = 0; n < 20; n++) work(items[done++ % items.length]);
    } while (performance.now() - start < 400);
    best = Math.max(best, (1000 * done) / (performance.now() - start));
  }
  return best;
}

export function toRays(pairs) {
  const vector = (numbers) => new THREE.Vector3(...numbers);
  return pairs.map(([origin, way]) => new THREE.Ray(vector(origin), vector(way).normalize()));
}

export const merged = (entries) => mergeGeometries(entries.map((e) => new THREE.BoxGeometry(...e.size).rotateY(e.rotY).translate(...e.center)));

export const mergedTree = (entries) => new MeshBVH(merged(entries.filter((entry) => entry.kind === 'wall')));
