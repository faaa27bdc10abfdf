// Types for colliders.js, under the same MIT licence.
import type { LineSegments, Matrix4, Object3D, Vector3 } from 'three';

/** A box of colliders.json. Vectors are three numbers, and Y is up. */
export interface Entry {
  center: readonly number[];
  size: readonly number[];
  /** Radians about +Y. */
  rotY?: number | null;
  /** `wall`, `top`, `floor` or `step`. Other text acts as `floor`. */
  kind?: string | null;
  /** The door or other moving thing that it is part of. */
  group?: string;
  /** What it is made of. */
  surface?: string;
  /** On a `top`: `fence` or `clip`. */
  bunkerKind?: string;
  [field: string]: unknown;
}

export interface Trigger extends Entry {
  name: string;
}

export interface Spawn {
  name: string;
  /** The feet. */
  position: readonly number[];
  /** Radians about +Y. At 0 the player faces -Z. */
  yaw: number;
}

/** Triangles that carry the player and stop shots, from either side. */
export interface Ground {
  name: string;
  /** What it is made of. */
  surface?: string;
  /** x, y and z of each vertex. */
  positions: readonly number[];
  /** Three vertices for each triangle. */
  indices: readonly number[];
  [field: string]: unknown;
}

export interface Avatar {
  radius: number;
  /** From the feet to the eye. */
  eye: number;
  /** A box lower than this above the feet does not push. */
  step: number;
  passes: number;
  /** Deeper in a box than this after the passes, a move is taken back. */
  stuck: number;
  gravity: number;
  /** The upward speed at take-off. */
  jump: number;
  /** A walking player stays on ground that drops this much in a frame. */
  snap: number;
  /** How far below the eye the ground ray starts. */
  rayDrop: number;
  /** The game's frames a second. */
  rate: number;
  /** Keeps the feet down on any slope or stairs that can be climbed. */
  smooth?: boolean;
  /** Stops the head at a ceiling, which would otherwise throw the player aside. */
  bump?: boolean;
  /** Takes the player along with a group that moves or turns, and lets none push them through a wall. */
  carry?: boolean;
}

/** The parsed NAME.level.json. */
export interface Level {
  version: number;
  avatar: Avatar & { body: string; speed: number; run: number };
  groundPlane: number | null;
  spawns: Spawn[];
  triggers: Trigger[];
  /** From version 2. */
  ground?: Ground[];
  /** The slopes and stairs that some of the entries stand for. */
  ramps?: Record<string, unknown>[];
}

export interface Settings extends Avatar {
  /** Rounds the body's ends. */
  capsule: boolean;
  /** Makes `move` play in frames of 1 / rate, so that the frame rate changes nothing and nobody passes through a wall. */
  split: boolean;
  /** The height of other ground under a point. */
  terrain: ((origin: Vector3) => number | null | undefined) | null;
}

export interface Hit {
  /** The entry's place in the data, or -1 for Ground. */
  index: number;
  /** The level file's mesh, if that was hit. */
  ground?: Ground;
  distance: number;
  point: Vector3;
  normal: Vector3;
}

/** A box with its `index`, Ground, or one of the targets as it was given. */
export type Shot<T extends Object3D = Object3D> =
  | (Hit & { target: null })
  | (Omit<Hit, 'index'> & { index: null; target: T });

export interface RayOptions {
  /** Floors and steps stop the ray too, as for impact marks. Tops never do. */
  floors?: boolean;
  /** Every kind stops it, as for a camera or a grenade. */
  all?: boolean;
}

export interface ShotOptions extends RayOptions {
  /** Passes meshes that are not visible, or whose parents are not. */
  skipHidden?: boolean;
}

export interface Player {
  /** The eye. */
  position: Vector3;
  /** The upward speed. */
  rise?: number;
  grounded?: boolean;
  stuck?: boolean;
  /** In place of the world's. When `eye` changes, the feet stay where they are. */
  eye?: number;
  radius?: number;
  /** The eye's height for the camera, which glides over steps. */
  viewY?: number;
  /** With `carry`: squeezed by a moving group. */
  crushed?: boolean;
  /** With `carry`: how far the group underfoot has turned since the last move, in radians about +Y. */
  turn?: number;
}

export type Moved = Player & Required<Pick<Player, 'rise' | 'grounded' | 'stuck' | 'viewY'>>;

export class ColliderWorld {
  /** Throws a TypeError that names the entry and the field at fault. */
  constructor(data: readonly Entry[], settings?: Partial<Settings>);
  /** `settings` override the level's. A `terrain` counts besides its Ground and its ground plane. */
  static fromLevel(data: readonly Entry[], level: Level, settings?: Partial<Settings>): ColliderWorld;
  /** A piece's boxes under a matrix. Throws a RangeError if that tilts, shears or flattens one. */
  static place<T extends Entry>(data: readonly T[], matrix: Matrix4): T[];

  settings: Settings;
  /** The level file's. */
  readonly spawns: Spawn[];
  readonly groups: string[];

  /** While a group is off, its boxes stop, push and carry nothing. An unknown one is a RangeError. */
  setEnabled(group: string, on: boolean): void;
  isEnabled(group: string): boolean;
  /** The last that was set, as a copy or in `target`. */
  getMatrix(group: string, target?: Matrix4): Matrix4;
  /** Moves a group from where it was exported. Throws as `place` does, and then changes nothing. */
  setMatrix(group: string, matrix: Matrix4): void;

  /** The first wall or Ground along a ray, whose direction may have any length. */
  raycast(origin: Vector3, direction: Vector3, far?: number, options?: RayOptions): Hit | null;
  /** The same for a sphere. Its centre gets as far as `distance`, and `point` is where it touches. */
  sweepSphere(origin: Vector3, direction: Vector3, radius: number, far?: number, options?: RayOptions): Hit | null;
  /** The nearest of the walls, the Ground and the targets, as those are posed now. */
  shoot<T extends Object3D>(origin: Vector3, direction: Vector3, targets?: readonly T[], options?: ShotOptions): Shot<T> | null;
  /** The height of the first standable box or Ground under a point. */
  groundHeight(origin: Vector3): number | null;
  groundAt(origin: Vector3): { index: number; height: number; ground?: Ground } | null;
  triggersAt(position: Vector3): Trigger[];
  /** Those that a straight way meets, in the order that it does. */
  triggersBetween(from: Vector3, to: Vector3): Trigger[];

  /** One pass, which changes the eye's position in place. True if any box pushed it. */
  pushOut(position: Vector3, radius?: number, eye?: number): boolean;
  /** How deep an eye position is in the box that it is deepest in. */
  penetration(position: Vector3, radius?: number, eye?: number): number;
  /** Whether a player could be that tall where they are. By default, as tall as the world's. */
  canStand(player: Player, eye?: number): boolean;
  /**
   * One whole frame, which changes the player in place. A number that is not finite is a TypeError, and changes nothing.
   * @param velocity Sideways, in units a second.
   * @param dt Seconds. At 1 / rate, the results are the preview's.
   * @param jump Takes off if the player is on the ground.
   */
  move<T extends Player>(player: T, velocity: Vector3, dt: number, jump?: boolean): T & Moved;
  /** The edges of the Ground and of the boxes as they are now, coloured by kind. */
  wireframe(): LineSegments;
}
