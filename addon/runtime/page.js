// The play-test page: first-person walking and shooting in one exported level.
import * as THREE from 'three';
import { ColliderWorld } from 'colliders';
import { Controls, made } from 'page_controls';
import { Orbit } from 'page_orbit';
import { inputCode, Recorder, spotsIn, velocityOf, viewpoint } from 'page_report';
import { bodyOf, boxMesh, buildScene, Effects, eyeLamp, markerOf, outlines } from 'page_scene';

const UP = new THREE.Vector3(0, 1, 0);
const TURN_SPEED = 2; // radians a second, with the arrow keys
const TOUCH = 1.02; // radii: a box this near is being touched
const FLUSH = 1.5e-3; // units: faces this close are in one plane
const REACH = 2; // eye heights: a door opens from this near
const element = (id) => document.getElementById(id);
const figures = (numbers) => numbers.map((value) => value.toFixed(2)).join(', ');
const show = (id, text) => element(id).textContent === text || (element(id).textContent = text);

class Playtest {
  constructor(level, scene, renderer) {
    const { avatar } = level.levelFile;
    Object.assign(this, { level, scene, renderer, avatar, owed: 0, open: new Set(), lastFall: null });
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
    this.marker = markerOf(avatar);

    this.canvas = document.body.appendChild(renderer.domElement);
    const lens = () => new THREE.PerspectiveCamera(65, 1, avatar.radius / 4, avatar.eye * 1500);
    [this.view, this.outside] = [lens(), lens()];
    this.view.rotation.order = 'YXZ';
    this.orbit = new Orbit(this.outside, renderer, scene, avatar);
    scene.add(this.wireframe, this.body, this.marker, ...this.targets, this.view.add(eyeLamp(avatar)));
    this.body.visible = this.marker.visible = element('crosshair').hidden = false;
    this.controls = new Controls(this);
    this.controls.describe();
    this.respawn();
    this.resize();
    addEventListener('resize', () => this.resize());
    addEventListener('hashchange', () => this.followLink());
    addEventListener('paste', ({ clipboardData }) => this.read(clipboardData.getData('text')));
    // A phone's keyboard may put the clipboard in without a paste.
    element('report').addEventListener('input', ({ target }) => spotsIn(target.value) && this.read(target.value));
  }

  resize() {
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight);
    for (const camera of [this.view, this.outside]) {
      camera.aspect = innerWidth / innerHeight;
      camera.updateProjectionMatrix();
    }
  }

  /** `open` names the groups that are not shut. */
  respawn(eye = this.level.spawn.eye, [yaw, pitch] = [this.level.spawn.yaw, 0], open = []) {
    this.player = { position: new THREE.Vector3(...eye) };
    this.eyeBefore = this.eye;
    this.look(yaw - this.view.rotation.y, pitch - this.view.rotation.x);
    for (const group of this.world.groups) this.setOpen(group, open.includes(group));
    this.lastShot = null;
    this.recorder.restart();
    this.say('');
  }

  /** Where the camera is, which is smoother than the player's own eye. */
  get eye() {
    const { position, viewY = position.y } = this.player;
    return position.clone().setY(viewY);
  }

  /** A report is about the last fall for just as long as the page says so. */
  say(text, offersFall = false) {
    this.offersFall = offersFall;
    show('result', text);
  }

  followLink() {
    const text = location.hash.startsWith('#report=') ? location.hash : history.state;
    if (!text) return;
    // Out of the address, or entering the same link again would be no change. A reload still finds it.
    history.replaceState(text, '', location.href.split('#')[0]);
    this.read(text);
  }

  read(text) {
    element('box').close();
    const spots = spotsIn(text);
    if (!spots) return this.say(text.includes('#report=') ? 'The report is cut short or damaged. Ask for all of it again' : 'That is no report. Copy all that the playtester sent');
    const buttons = spots.map((spot, n) => Object.assign(made('button', `${n + 1}: ${spot.fall ? 'the fall' : 'the place'}`), { onclick: () => this.visit(spot) }));
    element('spots').replaceChildren(...buttons);
    this.visit(spots[0]);
  }

  visit(spot) {
    const { feet: [x, y, z], view } = viewpoint(spot, this.avatar);
    this.respawn([x, y + this.avatar.eye, z], view, spot.open);
    this.marker.position.set(...spot.at);
    this.marker.visible = true;
    this.say(`${spot.fall ? 'The reported fall began' : 'The reported place is'} at the orange marker: ${figures(spot.at)}`);
  }

  toggleOrbit() {
    this.orbit.toggle(this.view.position, this.view.rotation.y);
    this.body.visible = element('crosshair').hidden = this.orbit.isOn;
    this.controls.describe();
    this.controls.invite();
    if (this.orbit.isOn) document.exitPointerLock?.();
  }

  toggleColliders() {
    this.wireframe.visible = !this.wireframe.visible;
    const entries = this.wireframe.children[0].children.map(({ name }) => {
      const entry = made('span', name);
      entry.style.borderColor = this.level.colors[name];
      return entry;
    });
    element('legend').replaceChildren(...(this.wireframe.visible ? entries : []));
  }

  look(left, up) {
    const { rotation } = this.view;
    rotation.set(THREE.MathUtils.clamp(rotation.x + up, -1.55, 1.55), rotation.y + left, 0);
    if (this.orbit.isOn && left) this.orbit.face(rotation.y);
  }

  jump() {
    this.jumping = true;
  }

  get way() {
    return new THREE.Vector3(0, 0, -1).applyEuler(this.view.rotation);
  }

  named({ index, ground, target }) {
    if (target) return `Target "${target.name}"`;
    return ground ? `Ground "${ground.name}"` : `${this.level.kinds[index]} "${this.level.names[index]}"`;
  }

  fire() {
    const [{ position }, { way }] = [this.player, this];
    const shot = (this.lastShot = this.world.shoot(position, way, this.targets));
    const what = shot?.target ? `Hit "${shot.target.name}"` : `Blocked by "${shot?.ground?.name ?? this.level.names[shot?.index]}"`;
    const passed = this.everything.raycast(position, way, (shot?.distance ?? Infinity) - FLUSH);
    const through = passed ? `. It passed ${this.named(passed)}, which stops no shots` : '';
    this.say((shot ? `${what} at ${shot.distance.toFixed(2)}` : 'Hit nothing') + through);
    // Drawn from beside the eye, since a line straight ahead would be a dot.
    const muzzle = new THREE.Vector3(0.3, -0.3, -0.5).multiplyScalar(this.avatar.radius).applyEuler(this.view.rotation);
    const end = shot?.point ?? position.clone().addScaledVector(way, 300 * this.avatar.eye);
    this.effects.shot(muzzle.add(position), end, shot?.normal, shot?.target ? 0x4dffbf : 0xffd84d);
  }

  /** The first within reach along the line of sight, open or shut, unless a wall is nearer. */
  get aimedGroup() {
    const [{ position }, { way }, reach] = [this.player, this, REACH * this.avatar.eye];
    const hit = this.doors.raycast(position, way, (this.world.raycast(position, way, reach)?.distance ?? reach) + FLUSH);
    return hit && this.movables[hit.index].group;
  }

  use() {
    const group = this.aimedGroup;
    if (group) this.setOpen(group, !this.open.has(group));
    this.say(group ? `${this.open.has(group) ? 'Opened' : 'Shut'} "${group}"` : 'Go up to something that opens, and aim at it');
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
    const lines = [`At ${figures([position.x, feet, position.z])}`];
    const ground = world.groundAt(position.clone().setY(position.y - Math.min(avatar.rayDrop, avatar.eye - 1e-3)));
    if (player.grounded && ground && Math.abs(ground.height - feet) < FLUSH) {
      const { surface } = ground.ground ?? level.colliders[ground.index];
      lines.push(`On ${this.named(ground)}${surface && typeof surface === 'string' ? `: ${surface}` : ''}`);
    }
    const touched = world.penetration(position, TOUCH * avatar.radius) ? world._nextContact(position, -1, world.settings.capsule) : -1;
    if (touched >= 0) lines.push(`${player.stuck ? 'Stuck at' : 'Touching'} ${this.named({ index: touched })}`);
    const cover = world.shoot(position, this.way, this.targets);
    const aimed = this.everything.raycast(position, this.way, (cover?.distance ?? Infinity) + FLUSH) ?? cover;
    if (aimed) lines.push(`Aiming at ${this.named(aimed)}`);
    return [...lines, ...world.triggersAt(position).map(({ name }) => `In Trigger "${name}"`)];
  }

  get angles() {
    return [this.view.rotation.y % (2 * Math.PI), this.view.rotation.x];
  }

  /** What a report would be about now: its spots, of which the page opens the first, and the same in words. */
  get account() {
    const { recorder, player, open, lastFall } = this;
    const here = [recorder.spot(player.position.toArray(), this.angles, open), ...this.whereabouts];
    const before = lastFall && [lastFall, `Last fall from ${figures(lastFall.at)}`];
    const fell = (fall) => [fall, `Fell out of the level from ${figures(fall.at)}`];
    if (this.offersFall) return [fell(lastFall), [here[0], `Then respawned at ${figures(here[0].at)}`]];
    const brink = player.grounded ? null : recorder.brink(open);
    if (!brink) return [here, before];
    const lands = this.world.groundHeight(player.position) ?? this.world.settings.terrain(player.position);
    return [lands === null ? fell(recorder.fall(open)) : [brink, `In the air, from ${figures(brink.at)}`], before];
  }

  async report() {
    const parts = this.account.filter(Boolean);
    // The address of a file would tell the playtester's own folders, and lead nowhere for its reader.
    const address = location.protocol.startsWith('http') ? location.origin + location.pathname + location.search : '';
    const link = address + this.recorder.fragment(parts.map(([spot]) => spot));
    const text = [`Playtest of ${document.title}`, ...parts.flatMap(([, ...lines]) => lines), link].join('\n');
    try {
      await navigator.clipboard.writeText(text);
      this.say('Report copied. Send it to the level designer');
    } catch {
      this.showBox('Copy this report, and send it to the level designer', text);
    }
  }

  askForReport() {
    this.showBox("Paste a playtester's report, to go to its place", '');
  }

  showBox(request, text) {
    document.exitPointerLock?.();
    this.controls.letGo();
    show('request', request);
    element('box').showModal();
    Object.assign(element('report'), { value: text, readOnly: Boolean(text) }).select();
  }

  /** One frame of the game's length. */
  step() {
    const { avatar, player, controls } = this;
    const { right, forward, gait } = controls.wish;
    if (gait && this.offersFall) this.say('');
    const code = inputCode(this.view.rotation.y + Math.atan2(-right, forward), gait, Boolean(this.jumping));
    this.recorder.record(player, this.angles, code);
    const [x, z] = velocityOf(code, avatar);
    this.eyeBefore = this.eye;
    this.world.move(player, new THREE.Vector3(x, 0, z), 1 / avatar.rate, this.jumping);
    this.jumping = false;
    if (player.position.y >= this.level.lowest) return;
    this.lastFall = this.recorder.fall(this.open);
    this.respawn();
    controls.letGo();
    this.say(`You fell out of the level, and are back at the spawn. ${controls.howTo('report')} to copy a report of that fall`, true);
  }

  /** The game's frames and the screen's differ, so the camera is drawn between the last two of the game's. */
  advance(seconds) {
    const { orbit, view, avatar } = this;
    if (orbit.isOn) view.rotation.y = orbit.yaw;
    this.look(this.controls.wish.turn * TURN_SPEED * seconds, 0);
    for (this.owed += seconds * avatar.rate; this.owed >= 1; this.owed--) this.step();
    this.body.position.copy(view.position.lerpVectors(this.eyeBefore, this.eye, this.owed));
    if (orbit.isOn) {
      const roofs = [this.everything, this.world].map((world) => world.raycast(view.position, UP)?.distance ?? Infinity);
      orbit.follow(view.position, Math.min(...roofs));
    }
    this.effects.advance(Math.min(seconds, 0.05));
  }

  draw(time) {
    this.advance(Math.min((time - (this.time ?? time)) / 1000, 1));
    this.time = time;
    const group = this.aimedGroup;
    const hint = group ? [`${this.controls.howTo('use')} to ${this.open.has(group) ? 'shut' : 'open'} "${group}"`] : [];
    show('where', [...this.whereabouts, ...hint].join('\n'));
    this.renderer.render(this.scene, this.orbit.isOn ? this.outside : this.view);
  }
}

export async function start(level) {
  const playtest = new Playtest(level, await buildScene(level), new THREE.WebGLRenderer({ antialias: true }));
  playtest.followLink();
  playtest.renderer.setAnimationLoop((time) => playtest.draw(time));
  show('notice', [playtest.controls.invitation, ...level.notes].join('\n'));
  return playtest;
}
