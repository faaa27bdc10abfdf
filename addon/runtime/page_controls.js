// Keys, the mouse and fingers, as the play-test's input. It also says on screen what they do.

const LOOK_SPEED = 0.0025; // radians a pixel
const TOUCH_LOOK_SPEED = 0.006;
const [STICK_WALK, STICK_RUN] = [10, 70]; // pixels from where the thumb came down
const TAP = 10; // pixels: a finger that goes farther is dragging
const element = (id) => document.getElementById(id);
export const made = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
// The key, what it is called, and the play-test's method.
const ACTIONS = [
  ['Space', 'jump', 'jump'],
  ['KeyF', 'fire', 'fire'],
  ['KeyE', 'use', 'use'],
  ['KeyP', 'report', 'report'],
  ['KeyC', 'colliders', 'toggleColliders'],
  ['KeyO', 'orbit', 'toggleOrbit'],
  ['KeyR', 'respawn', 'respawn'],
  ['KeyV', 'paste', 'askForReport'],
];
// These cannot wait for the finger to lift, and do no harm at the start of a drag.
const AT_ONCE = ['jump', 'fire'];

export class Controls {
  constructor(playtest) {
    Object.assign(this, { playtest, held: new Set(), stick: null, fingers: new Map() });
    this.isTouch = matchMedia('(pointer: coarse)').matches;
    this.actions = ACTIONS.filter(([, , method]) => method !== 'use' || playtest.world.groups.length);
    this.buttons = this.actions.map(([, label, name]) => Object.assign(made('button', label), { name }));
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

  /** How to do one of the ACTIONS, as the start of a sentence. */
  howTo(action) {
    const [code, label] = ACTIONS.find(([, , method]) => method === action);
    return this.isTouch ? `Tap "${label}"` : `Press ${code.replace('Key', '')}`;
  }

  /** Keys and fingers that are down count for nothing until they come down again. */
  letGo() {
    this.held.clear();
    for (const id of this.fingers.keys()) this.lift(id);
  }

  describe() {
    const isOrbit = this.playtest.orbit.isOn;
    const named = (label) => (label === 'orbit' && isOrbit ? 'first person' : label);
    document.body.classList.toggle('touch', this.isTouch);
    if (this.isTouch) {
      this.buttons.forEach((button, n) => (button.textContent = named(this.actions[n][1])));
      // A button that is put in again loses the finger on it.
      return this.buttons[0].isConnected || element('keys').replaceChildren(...this.buttons);
    }
    const looking = isOrbit ? [['Drag', 'look around'], ['Wheel', 'zoom'], ['←→', 'turn']] : [['Mouse ←→', 'look']];
    const keyOf = (code) => (code === 'KeyF' && !isOrbit ? 'Click F' : code.replace('Key', ''));
    const actions = this.actions.map(([code, label]) => [keyOf(code), named(label)]);
    const keys = [['WASD ↑↓', 'move'], ...looking, ['Shift', 'run'], ...actions, ...(isOrbit ? [] : [['Esc', 'free mouse']])];
    const pairs = keys.map(([key, label]) => {
      const pair = made('span', ` ${label}`);
      pair.prepend(made('kbd', key));
      return pair;
    });
    element('keys').replaceChildren(...pairs);
  }

  listenToKeys() {
    addEventListener('keydown', (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || element('box').open) return;
      if (event.code !== 'Escape') element('notice').textContent = '';
      this.held.add(event.code);
      if (event.code.startsWith('Digit')) element('spots').children[event.code.at(-1) - 1]?.click();
      const action = this.actions.find(([code]) => code === event.code);
      if (!action) return;
      event.preventDefault(); // or it would press the last button too, or be typed in the report's box
      this.playtest[action[2]]();
    });
    addEventListener('keyup', (event) => this.held.delete(event.code));
    addEventListener('blur', () => this.letGo());
  }

  listenToMouse(canvas) {
    addEventListener('mousemove', (event) => {
      if (this.isLocked) this.playtest.look(-event.movementX * LOOK_SPEED, -event.movementY * LOOK_SPEED);
    });
    canvas.addEventListener('mousedown', () => {
      element('notice').textContent = '';
      if (this.isLocked) this.playtest.fire();
      // A browser refuses for a moment after Esc.
      else if (!this.playtest.orbit.isOn) canvas.requestPointerLock?.()?.catch(() => this.invite());
    });
    document.addEventListener('pointerlockchange', () => this.invite());
  }

  /** Says how to get the mouse back, whenever it is free. */
  invite() {
    const isIdle = !this.isLocked && !this.isTouch && !this.playtest.orbit.isOn;
    element('notice').textContent = isIdle ? 'Click to play on' : '';
  }

  /** While events are on their way down, so that the orbit's own controls never see the stick's finger. */
  listenToFingers(canvas) {
    const down = (event) => {
      const { pointerId, clientX: x, clientY: y, target } = event;
      const action = this.buttons.includes(target) ? target.name : null;
      if (!action && (target !== canvas || event.pointerType !== 'touch')) return;
      event.preventDefault(); // or a click would follow
      element('notice').textContent = '';
      this.isTouch = true;
      this.describe();
      const moves = !action && x < innerWidth / 2;
      if (!action && !moves && this.playtest.orbit.isOn) return;
      event.stopPropagation();
      this.fingers.set(pointerId, { x, y, start: [x, y], moves, tap: AT_ONCE.includes(action) ? null : action });
      if (AT_ONCE.includes(action)) this.playtest[action]();
    };
    const move = (event) => {
      const { pointerId, clientX: x, clientY: y } = event;
      const finger = this.fingers.get(pointerId);
      if (!finger) return;
      event.stopPropagation();
      const [left, top] = finger.start;
      if (Math.hypot(x - left, y - top) > TAP) finger.tap = null;
      if (finger.moves) {
        this.stick = [x - left, top - y];
        Object.assign(element('stick').style, { display: 'block', left: `${left}px`, top: `${top}px` });
      } else if (!finger.tap) {
        this.playtest.look((finger.x - x) * TOUCH_LOOK_SPEED, (finger.y - y) * TOUCH_LOOK_SPEED);
        Object.assign(finger, { x, y });
      }
    };
    // Not on a click, which a second finger does not make.
    const up = (event) => {
      const finger = this.lift(event.pointerId);
      if (finger) event.stopPropagation();
      if (finger?.tap && event.type === 'pointerup') this.playtest[finger.tap]();
    };
    const listeners = { pointerdown: down, pointermove: move, pointerup: up, pointercancel: up };
    for (const [type, listener] of Object.entries(listeners)) addEventListener(type, listener, { capture: true });
  }

  lift(id) {
    const finger = this.fingers.get(id);
    if (finger?.moves) [this.stick, element('stick').style.display] = [null, 'none'];
    this.fingers.delete(id);
    return finger;
  }
}
