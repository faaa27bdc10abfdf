// Keys, the mouse and fingers, as the play-test's input. It also says on screen what they do.

const LOOK_SPEED = 0.0025; // radians a pixel
const TOUCH_LOOK_SPEED = 0.006;
const [STICK_WALK, STICK_RUN] = [10, 70]; // pixels from where the thumb came down
const element = (id) => document.getElementById(id);
// The key, what it is called, and the play-test's method.
const ACTIONS = [
  ['Space', 'jump', 'jump'],
  ['KeyF', 'fire', 'fire'],
  ['KeyE', 'open', 'use'],
  ['KeyP', 'report', 'report'],
  ['KeyC', 'colliders', 'toggleColliders'],
  ['KeyO', 'orbit', 'toggleOrbit'],
  ['KeyR', 'respawn', 'respawn'],
];

export class Controls {
  constructor(playtest) {
    Object.assign(this, { playtest, held: new Set(), stick: null, fingers: new Map() });
    this.isTouch = matchMedia('(pointer: coarse)').matches;
    this.actions = ACTIONS.filter(([, , method]) => method !== 'use' || playtest.world.groups.length);
    this.listenToKeys();
    this.listenToMouse(playtest.canvas);
    this.listenToFingers(playtest.canvas);
  }

  get isLocked() {
    return document.pointerLockElement === this.playtest.canvas;
  }

  /** To the right and forward, the gait, and the turn to the left. */
  get wish() {
    const axis = (plus, minus) => this.held.has(plus) - this.held.has(minus);
    if (this.stick) {
      const [right, forward] = this.stick;
      const reach = Math.hypot(right, forward);
      return { right, forward, gait: (reach > STICK_WALK) + (reach > STICK_RUN), turn: 0 };
    }
    const [right, forward] = [axis('KeyD', 'KeyA'), axis('KeyW', 'KeyS') || axis('ArrowUp', 'ArrowDown')];
    const gait = right || forward ? 1 + (this.held.has('ShiftLeft') || this.held.has('ShiftRight')) : 0;
    return { right, forward, gait, turn: axis('ArrowLeft', 'ArrowRight') };
  }

  get invitation() {
    return this.isTouch ? 'Drag on the left to move, and on the right to look' : 'Click to play';
  }

  describe() {
    const isOrbit = this.playtest.orbit.enabled;
    const named = (label) => (label === 'orbit' && isOrbit ? 'first person' : label);
    const made = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    document.body.classList.toggle('touch', this.isTouch);
    if (this.isTouch) {
      const buttons = this.actions.map(([, label, method]) => {
        const button = Object.assign(made('button', named(label)), { name: method });
        // A second finger makes no click. Copying needs the finger to have lifted.
        button.addEventListener(method === 'report' ? 'pointerup' : 'pointerdown', () => this.playtest[method]());
        return button;
      });
      return element('keys').replaceChildren(...buttons);
    }
    const looking = isOrbit ? [['Drag', 'look around'], ['Wheel', 'zoom'], ['←→', 'turn']] : [['Mouse ←→', 'look']];
    const keyOf = (code) => (code === 'KeyF' && !isOrbit ? 'Click F' : code.replace('Key', ''));
    const actions = this.actions.map(([code, label]) => [keyOf(code), named(label)]);
    const keys = [['WASD ↑↓', 'move'], ...looking, ['Shift', 'run'], ...actions, ...(isOrbit ? [] : [['Esc', 'free mouse']])];
    element('keys').replaceChildren(...keys.flatMap(([key, label], n) => [n ? ' · ' : '', made('kbd', key), ` ${label}`]));
  }

  listenToKeys() {
    addEventListener('keydown', (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.code !== 'Escape') element('notice').textContent = '';
      this.held.add(event.code);
      const action = this.actions.find(([code]) => code === event.code);
      if (action && !event.repeat) this.playtest[action[2]]();
    });
    addEventListener('keyup', (event) => this.held.delete(event.code));
    addEventListener('blur', () => this.held.clear());
  }

  listenToMouse(canvas) {
    addEventListener('mousemove', (event) => {
      if (this.isLocked) this.playtest.look(-event.movementX * LOOK_SPEED, -event.movementY * LOOK_SPEED);
    });
    canvas.addEventListener('mousedown', () => {
      element('notice').textContent = '';
      element('report').hidden = true;
      if (this.isLocked) this.playtest.fire();
      else if (!this.playtest.orbit.enabled) canvas.requestPointerLock?.()?.catch(() => this.playtest.fire());
    });
    document.addEventListener('pointerlockchange', () => this.invite());
  }

  /** Says how to get the mouse back, whenever it is free. */
  invite() {
    const isIdle = !this.isLocked && !this.isTouch && !this.playtest.orbit.enabled;
    element('notice').textContent = isIdle ? 'Click to play on' : '';
  }

  listenToFingers(canvas) {
    canvas.addEventListener('pointerdown', (event) => {
      if (event.pointerType !== 'touch') return;
      event.preventDefault(); // or a click would follow
      element('notice').textContent = '';
      element('report').hidden = true;
      this.isTouch = true;
      this.describe();
      const { clientX: x, clientY: y } = event;
      if (!this.playtest.orbit.enabled) this.fingers.set(event.pointerId, { x, y, moves: x < innerWidth / 2 });
    });
    canvas.addEventListener('pointermove', ({ pointerId, clientX: x, clientY: y }) => {
      const finger = this.fingers.get(pointerId);
      if (finger?.moves) {
        this.stick = [x - finger.x, finger.y - y];
        Object.assign(element('stick').style, { display: 'block', left: `${finger.x}px`, top: `${finger.y}px` });
      } else if (finger) {
        this.playtest.look((finger.x - x) * TOUCH_LOOK_SPEED, (finger.y - y) * TOUCH_LOOK_SPEED);
        Object.assign(finger, { x, y });
      }
    });
    for (const type of ['pointerup', 'pointercancel']) {
      canvas.addEventListener(type, ({ pointerId }) => {
        if (this.fingers.get(pointerId)?.moves) [this.stick, element('stick').style.display] = [null, 'none'];
        this.fingers.delete(pointerId);
      });
    }
  }
}
