// What the play-test page draws: the level, its colliders, and the marks of shots.
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { ColliderWorld } from 'colliders';

const EFFECT_SECONDS = 0.7;
const DOOR_COLOR = 0xd98324; // no kind has it
const MARK_COLOR = 0xff8c1a;
const FENCE_LOOK = { transparent: true, opacity: 0.35, depthWrite: false };

/** In a plain loop, which is several times as fast as Uint8Array.from. */
function bytes(base64) {
  const letters = atob(base64);
  const data = new Uint8Array(letters.length);
  for (let n = 0; n < data.length; n++) data[n] = letters.charCodeAt(n);
  return data.buffer;
}

/** The level file's Ground, in one material. */
function groundOf({ levelFile }, material) {
  const group = Object.assign(new THREE.Group(), { name: 'Ground' });
  for (const { positions, indices } of levelFile.ground ?? []) {
    const geometry = new THREE.BufferGeometry().setAttribute('position', new THREE.Float32BufferAttribute(positions, 3));
    geometry.setIndex(indices).computeVertexNormals();
    group.add(new THREE.Mesh(geometry, material));
  }
  return group;
}

export function boxMesh({ center, size, rotY, group }, color) {
  const mesh = new THREE.Mesh(new THREE.BoxGeometry(...size), new THREE.MeshLambertMaterial({ color }));
  mesh.position.set(...center);
  mesh.rotation.y = rotY;
  mesh.userData.group = group;
  return mesh;
}

/** What is drawn for a box in a level with no model. */
function standIn(box, kind, color) {
  const mesh = boxMesh(box, box.group ? DOOR_COLOR : new THREE.Color(color).lerp(new THREE.Color(0x999999), 0.6));
  if (kind === 'Fence') mesh.material.setValues(FENCE_LOOK);
  return mesh;
}

export async function buildScene(level) {
  const scene = new THREE.Scene();
  const { avatar: { eye }, groundPlane } = level.levelFile;
  scene.background = new THREE.Color(0x9db8d4);
  const sun = new THREE.DirectionalLight(0xffffff, 1.1);
  sun.position.set(0.5, 1, 0.8);
  scene.add(sun, new THREE.HemisphereLight(0xffffff, 0x70685c, 0.9));
  if (level.model) {
    scene.add((await new GLTFLoader().parseAsync(bytes(level.model), '')).scene);
  } else {
    level.kinds.forEach((kind, index) => kind === 'Clip' || scene.add(standIn(level.colliders[index], kind, level.colors[kind])));
    scene.add(groundOf(level, new THREE.MeshLambertMaterial({ color: 0x8a8f6a, flatShading: true })));
  }
  if (groundPlane !== null) {
    const [x, , z] = level.spawn.eye;
    const ground = boxMesh({ center: [x, groundPlane - eye * 0.505, z], size: [200 * eye, eye, 200 * eye], rotY: 0 }, 0x5d6b52);
    const grid = new THREE.GridHelper(200 * eye, 200, 0x4c5843, 0x4c5843);
    grid.position.set(x, groundPlane - eye * 0.002, z);
    scene.add(ground, grid);
  }
  // With nothing to reflect, metal would be black, and gloss would only mirror the eye's lamp.
  // The offset lets the edges of a box show where it is flush with a face.
  // A face stops the player from either side, so it is drawn from both.
  const look = { side: THREE.DoubleSide, metalness: 0, roughness: 1, polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1 };
  scene.traverse(({ material }) => material && Object.assign(material, look));
  return scene;
}

/** A lamp at the eye tells a near wall from a far one. It is no brighter close up. */
export const eyeLamp = ({ eye }) => new THREE.PointLight(0xffffff, 1.2, 6 * eye, 0);

/** The edges of the boxes and the Ground, one child for each kind, named after it. Walls hide those behind. */
export function outlines(level, open) {
  const group = new THREE.Group();
  for (const [kind, color] of Object.entries(level.colors)) {
    const own = level.colliders.filter((box, index) => level.kinds[index] === kind && !open.has(box.group));
    const boxes = kind === 'Trigger' ? level.levelFile.triggers : own;
    if (!boxes.length) continue;
    const lines = Object.assign(new ColliderWorld(boxes).wireframe(), { name: kind });
    lines.material.setValues({ color, vertexColors: false });
    group.add(lines);
  }
  if (level.levelFile.ground) group.add(groundOf(level, new THREE.MeshBasicMaterial({ color: level.colors.Ground, wireframe: true })));
  return group;
}

/** The avatar seen from outside, with a ghost of it that shows through walls. */
export function bodyOf({ radius, eye }) {
  const shape = new THREE.CylinderGeometry(radius, radius, eye).translate(0, -eye / 2, 0);
  const ghost = new THREE.MeshBasicMaterial({ color: 0x4dffbf, transparent: true, opacity: 0.35, depthTest: false });
  return new THREE.Mesh(shape, new THREE.MeshLambertMaterial({ color: 0x4dffbf })).add(new THREE.Mesh(shape, ghost));
}

/** A pin on a ring, for a reported spot. It shows through walls. */
export function markerOf({ radius, eye }) {
  const material = new THREE.MeshBasicMaterial({ color: MARK_COLOR, transparent: true, opacity: 0.85, depthTest: false });
  const ring = new THREE.RingGeometry(0.8 * radius, radius).rotateX(-Math.PI / 2);
  const pin = new THREE.ConeGeometry(radius / 4, eye / 3).rotateX(Math.PI).translate(0, eye / 6, 0);
  return new THREE.Mesh(ring, material).add(new THREE.Mesh(pin, material));
}

/** Tracers and sparks, which fade. */
export class Effects {
  constructor(scene, size) {
    Object.assign(this, { scene, size, live: [] });
  }

  add(object, speeds) {
    object.frustumCulled = false;
    this.scene.add(object);
    this.live.push({ object, speeds, age: 0 });
  }

  shot(from, to, normal, color) {
    const geometry = (points) => new THREE.BufferGeometry().setFromPoints(points);
    this.add(new THREE.Line(geometry([from, to]), new THREE.LineBasicMaterial({ color, transparent: true })), []);
    if (!normal) return;
    const speeds = Array.from({ length: 24 }, () =>
      new THREE.Vector3().randomDirection().add(normal).multiplyScalar(this.size * 1.5),
    );
    const material = new THREE.PointsMaterial({ color, size: this.size / 6, transparent: true });
    this.add(new THREE.Points(geometry(speeds.map(() => to)), material), speeds);
  }

  advance(seconds) {
    this.live = this.live.filter((effect) => {
      const { object, speeds } = effect;
      const points = object.geometry.attributes.position;
      speeds.forEach((speed, n) => {
        const at = new THREE.Vector3().fromBufferAttribute(points, n).addScaledVector(speed, seconds);
        points.setXYZ(n, at.x, at.y, at.z);
      });
      points.needsUpdate = true;
      effect.age += seconds;
      object.material.opacity = 1 - effect.age / EFFECT_SECONDS;
      if (effect.age < EFFECT_SECONDS) return true;
      this.scene.remove(object);
      object.geometry.dispose();
      object.material.dispose();
      return false;
    });
  }
}
