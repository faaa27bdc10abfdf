// Prints calls a second for the module, and for one mesh a box with a linear push-out.
import { readFileSync } from 'node:fs';
import * as THREE from 'three';
import { acceleratedRaycast, MeshBVH } from 'three-mesh-bvh';
import { rate, toRays } from './baselines.js';
import { ColliderWorld } from './colliders.js';

function simpleScheme(level, withTrees) {
  const material = new THREE.MeshBasicMaterial();
  const blockers = level.filter(({ kind }) => kind === 'wall' || kind === 'top').map((entry) => {
    const mesh = new THREE.Mesh(new THREE.BoxGeometry(...entry.size), material);
    mesh.position.set(...entry.center);
    mesh.rotation.y = entry.rotY;
    mesh.updateMatrixWorld();
    if (withTrees) {
      mesh.geometry.boundsTree = new MeshBVH(mesh.geometry);
      mesh.raycast = acceleratedRaycast;
    }
    return { center: entry.center, size: entry.size, rotY: entry.rotY, kind: entry.kind, mesh };
  });
  const walls = blockers.filter(({ kind }) => kind === 'wall').map(({ mesh }) => mesh);
  const raycaster = Object.assign(new THREE.Raycaster(), { firstHitOnly: true });
  const cast = ({ origin, direction }) => (raycaster.set(origin, direction), raycaster.intersectObjects(walls, false)[0]);

  function pushOut(position) {
    for (const { center, size, rotY } of blockers) {
      if (center[1] + size[1] / 2 < position.y - 5.2 || center[1] - size[1] / 2 > position.y) continue;
      const cos = Math.cos(rotY), sin = Math.sin(rotY), hx = size[0] / 2, hz = size[2] / 2;
      const x = position.x - center[0], z = position.z - center[2];
      const u = x * cos - z * sin, v = x * sin + z * cos;
      let du = u - Math.min(Math.max(u, -hx), hx), dv = v - Math.min(Math.max(v, -hz), hz);
      const distance = Math.sqrt(du * du + dv * dv);
      if (distance >= 1.6) continue;
      if (distance > 1e-6) [du, dv] = [du * (1.6 / distance - 1), dv * (1.6 / distance - 1)];
      else if (hx - Math.abs(u) < hz - Math.abs(v)) [du, dv] = [(hx + 1.6) * (u < 0 ? -1 : 1) - u, 0];
      else [du, dv] = [0, (hz + 1.6) * (v < 0 ? -1 : 1) - v];
      position.x += du * cos + dv * sin;
      position.z += dv * cos - du * sin;
    }
  }
  return { cast, pushOut };
}

const position = new THREE.Vector3();
const results = JSON.parse(readFileSync(0, 'utf8')).map(({ level, rays: pairs, compare }) => {
  const rays = toRays(pairs);
  const world = new ColliderWorld(level);
  const rates = ({ cast, pushOut }) => [rate(rays, cast), rate(rays, ({ origin }) => pushOut(position.copy(origin).setY(5.7)))];
  const ours = rates({ cast: (ray) => world.raycast(ray.origin, ray.direction), pushOut: (at) => world.pushOut(at) });
  return compare ? [ours, rates(simpleScheme(level, true)), rates(simpleScheme(level, false))] : [ours];
});
console.log(JSON.stringify(results));
