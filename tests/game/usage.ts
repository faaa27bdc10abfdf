// Compiled under `strict`. Each expected error shows that the types say something.
import { Matrix4, Mesh, Scene, Vector3 } from 'three';
import { ColliderWorld, type Entry, type Level } from './colliders.js';
import { KINDS, meeting, RapierLevel } from './colliders-rapier.js';

declare const data: Entry[];
declare const level: Level;
const at = new Vector3();
const world = ColliderWorld.fromLevel(data, level, { split: true, terrain: ({ x }) => (x > 0 ? 1 : null) });
new ColliderWorld(ColliderWorld.place(data, new Matrix4()), { radius: world.settings.radius });

world.groups.forEach((group) => world.setEnabled(group, false));
world.setMatrix('door', new Matrix4());
const shot = world.shoot(at, at, [new Mesh()], { floors: true, skipHidden: true });
if (shot?.target) shot.target.geometry.dispose();
else if (shot?.ground) shot.ground.surface?.toUpperCase();
else if (shot) data[shot.index].surface?.toUpperCase();
const grounded: boolean = world.move({ position: at.fromArray(world.spawns[0].position) }, at, 1 / level.avatar.rate).grounded;
const names: string[] = world.triggersAt(at).map(({ name }) => name);
if (grounded && names.length && world.pushOut(at)) new Scene().add(world.wireframe());

at.y = world.move({ position: at, eye: 1 }, at, 1).viewY + (world.sweepSphere(at, at, 1, 9, { all: true })?.distance ?? 0);
const own = new RapierLevel({}, { createRigidBody: () => ({ mass: meeting(KINDS.WALL) }) }, data, level);
if (own.bodies.get('door')?.mass && world.isEnabled('door')) own.setMatrix('door', world.getMatrix('door'));

// @ts-expect-error It may miss.
world.raycast(at, at).distance;
// @ts-expect-error There may be no ground.
world.groundAt(at).index;
// @ts-expect-error A matrix is wanted.
world.setMatrix('door', at);
// @ts-expect-error There is no such setting.
new ColliderWorld(data, { raduis: 1 });
