// The adapter, in Rapier itself. With a level, it prints the shares of routes walked and of balls that roll down.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import RAPIER from '@dimforge/rapier3d-compat';
import * as THREE from 'three';
import { KINDS, meeting, RapierLevel } from './colliders-rapier.js';

await RAPIER.init();
const { data, level, routes } = JSON.parse(readFileSync(0, 'utf8'));
const v = (...numbers) => new THREE.Vector3(...numbers);
const DT = 1 / 60;

function built(data, level) {
  const physics = new RAPIER.World(v(0, -(level.avatar?.gravity ?? 10), 0));
  const own = new RapierLevel(RAPIER, physics, data, level);
  physics.step();
  return { physics, own };
}

/** By the rules of the levels' scorer: each corner to within half a radius, in twice the time, on the right floor. */
function walked() {
  const { physics } = built(data, level);
  const { radius, eye, step, speed, gravity } = level.avatar;
  const metre = eye / 1.65;
  const body = physics.createCollider(RAPIER.ColliderDesc.capsule(eye / 2 - radius, radius));
  const controller = physics.createCharacterController(radius / 30);
  controller.enableAutostep(step, radius / 3, false);
  controller.enableSnapToGround(step);
  controller.setMaxSlopeClimbAngle(THREE.MathUtils.degToRad(55));
  controller.setMinSlopeSlideAngle(THREE.MathUtils.degToRad(55));
  const stop = ([start, ...corners]) => {
    const at = v(...start).add(v(0, eye / 2 + 0.2 * metre, 0));
    let fall = 0;
    for (const [x, y, z] of corners) {
      const left = () => v(x - at.x, 0, z - at.z);
      for (let frames = 30 + (2 * left().length()) / (speed * DT); left().length() > radius / 2; frames--) {
        if (frames < 0) return at;
        body.setTranslation(at);
        fall += gravity * DT;
        controller.computeColliderMovement(body, left().setLength(speed * DT).setY(-fall * DT), RAPIER.QueryFilterFlags.EXCLUDE_SENSORS);
        at.add(controller.computedMovement());
        if (controller.computedGrounded()) fall = 0;
      }
      const drop = physics.castRay(new RAPIER.Ray(at, v(0, -1, 0)), 1e3, true, undefined, undefined, body)?.timeOfImpact ?? Infinity;
      if (Math.min(Math.abs(at.y - eye / 2 - y), Math.abs(at.y - drop - y)) > metre) return at;
    }
    return null;
  };
  const stops = routes.map(stop).filter(Boolean);
  return { walked: 1 - stops.length / routes.length, stops };
}

/** Each is put down near the head of a slope, and must get two thirds of the way down. */
function rolled(level, slopes) {
  const { physics } = built(data, level);
  const size = level.avatar.radius / 3;
  const balls = slopes.flatMap(({ foot, head, width }) => [-0.2, 0, 0.2].map((aside) => {
    const way = v(...head).sub(v(...foot));
    const at = v(...foot).addScaledVector(way, 0.8).add(v(way.z, 0, -way.x).setLength(aside * width)).add(v(0, 2.5 * size, 0));
    const body = physics.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(...at.toArray()).setCcdEnabled(true));
    physics.createCollider(RAPIER.ColliderDesc.ball(size).setCollisionGroups(0x8000_7fff), body);
    return { body, goal: foot[1] + way.y / 3 + 1.5 * size };
  }));
  for (let frame = 0; frame < 600; frame++) physics.step();
  return balls.filter(({ body, goal }) => body.translation().y < goal).length / balls.length;
}

function units() {
  const box = (x, more) => ({ center: [x, 1, 0], size: [2, 2, 2], ...more });
  const entries = [box(0), box(0, { kind: 'floor' }), box(5, { kind: 'top' }), box(10, { group: 'door' }), box(20, { kind: 'step' }), box(20)];
  const ramp = { foot: [19, 0, 0], head: [23, 2, 0], width: 2, thickness: 0, firstEntry: 4, entryCount: 2 };
  const [sand, alarm] = [{ name: 'Sand', positions: [29, 1, -9, 29, 1, 9, 39, 1, 0], indices: [0, 1, 2] }, box(50, { name: 'Alarm' })];
  const { physics, own } = built(entries, { version: 2, groundPlane: -1, ramps: [ramp], ground: [sand], triggers: [alarm] });
  const down = (x, kinds = 0xffff, z = 0) => {
    const hit = physics.castRay(new RAPIER.Ray(v(x, 9, z), v(0, -1, 0)), 99, true, undefined, meeting(kinds));
    return hit && { ...own.sourceOf(hit.collider), y: Math.round((9 - hit.timeOfImpact) * 100) / 100, isSensor: hit.collider.isSensor() };
  };
  assert.equal(physics.colliders.len(), 7);
  assert.deepEqual([down(0, KINDS.WALL).index, down(0, KINDS.FLOOR).index, down(5, KINDS.WALL), down(5, KINDS.TOP).index], [0, 0, null, 2]);
  assert.deepEqual([down(20).y, down(22).y, down(22).ramp, down(30).ground, down(-9).y], [0.5, 1.5, ramp, sand, -1]);
  assert.deepEqual([down(50).trigger, down(50).isSensor], [alarm, true]);
  own.setMatrix('door', new THREE.Matrix4().makeRotationY(Math.PI / 2).setPosition(0, 3, 0));
  for (const on of [false, true]) {
    own.setEnabled('door', on);
    physics.step(), physics.step();
    assert.deepEqual([down(10).y, down(0, 0xffff, -10).y], [-1, on ? 5 : -1]);
  }
  assert.ok(own.bodies.get('door').isKinematic());
  assert.throws(() => own.setMatrix('door', new THREE.Matrix4().makeScale(2, 2, 2)), RangeError);
  assert.throws(() => own.setEnabled('gate', true), /"gate"/);
  assert.throws(() => new RapierLevel(RAPIER, physics, [box(0), box(NaN)]), /entry 1/);
  own.remove();
  return physics.colliders.len();
}

const slopes = level?.ramps?.filter(({ treads }) => !treads) ?? [];
const balls = slopes.length ? { rolled: rolled(level, slopes), rolledOnSteps: rolled({ ...level, ramps: [] }, slopes) } : {};
console.log(JSON.stringify(data ? { ...walked(), ...balls } : units()));
