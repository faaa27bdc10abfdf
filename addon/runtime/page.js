// The play-test page: first-person walking and shooting in one exported level.
import * as THREE from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { MeshBVH } from 'three-mesh-bvh';
import { ColliderWorld } from 'colliders';

const UP = new THREE.Vector3(0, 1, 0);
const LOOK_SPEED = 0.0025; // radians a pixel
const TURN_SPEED = 2; // radians a second, with the arrow keys
const EFFECT_SECONDS = 0.7;
const element = (id) => document.getElementById(id);
const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer;

/** The height of the terrain under a point. */
function groundOf({ terrain }) {
  const points = new THREE.BufferAttribute(new Float32Array(bytes(terrain)), 3);
  const tree = points.count && new MeshBVH(new THREE.BufferGeometry().setAttribute('position', points));
  const ray = new THREE.Ray(new THREE.Vector3(), UP.clone().negate());
  return (origin) => (tree ? tree.raycastFirst(ray.set(origin, ray.direction), THREE.DoubleSide)?.point.y : null);
}

function boxMesh({ center, size, rotY }, color) {
  const mesh = new THREE.Mesh(new THREE.BoxGeometry(...size), new THREE.MeshLambertMaterial({ color }));
  mesh.position.set(...center);
  mesh.rotation.y = rotY;
  return mesh;
}

async function buildScene(level) {
  const scene = new THREE.Scene();
  const { eye } = level.avatar;
  scene.background = new THREE.Color(0x9db8d4);
  const sun = new THREE.DirectionalLight(0xffffff, 1.1);
  sun.position.set(0.5, 1, 0.8);
  scene.add(sun, new THREE.HemisphereLight(0xffffff, 0x70685c, 0.9));
  if (level.model) {
    const model = (await new GLTFLoader().parseAsync(bytes(level.model), '')).scene;
    // With nothing to reflect, metal would be black, and glTF's default material is metal.
    model.traverse(({ material }) => material && (material.metalness = 0));
    scene.add(model);
  } else {
    const shades = { wall: 0xb98a68, top: 0xc4bd72, step: 0x8fb5c4 };
    scene.add(...level.colliders.map((box) => boxMesh(box, Number(shades[box.kind]) || 0x7186a8)));
  }
  if (level.plane !== null) {
    const [x, , z] = level.spawn.eye;
    const ground = boxMesh({ center: [x, level.plane - eye * 0.505, z], size: [200 * eye, eye, 200 * eye], rotY: 0 }, 0x5d6b52);
    const grid = new THREE.GridHelper(200 * eye, 200, 0x4c5843, 0x4c5843);
    grid.position.set(x, level.plane - eye * 0.002, z);
    scene.add(ground, grid);
  }
  return scene;
}

/** Tracers and sparks, which fade. */
class Effects {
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

class Playtest {
  constructor(level, scene) {
    const { avatar } = level;
    Object.assign(this, { level, scene, avatar, held: new Set(), owed: 0, lastShot: null });
    this.world = ColliderWorld.fromLevel(level.colliders, level.levelFile, { terrain: groundOf(level) });
    this.effects = new Effects(scene, avatar.radius);
    this.targets = level.targets.map((part) => Object.assign(boxMesh(part, 0xe8e8e8), { name: part.name }));
    this.wireframe = this.world.wireframe();
    this.wireframe.material.depthTest = this.wireframe.visible = false;
    const body = new THREE.CylinderGeometry(avatar.radius, avatar.radius, avatar.eye).translate(0, -avatar.eye / 2, 0);
    this.body = new THREE.Mesh(body, new THREE.MeshLambertMaterial({ color: 0x4dffbf }));
    scene.add(this.wireframe, this.body, ...this.targets);

    this.renderer = new THREE.WebGLRenderer({ antialias: true });
    this.canvas = document.body.appendChild(this.renderer.domElement);
    const lens = () => new THREE.PerspectiveCamera(65, 1, avatar.radius / 4, avatar.eye * 1500);
    [this.view, this.outside] = [lens(), lens()];
    this.view.rotation.order = 'YXZ';
    // A lamp at the eye tells a near wall from a far one behind an opening.
    scene.add(this.view.add(new THREE.PointLight(0xffffff, 2 * avatar.eye ** 0.7, 0, 0.7)));
    this.orbit = new OrbitControls(this.outside, this.canvas);
    this.respawn();
    this.setOrbit(false);
    this.listen();
  }

  respawn() {
    this.player = { position: new THREE.Vector3(...this.level.spawn.eye) };
    this.view.rotation.set(0, this.level.spawn.yaw, 0);
  }

  setOrbit(on) {
    this.orbit.enabled = this.body.visible = element('crosshair').hidden = on;
    if (!on) return;
    document.exitPointerLock();
    const back = new THREE.Vector3(0, 4, 7).applyAxisAngle(UP, this.view.rotation.y);
    this.orbit.target.copy(this.player.position);
    this.outside.position.copy(this.player.position).addScaledVector(back, this.avatar.eye);
  }

  look(left, up) {
    const { rotation } = this.view;
    rotation.set(THREE.MathUtils.clamp(rotation.x + up, -1.55, 1.55), rotation.y + left, 0);
  }

  fire() {
    const { position } = this.player;
    const way = this.view.getWorldDirection(new THREE.Vector3());
    const shot = (this.lastShot = this.world.shoot(position, way, this.targets));
    const what = shot?.target ? `Hit "${shot.target.name}"` : `Blocked by "${this.level.names[shot?.index]}"`;
    element('result').textContent = shot ? `${what} at ${shot.distance.toFixed(2)}` : 'Missed';
    // Drawn from beside the eye, since a line straight ahead would be a dot.
    const muzzle = new THREE.Vector3(0.3, -0.3, -0.5).multiplyScalar(this.avatar.radius).applyEuler(this.view.rotation);
    const end = shot?.point ?? position.clone().addScaledVector(way, 300 * this.avatar.eye);
    this.effects.shot(muzzle.add(position), end, shot?.normal, shot?.target ? 0x4dffbf : 0xffd84d);
  }

  listen() {
    const actions = {
      Space: () => (this.jumping = true),
      KeyF: () => this.fire(),
      KeyR: () => this.respawn(),
      KeyC: () => (this.wireframe.visible = !this.wireframe.visible),
      KeyO: () => this.setOrbit(!this.orbit.enabled),
    };
    const isLocked = () => document.pointerLockElement === this.canvas;
    addEventListener('keydown', (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      element('notice').textContent = '';
      this.held.add(event.code);
      if (!event.repeat) actions[event.code]?.();
    });
    addEventListener('keyup', (event) => this.held.delete(event.code));
    addEventListener('blur', () => this.held.clear());
    addEventListener('mousemove', (event) => {
      if (isLocked()) this.look(-event.movementX * LOOK_SPEED, -event.movementY * LOOK_SPEED);
    });
    this.canvas.addEventListener('mousedown', () => {
      element('notice').textContent = '';
      if (isLocked()) this.fire();
      else if (!this.orbit.enabled) this.canvas.requestPointerLock()?.catch(() => this.fire());
    });
    const resize = () => {
      this.renderer.setPixelRatio(devicePixelRatio);
      this.renderer.setSize(innerWidth, innerHeight);
      for (const camera of [this.view, this.outside]) {
        camera.aspect = innerWidth / innerHeight;
        camera.updateProjectionMatrix();
      }
    };
    addEventListener('resize', resize);
    resize();
  }

  /** One frame of the game's length. */
  step() {
    const { avatar, held, player } = this;
    const axis = (plus, minus) => held.has(plus) - held.has(minus);
    this.look((axis('ArrowLeft', 'ArrowRight') * TURN_SPEED) / avatar.rate, 0);
    const speed = held.has('ShiftLeft') || held.has('ShiftRight') ? avatar.run : avatar.speed;
    const back = axis('KeyS', 'KeyW') || axis('ArrowDown', 'ArrowUp');
    const velocity = new THREE.Vector3(axis('KeyD', 'KeyA'), 0, back).setLength(speed);
    this.world.move(player, velocity.applyAxisAngle(UP, this.view.rotation.y), 1 / avatar.rate, this.jumping);
    this.jumping = false;
    if (player.stuck) element('result').textContent = 'Stuck';
    if (player.position.y < this.level.lowest) this.respawn();
  }

  draw(time) {
    const seconds = Math.min((time - (this.time ?? time)) / 1000, 1);
    const before = this.player.position.clone();
    this.time = time;
    for (this.owed += seconds * this.avatar.rate; this.owed >= 1; this.owed--) this.step();
    this.view.position.copy(this.player.position);
    this.body.position.copy(this.player.position);
    if (this.orbit.enabled) {
      const moved = this.player.position.clone().sub(before);
      this.orbit.target.add(moved);
      this.outside.position.add(moved);
      this.orbit.update();
    }
    this.effects.advance(Math.min(seconds, 0.05));
    this.renderer.render(this.scene, this.orbit.enabled ? this.outside : this.view);
  }
}

export async function start(level) {
  Object.assign(level, { avatar: level.levelFile.avatar, plane: level.levelFile.groundPlane });
  const playtest = new Playtest(level, await buildScene(level));
  playtest.renderer.setAnimationLoop((time) => playtest.draw(time));
  element('notice').textContent = ['Click to play', ...level.notes].join('\n');
  return playtest;
}
