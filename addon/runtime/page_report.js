// A playtester's report: where they are, and the last seconds of how they got there.
// core/playtest_report.py reads it, and docs/format.md describes it.

const VERSION = 1;
const HEADINGS = 1024; // The page walks along these only, so that a replay is exact.
const KEPT_SECONDS = 30;
const LEAD_SECONDS = 4; // before the report, or before the brink of a fall
const FALL_SECONDS = 1.5; // after that brink
const MOST_REPEATS = 35; // one digit in base 36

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
    Object.assign(this, { avatar, frames: [], fall: null });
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

  rememberFall(open) {
    const brink = Math.max(this.frames.findLastIndex(({ grounded }) => grounded), 0);
    const { eye, view } = this.frames[brink];
    this.fall = { ...this.spot(eye, view, open, brink, brink + FALL_SECONDS * this.avatar.rate), fall: true };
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
    const feet = ([x, y, z]) => [x, y - avatar.eye, z];
    const short = (numbers) => numbers.map((number) => Number(number.toFixed(3)));
    return {
      at: short(feet(eye)),
      view: short(view),
      start: feet(frames[first]?.eye ?? eye),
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

/** The spot that a link names, or null if it is not one of ours. */
export function spotIn(fragment) {
  try {
    const letters = atob(fragment.match(/^#report=([\w-]{1,32000})/)[1].replaceAll('-', '+').replaceAll('_', '/'));
    const [spot] = JSON.parse(new TextDecoder().decode(Uint8Array.from(letters, (letter) => letter.charCodeAt(0)))).spots;
    const holds = (numbers, count) => numbers.length === count && numbers.every((n) => Number.isFinite(n) && Math.abs(n) <= 1e9);
    return holds(spot.at, 3) && holds(spot.view, 2) && Array.isArray(spot.open) ? spot : null;
  } catch {
    return null;
  }
}
