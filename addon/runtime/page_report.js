// A playtester's report: where they are, and the last seconds of how they got there.
// core/playtest_report.py reads it, and docs/format.md describes it.

const VERSION = 1;
const HEADINGS = 1024; // The page walks along these only, so that a replay is exact.
const KEPT_SECONDS = 30;
const LEAD_SECONDS = 4; // before the report, or before the brink of a fall
const FALL_SECONDS = 1.5; // after that brink
const MOST_REPEATS = 35; // one digit in base 36
const MOST_SPOTS = 2;
const STAND_BACK = 1.5; // eye heights from a brink, from where it is in view with what lies beyond

const short = (numbers) => numbers.map((number) => Number(number.toFixed(3)));

/** One frame's input as a whole number. The gait is 0 for standing, 1 for walking, 2 for running. */
export function inputCode(heading, gait, jump) {
  const turn = gait ? Math.round((heading / (2 * Math.PI)) * HEADINGS) & (HEADINGS - 1) : 0;
  return (turn * 3 + gait) * 2 + Number(jump);
}

/** Along X and Z. */
export function velocityOf(code, { speed, run }) {
  const heading = (Math.floor(code / 6) * 2 * Math.PI) / HEADINGS;
  const pace = [0, speed, run][(code >> 1) % 3];
  return [-Math.sin(heading) * pace, -Math.cos(heading) * pace];
}

export class Recorder {
  constructor(avatar) {
    Object.assign(this, { avatar, frames: [] });
  }

  /** A replay cannot run across a respawn, or a door that opens. */
  restart() {
    this.frames = [];
  }

  /** Before each frame. */
  record({ position, grounded }, view, code) {
    this.frames.push({ eye: position.toArray(), grounded, view, code });
    if (this.frames.length > KEPT_SECONDS * this.avatar.rate) this.frames.shift();
  }

  /** Where the feet last left the ground, with a place on the way there to see it from. Null if they were never on it. */
  brink(open) {
    const { frames, avatar } = this;
    const at = frames.findLastIndex(({ grounded }) => grounded);
    if (at < 0) return null;
    const { eye, view } = frames[at];
    const way = frames.slice(0, at + 1).filter(({ grounded }) => grounded);
    const isBack = ({ eye: [x, , z] }) => Math.hypot(x - eye[0], z - eye[2]) >= STAND_BACK * avatar.eye;
    const stand = short(this.feet((way.findLast(isBack) ?? way[0]).eye));
    return { ...this.spot(eye, view, open, at, at + FALL_SECONDS * avatar.rate), stand };
  }

  /** The brink of a fall out of the level, or else where a player who had no ground began. */
  fall(open) {
    const [first] = this.frames;
    return { ...(this.brink(open) ?? this.spot(first.eye, first.view, open, 0)), fall: true };
  }

  feet([x, y, z]) {
    return [x, y - this.avatar.eye, z];
  }

  /** A replay starts on the ground, some seconds before a frame. */
  spot(eye, view, open, at = this.frames.length, end = at) {
    const { frames, avatar } = this;
    const early = frames.findLastIndex(({ grounded }, n) => grounded && n <= at - LEAD_SECONDS * avatar.rate);
    const first = early < 0 ? frames.findIndex(({ grounded }) => grounded) : early;
    const runs = [];
    for (const { code } of first < 0 ? [] : frames.slice(first, end)) {
      const last = runs.at(-1);
      if (last?.code === code && last.count < MOST_REPEATS && !(code & 1)) last.count++;
      else runs.push({ code, count: 1 });
    }
    return {
      at: short(this.feet(eye)),
      view: short(view),
      start: this.feet(frames[first]?.eye ?? eye),
      moves: runs.map(({ code, count }) => code.toString(36).padStart(3, '0') + count.toString(36)).join(''),
      open: [...open],
    };
  }

  /** The end of a link. The page opens at the first spot. */
  fragment(spots) {
    const { speed, run, rate } = this.avatar;
    const text = new TextEncoder().encode(JSON.stringify({ version: VERSION, speed, run, rate, spots }));
    return `#report=${btoa(String.fromCharCode(...text)).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')}`;
  }
}

/** The spots of a report, a link or its end. Null if it is not one of ours. */
export function spotsIn(text) {
  try {
    const letters = atob(text.match(/#report=([\w-]{1,32000})/)[1].replaceAll('-', '+').replaceAll('_', '/'));
    const { spots } = JSON.parse(new TextDecoder().decode(Uint8Array.from(letters, (letter) => letter.charCodeAt(0))));
    const holds = (numbers, count) => Array.isArray(numbers) && numbers.length === count && numbers.every((n) => Number.isFinite(n) && Math.abs(n) <= 1e9);
    const isSound = ({ at, view, start, stand = start, open }) => holds(at, 3) && holds(view, 2) && holds(stand, 3) && Array.isArray(open);
    return spots.length && spots.length <= MOST_SPOTS && spots.every(isSound) ? spots : null;
  } catch {
    return null;
  }
}

/** Where a reader's feet go for a spot, and their yaw and pitch. A fall from 1.1 has no `stand`. */
export function viewpoint(spot, { eye }) {
  const feet = spot.stand ?? (spot.fall ? spot.start : null);
  if (!feet) return { feet: spot.at, view: spot.view };
  const [x, y, z] = spot.at.map((value, axis) => value - feet[axis]);
  const yaw = Math.hypot(x, z) > 0 ? Math.atan2(-x, -z) : spot.view[0];
  return { feet, view: [yaw, Math.atan2(y - eye, Math.hypot(x, z))] };
}
