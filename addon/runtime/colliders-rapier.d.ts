// Types for colliders-rapier.js, under the same MIT licence. They name no package of Rapier's.
import type { Entry, Ground, Level, Trigger } from './colliders.js';

export const KINDS: Readonly<Record<'WALL' | 'FLOOR' | 'STEP' | 'TOP' | 'GROUND' | 'TRIGGER', number>>;
/** Groups for a query or a collider of the game's that meets only some kinds. */
export function meeting(kinds: number): number;

export interface Source {
  /** The first entry that it stands for, or -1. */
  index: number;
  entry?: Entry;
  ramp?: Record<string, unknown>;
  ground?: Ground;
  trigger?: Trigger;
}

export class RapierLevel<World extends { createRigidBody(description: any): unknown }> {
  /** Adds the level to `physics`. If the data is bad, it throws before it adds anything. */
  constructor(RAPIER: object, physics: World, data: readonly Entry[], level?: Level | null);
  readonly physics: World;
  /** A kinematic body for each group. */
  readonly bodies: Map<string, ReturnType<World['createRigidBody']>>;
  sourceOf(collider: { handle: number }): Source | undefined;
  setEnabled(group: string, on: boolean): void;
  /** Where a group is after the next step. Any but a move and a turn about Y is a RangeError. */
  setMatrix(group: string, matrix: { elements: ArrayLike<number> }): void;
  remove(): void;
}
