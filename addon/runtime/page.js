// The play-test page: first-person walking and shooting in one exported level.
import * as THREE from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { ColliderWorld } from 'colliders';
import { Controls } from 'page_controls';
import { inputCode, Recorder, spotIn, velocityOf } from 'page_report';
import { bodyOf, boxMesh, buildScene, Effects, eyeLamp, outlines } from 'page_scene';

const UP = new THREE.Vector3(0, 1, 0);
const TURN_SPEED = 2; // radians a second, with the arrow keys
const TOUCH = 1.02; // radii: a box this near is being touched
const FLUSH = 1.5e-3; // units: faces this close are in one plane
const HEADROOM = 0.1; // eye heights above the eye, where the orbit view cuts roofs away
const FRESH_FALL = 15_000; // milliseconds: a report made this soon after a fall is about that
const element = (id) => document.getElementById(id);
const show = (id, text) => element(id).textContent === text || (element(id).textContent = text);

class Playtest {
  constructor(level, scene, renderer) {
    const { avatar } = level.levelFile;
    Object.assign(this, { level, scene, renderer, avatar, owed: 0, open: new Set() });
    this.world = ColliderWorld.fromLevel(level.colliders, level.levelFile);
    // For naming things: here every box stops a ray, and doors stay shut.
    this.everything = new ColliderWorld(level.colliders.map((entry) => ({ ...entry, kind: 'wall' })));
    this.movables = level.colliders.filter(({ group }) => this.world.groups.includes(group));
    this.doors = new ColliderWorld(this.movables.map((entry) => ({ ...entry, kind: 'wall' })));
    this.recorder = new Recorder(avatar);
    this.effects = new Effects(scene, avatar.radius);
    this.targets = level.targets.map((part) => Object.assign(boxMesh(part, 0xe8e8e8), { name: part.name }));
    this.wireframe = Object.assign(new THREE.Group().add(outlines(level, this.open)), { visible: false });
    this.body = bodyOf(avatar);

    this.canvas = document.body.appendChild(renderer.domElement);
    const lens = () => new THREE.PerspectiveCamera(65, 1, avatar.radius / 4, avatar.eye * 1500);
    [this.view, this.outside] = [lens(), lens()];
    this.view.rotation.order = 'YXZ';
    scene.add(this.wireframe, this.body, ...this.targets, this.view.add(eyeLamp(avatar)));
    this.orbit = new OrbitControls(this.outside, this.canvas);
    this.roofCut = new THREE.Plane(UP.clone().negate());
    this.controls = new Controls(this);
    this.respawn();
    this.toggleOrbit();
    this.resize();
    addEventListener('resize', () => this.resize());
    addEventListener('hashchange', () => this.followLink());
  }

  resize() {
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight);
    for (const camera of [this.view, this.outside]) {
      camera.aspect = innerWidth / innerHeight;
      camera.updateProjectionMatrix();
    }
  }

  respawn(eye = this.level.spawn.eye, [yaw, pitch] = [this.level.spawn.yaw, 0]) {
    this.player = { position: new THREE.Vector3(...eye) };
    this.view.rotation.set(pitch, yaw, 0);
    this.lastShot = null;
    this.recorder.restart();
    show('result', '');
  }

  followLink() {
    if (!location.hash.startsWith('#report=')) return;
    const spot = spotIn(location.hash);
    if (!spot) return show('result', 'The link is cut short or damaged. Ask for the whole report');
    for (const group of this.world.groups) this.setOpen(group, spot.open.includes(group));
    const [x, y, z] = spot.at;
    this.respawn([x, y + this.avatar.eye, z], spot.view);
    show('result', spot.fall ? 'This is where the reported fall began' : 'This is the reported place');
  }

  toggleOrbit() {
    const on = !this.orbit.enabled;
    this.orbit.enabled = this.body.visible = element('crosshair').hidden = on;
    this.renderer.clippingPlanes = on ? [this.roofCut] : [];
    this.controls.describe();
    this.controls.invite();
    if (!on) return;
    document.exitPointerLock?.();
    const back = new THREE.Vector3(0, 4, 7).applyAxisAngle(UP, this.view.rotation.y);
    this.orbit.target.copy(this.player.position);
    this.outside.position.copy(this.player.position).addScaledVector(back, this.avatar.eye);
  }

  toggleColliders() {
    this.wireframe.visible = !this.wireframe.visible;
    const entries = this.wireframe.children[0].children.map(({ name }) => {
      const entry = Object.assign(document.createElement('span'), { textContent: name });
      entry.style.borderColor = this.level.colors[name];
      return entry;
    });
    element('legend').replaceChildren(...(this.wireframe.visible ? entries : []));
  }

  look(left, up) {
    const { rotation } = this.view;
    rotation.set(THREE.MathUtils.clamp(rotation.x + up, -1.55, 1.55), rotation.y + left, 0);
  }

  jump() {
    this.jumping = true;
  }

  get way() {
    return new THREE.Vector3(0, 0, -1).applyEuler(this.view.rotation);
  }

  named({ index, ground }) {
    return ground ? `Ground "${ground.name}"` : `${this.level.kinds[index]} "${this.level.names[index]}"`;
  }

  fire() {
    const [{ position }, { way }] = [this.player, this];
    const shot = (this.lastShot = this.world.shoot(position, way, this.targets));
    const what = shot?.target ? `Hit "${shot.target.name}"` : `Blocked by "${shot?.ground?.name ?? this.level.names[shot?.index]}"`;
    const passed = this.everything.raycast(position, way, (shot?.distance ?? Infinity) - FLUSH);
    const through = passed ? `. It passed ${this.named(passed)}, which stops no shots` : '';
    show('result', (shot ? `${what} at ${shot.distance.toFixed(2)}` : 'Hit nothing') + through);
    // Drawn from beside the eye, since a line straight ahead would be a dot.
    const muzzle = new THREE.Vector3(0.3, -0.3, -0.5).multiplyScalar(this.avatar.radius).applyEuler(this.view.rotation);
    const end = shot?.point ?? position.clone().addScaledVector(way, 300 * this.avatar.eye);
    this.effects.shot(muzzle.add(position), end, shot?.normal, shot?.target ? 0x4dffbf : 0xffd84d);
  }

  /** The first along the line of sight, open or shut, unless a wall is nearer. */
  get aimedGroup() {
    const [{ position }, { way }] = [this.player, this];
    const hit = this.doors.raycast(position, way, (this.world.raycast(position, way)?.distance ?? Infinity) + FLUSH);
    return hit && this.movables[hit.index].group;
  }

  use() {
    const group = this.aimedGroup;
    if (group) this.setOpen(group, !this.open.has(group));
    show('result', group ? `${this.open.has(group) ? 'Opened' : 'Shut'} "${group}"` : 'Aim at something that opens');
  }

  setOpen(group, isOpen) {
    if (isOpen === this.open.has(group)) return;
    this.open[isOpen ? 'add' : 'delete'](group);
    for (const world of [this.world, this.everything]) world.setEnabled(group, !isOpen);
    this.scene.traverse((node) => node.userData.group === group && (node.visible = !isOpen));
    this.wireframe.traverse(({ geometry }) => geometry?.dispose());
    this.wireframe.clear().add(outlines(this.level, this.open));
    this.recorder.restart();
  }

  /** Lines that say where the player is. */
  get whereabouts() {
    const { world, avatar, player, level } = this;
    const { position } = player;
    const feet = position.y - avatar.eye;
    const lines = [`At ${[position.x, feet, position.z].map((value) => value.toFixed(2)).join(', ')}`];
    const ground = world.groundAt(position.clone().setY(position.y - Math.min(avatar.rayDrop, avatar.eye - 1e-3)));
    if (player.grounded && ground && Math.abs(ground.height - feet) < FLUSH) {
      const { surface } = ground.ground ?? level.colliders[ground.index];
      lines.push(`On ${this.named(ground)}${surface && typeof surface === 'string' ? `: ${surface}` : ''}`);
    }
    const touched = world._nextContact(position, TOUCH * avatar.radius, avatar.eye, -1);
    if (touched < Infinity) lines.push(`${player.stuck ? 'Stuck at' : 'Touching'} ${this.named({ index: touched })}`);
    const cover = world.raycast(position, this.way);
    const aimed = this.everything.raycast(position, this.way, (cover?.distance ?? Infinity) + FLUSH) ?? cover;
    if (aimed) lines.push(`Aiming at ${this.named(aimed)}`);
    const group = this.aimedGroup;
    if (group) lines.push(`"${group}" can be ${this.open.has(group) ? 'shut' : 'opened'}`);
    return [...lines, ...world.triggersAt(position).map(({ name }) => `In Trigger "${name}"`)];
  }

  get angles() {
    return [this.view.rotation.y % (2 * Math.PI), this.view.rotation.x];
  }

  async report() {
    const { recorder } = this;
    const here = recorder.spot(this.player.position.toArray(), this.angles, this.open);
    const spots = performance.now() - this.fellAt < FRESH_FALL ? [recorder.fall, here] : [here, recorder.fall];
    const fall = recorder.fall ? [`Last fall from ${recorder.fall.at.join(', ')}`] : [];
    const link = location.href.split('#')[0] + recorder.fragment(spots.filter(Boolean));
    const text = [`Playtest of ${document.title}`, ...this.whereabouts, ...fall, link].join('\n');
    element('report').value = text;
    try {
      await navigator.clipboard.writeText(text);
      show('result', 'Report copied. Send it to the level designer');
    } catch {
      document.exitPointerLock?.();
      element('report').hidden = false;
      element('report').select();
      show('result', 'Copy this report, and send it to the level designer');
    }
  }

  /** One frame of the game's length. */
  step() {
    const { avatar, player } = this;
    const { right, forward, gait, turn } = this.controls.wish;
    this.look((turn * TURN_SPEED) / avatar.rate, 0);
    const code = inputCode(this.view.rotation.y + Math.atan2(-right, forward), gait, Boolean(this.jumping));
    this.recorder.record(player, this.angles, code);
    const [x, z] = velocityOf(code, avatar);
    this.world.move(player, new THREE.Vector3(x, 0, z), 1 / avatar.rate, this.jumping);
    this.jumping = false;
    if (player.position.y >= this.level.lowest) return;
    this.recorder.rememberFall(this.open);
    this.fellAt = performance.now();
    this.respawn();
    const how = this.controls.isTouch ? 'Report' : 'P';
    show('result', `You fell out of the level, and are back at the spawn. ${how} copies a report of that fall`);
  }

  draw(time) {
    const seconds = Math.min((time - (this.time ?? time)) / 1000, 1);
    this.time = time;
    for (this.owed += seconds * this.avatar.rate; this.owed >= 1; this.owed--) this.step();
    const { position } = this.player;
    this.view.position.copy(position);
    this.body.position.copy(position);
    if (this.orbit.enabled) {
      this.outside.position.add(position).sub(this.orbit.target);
      this.orbit.target.copy(position);
      this.orbit.update();
      this.roofCut.constant = position.y + HEADROOM * this.avatar.eye;
    }
    show('where', this.whereabouts.join('\n'));
    this.effects.advance(Math.min(seconds, 0.05));
    this.renderer.render(this.scene, this.orbit.enabled ? this.outside : this.view);
  }
}

export async function start(level) {
  const playtest = new Playtest(level, await buildScene(level), new THREE.WebGLRenderer({ antialias: true }));
  playtest.followLink();
  playtest.renderer.setAnimationLoop((time) => playtest.draw(time));
  show('notice', [playtest.controls.invitation, ...level.notes].join('\n'));
  return playtest;
}
