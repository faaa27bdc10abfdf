// What players feel in the module: views, ceilings, platforms, sweeps and targets. Prints the names of those that pass.
import assert from 'node:assert/strict';
import * as THREE from 'three';
import { ColliderWorld } from './colliders.js';

const v = (...numbers) => new THREE.Vector3(...numbers);
const near = (a, b, within = 1e-6) => a.forEach((value, n) => assert.ok(Math.abs(value - b[n]) < within, `${a} is not ${b}`));
const PERSON = { radius: 0.3, eye: 1.65, step: 0.3, snap: 0.3, gravity: 9.81, jump: 3.3, terrain: () => 0 };
const worldOf = (data, settings) => new ColliderWorld(data, { ...PERSON, ...settings });
const standing = (x, feet, z) => ({ position: v(x, feet + PERSON.eye, z), grounded: true });
const solid = (box) => ['wall', 'floor'].map((kind) => ({ ...box, kind }));
const flight = (rise, run) => Array.from({ length: 30 }, (_, n) => ({ center: [(n + 0.5) * run + 50, ((n + 1) * rise) / 2, 0], size: [run + 100, (n + 1) * rise, 4], kind: 'step' }));
const moved = (x, y, yaw = 0) => new THREE.Matrix4().makeRotationY(yaw).setPosition(x, y, 0);
let seed = 1;
const dice = () => (seed = (seed * 16807) % 2147483647) / 2147483647 - 0.5;
const shape = () => new THREE.BoxGeometry(2, 2, 2);
const hitAt = (target, x = 0, options = {}) => new ColliderWorld([]).shoot(v(x, 0.1, 10), v(0, 0, -1), [target], options)?.distance ?? null;

const tests = {
  theViewGlidesAndSettles() {
    for (const run of [0.25, 0.4, 1]) {
      const [world, player] = [worldOf(flight(0.25, run), { smooth: true }), standing(-1, 0, 0)];
      for (const speed of [3.5, 0, -3.5, 0]) {
        for (let frame = 0; frame < 600; frame++) {
          const before = player.viewY ?? PERSON.eye;
          assert.ok(Math.abs(world.move(player, v(speed, 0, 0), 1 / 60).viewY - before) < 0.06 && player.grounded);
        }
        if (!speed) assert.equal(player.viewY, player.position.y);
      }
    }
  },
  feetStayDown() {
    const flies = (smooth) => {
      const [world, player] = [worldOf(flight(0.5, 0.42), { smooth }), standing(14, 15, 0)];
      return Array.from({ length: 200 }, () => world.move(player, v(-6, 0, 0), 1 / 60).grounded).includes(false);
    };
    assert.deepEqual([flies(false), flies(true)], [true, false]);
  },
  theHeadStops() {
    const jumped = (bump, x) => {
      const [world, player] = [worldOf([{ center: [0, 2.4, 0], size: [6, 1, 6] }, { center: [20, 2, 0], size: [2, 4, 6] }], { bump }), standing(x, 0, 0)];
      const path = Array.from({ length: 60 }, (_, n) => world.move(player, v(0.01, 0, 0), 1 / 60, !n).position.clone());
      return [Math.hypot(player.position.x - x, player.position.z), Math.max(...path.map(({ y }) => y))];
    };
    assert.ok(jumped(false, 0)[0] > 3);
    near(jumped(true, 0), [0.01, 1.899]);
    near(jumped(true, 18.7), jumped(false, 18.7));
  },
  riding() {
    for (const split of [false, true]) {
      for (const dt of [1 / 144, 1 / 60, 0.6]) {
        const [world, player] = [worldOf(solid({ center: [0, 0.5, 0], size: [4, 1, 4], group: 'lift' }), { carry: true, split }), standing(1, 1, 0)];
        let turn = world.move(player, v(), dt).turn;
        const frames = Math.round(3 / dt);
        for (const [x, y, yaw] of [[20, 15, 2], [0, 0, 0]]) {
          const [start, from] = [v().setFromMatrixPosition(world.getMatrix('lift')), turn];
          for (let n = 1; n <= frames; n++) {
            world.setMatrix('lift', moved(...start.clone().lerp(v(x, y, 0), n / frames).toArray().slice(0, 2), from + ((yaw - from) * n) / frames));
            turn += world.move(player, v(), dt).turn;
            assert.ok(player.grounded && !player.crushed);
          }
          near([...player.position.toArray(), turn], [x + Math.cos(yaw), y + 2.65, -Math.sin(yaw), yaw]);
        }
      }
    }
  },
  aRamSqueezesAndNeverPushesThrough() {
    for (const dt of [1 / 60, 0.1, 0.6]) {
      for (const order of [1, -1]) {
        const data = [{ center: [0, 2, 0], size: [0.1, 4, 9] }, { center: [-4, 2, 0], size: [2, 4, 9], group: 'ram' }].sort(() => order);
        const [world, player] = [worldOf(data, { carry: true }), standing(-2, 0, 0)];
        world.move(player, v(), dt);
        const crushed = [];
        for (let time = dt; time < 2.5; time += dt) {
          world.setMatrix('ram', moved(Math.min(3 * time, 3.8), 0));
          crushed.push(world.move(player, v(), dt).crushed);
          assert.ok(player.position.x < -0.3, `at ${player.position.x}`);
        }
        assert.deepEqual([crushed[0], crushed.at(-1), player.position.x > -0.6], [false, true, true]);
        world.setMatrix('ram', moved(0, 0));
        assert.equal(world.move(player, v(), dt).crushed, false);
      }
    }
  },
  aLiftSqueezesUnderACeiling() {
    const data = [...solid({ center: [0, 0.5, 0], size: [4, 1, 4], group: 'lift' }), { center: [0, 4, 0], size: [9, 1, 9] }];
    const [world, player] = [worldOf(data, { carry: true }), standing(1, 1, 0)];
    for (let n = 0; n < 90; n++) world.setMatrix('lift', moved(0, Math.min(n / 50, 1.2))), world.move(player, v(), 1 / 60);
    assert.deepEqual([player.crushed, player.position.x, player.position.z], [true, 1, 0]);
  },
  theFrameRateChangesNothing() {
    const data = [...flight(0.25, 0.4), { center: [-3, 2, 0.4], size: [1, 4, 1], rotY: 0.5 }];
    const path = (fps, split = true) => {
      const [world, player] = [worldOf(data, { split, smooth: true }), standing(-6, 0, 0)];
      const every = Array.from({ length: 6 * fps }, (_, n) => [...world.move(player, v(n < 4 * fps ? 3.5 : -6, 0, 0), 1 / fps, n % fps === 0).position.toArray(), player.viewY]);
      return every.filter((_, n) => (n + 1) % (fps / 2) === 0).flat();
    };
    for (const fps of [20, 30, 50, 144, 240]) near(path(fps), path(60, false));
  },
  theGameMayMoveAPlayerItself() {
    const [world, player] = [worldOf([], { split: true }), standing(0, 0, 0)];
    world.move(player, v(1, 0, 0), 0.01);
    player.position.x = 50;
    near([world.move(player, v(1, 0, 0), 0.01).position.x], [50.01]);
    Object.assign(player, { rise: 5, grounded: false });
    assert.ok(world.move(player, v(), 0.1).position.y > 2);
  },
  crouchingAndOtherSizes() {
    const [world, player] = [worldOf([{ center: [3, 2.2, 0], size: [2, 2, 9] }]), standing(0, 0, 0)];
    const walk = (who) => Array.from({ length: 60 }, () => world.move(who, v(3, 0, 0), 1 / 60)).pop().position.toArray();
    near(walk(player), [1.7, 1.65, 0]);
    near(walk({ ...standing(0, 0, 0), radius: 1 }), [1, 1.65, 0]);
    player.eye = 1;
    assert.ok(world.move(player, v(), 1 / 60).viewY > 1.5 && player.grounded && world.canStand(player));
    for (let n = 0; n < 30; n++) world.move(player, v(3, 0, 0), 1 / 60);
    assert.deepEqual([world.canStand(player), world.canStand(player, 1.1)], [false, true]);
    near(walk(player), [6.2, 1, 0]);
  },
  badNumbersChangeNothing() {
    const [world, player] = [worldOf([]), standing(0, 0, 0)];
    for (const [velocity, dt] of [[v(NaN, 0, 0), 1], [v(0, 0, Infinity), 1], [{}, 1], [v(), NaN], [v(), undefined]]) {
      assert.throws(() => world.move(player, velocity, dt), /^TypeError: colliders: /);
      assert.deepEqual(player, standing(0, 0, 0));
    }
  },
  aGroupsStateIsReadBack() {
    const [world, matrix] = [worldOf([{ center: [0, 0, 0], size: [1, 1, 1], group: 'door' }]), moved(1, 2, 3)];
    assert.deepEqual([world.isEnabled('door'), world.getMatrix('door')], [true, new THREE.Matrix4()]);
    world.setEnabled('door', false), world.setMatrix('door', matrix);
    matrix.identity(), world.getMatrix('door').identity();
    assert.deepEqual([world.isEnabled('door'), world.getMatrix('door')], [false, moved(1, 2, 3)]);
  },
  thinTriggers() {
    const triggers = [0, 1].map((x) => ({ name: `${x}`, center: [x, 0, 0], size: [0.01, 2, 2], rotY: 0.3 }));
    const world = ColliderWorld.fromLevel([], { version: 1, triggers });
    const met = (from, to) => world.triggersBetween(v(...from), v(...to)).map(({ name }) => name).join('');
    assert.deepEqual([met([2, 0, 0], [-1, 0, 0]), met([-1, 0, 0], [0.5, 0, 0]), met([-1, 2, 0], [2, 2, 0]), met([0, 0, 0], [0, 0, 0])], ['10', '0', '', '0']);
    assert.deepEqual([met([0.1, 0, 0.9], [0.5, 0, 0.9]), met([0.1, 0, -0.9], [0.5, 0, -0.9])], ['0', '']);
  },
  spheresMeetFacesEdgesAndCorners() {
    const world = new ColliderWorld([{ center: [0, 0, 0], size: [2, 2, 2] }, { center: [9, 0, 0], size: [2, 2, 2], kind: 'top' }]);
    const swept = (x, y, ...more) => world.sweepSphere(v(x, y, 9), v(0, 0, -2), 1, ...more);
    const numbers = ({ distance, point, normal }) => [distance, ...point.toArray(), ...normal.toArray()];
    near(numbers(swept(0, 0)), [7, 0, 0, 1, 0, 0, 1]);
    near(numbers(swept(1.6, 0)), [7.2, 1, 0, 1, 0.6, 0, 0.8]);
    near(numbers(swept(1.48, 1.64)), [7.4, 1, 1, 1, 0.48, 0.64, 0.6]);
    assert.deepEqual([swept(1.8, 1.8), swept(0, 0, 6.9), swept(9, 0), swept(9, 0, 99, { all: true }).index], [null, null, null, 1]);
    assert.deepEqual([-1, 1].map((z) => world.sweepSphere(v(0, 0, 1.5), v(0, 0, z), 1)?.distance), [0, undefined]);
    assert.equal(world.raycast(v(9, 0, 9), v(0, 0, -1), 99, { all: true }).index, 1);
  },
  spheresAgreeWithSmallSteps() {
    const data = Array.from({ length: 40 }, () => ({ center: [20 * dice(), 9 * dice(), 20 * dice()], size: [1 + dice(), 2 + dice(), 3], rotY: 6 * dice() }));
    const ground = { positions: [-9, -3, -9, -9, -1, 9, 9, -4, 0], indices: [0, 1, 2] };
    const world = ColliderWorld.fromLevel(data, { version: 2, ground: [ground] });
    const triangle = new THREE.Triangle(...[0, 3, 6].map((at) => v().fromArray(ground.positions, at)));
    const boxes = data.map(({ size }) => new THREE.Box3().setFromCenterAndSize(v(), v(...size)));
    const gap = (at) => Math.min(triangle.closestPointToPoint(at, v()).distanceTo(at), ...data.map(({ center, rotY }, n) => boxes[n].distanceToPoint(at.clone().sub(v(...center)).applyAxisAngle(v(0, 1, 0), -rotY))));
    const met = Array.from({ length: 200 }, () => {
      const [from, radius] = [v(dice(), dice(), dice()).setLength(25), 0.7 + dice()];
      const way = v(9 * dice(), 9 * dice(), 9 * dice()).sub(from).normalize();
      let distance = 0;
      for (let left = 1; left > 1e-7 && distance < 50; distance += left) left = gap(from.clone().addScaledVector(way, distance)) - radius;
      const hit = world.sweepSphere(from, way, radius);
      near([hit?.distance ?? 50], [Math.min(distance, 50)], 1e-4);
      return hit?.index;
    });
    assert.ok(met.includes(-1) && met.filter((index) => index >= 0).length > 50);
  },
  targetsThatHaveChangedSinceTheLastShot() {
    const crowd = new THREE.InstancedMesh(shape(), new THREE.MeshBasicMaterial(), 1);
    const [bent, morphed, bone] = [new THREE.Mesh(shape()), new THREE.Mesh(shape()), new THREE.Bone()];
    const pushed = shape().translate(10, 0, 0).attributes.position;
    morphed.geometry.morphAttributes.position = [pushed];
    morphed.material.morphTargets = true;
    morphed.updateMorphTargets();
    const skin = shape();
    skin.setAttribute('skinIndex', new THREE.Uint16BufferAttribute(Array(96).fill(0), 4));
    skin.setAttribute('skinWeight', new THREE.Float32BufferAttribute(Array.from({ length: 96 }, (_, n) => Number(n % 4 === 0)), 4));
    const skinned = new THREE.SkinnedMesh(skin, Object.assign(new THREE.MeshBasicMaterial(), { skinning: true }));
    const figure = new THREE.Group().add(skinned, bone);
    skinned.bind(new THREE.Skeleton([bone]));
    crowd.setMatrixAt(0, moved(0, 0));
    const targets = [crowd, bent, morphed, figure];
    assert.deepEqual(targets.map((target) => hitAt(target)), [9, 9, 9, 9]);
    crowd.setMatrixAt(0, moved(20, 0));
    bent.geometry.attributes.position.copyArray(shape().translate(20, 0, 0).attributes.position.array).needsUpdate = true;
    morphed.morphTargetInfluences[0] = 2;
    [figure.position.x, bone.position.x] = [12, 8];
    assert.deepEqual(targets.map((target) => [hitAt(target), hitAt(target, 20)]), Array(4).fill([null, 9]));
  },
  otherTargetsAndWhatHangsOnThem() {
    const lod = new THREE.LOD().addLevel(new THREE.Mesh(shape()), 0).addLevel(new THREE.Mesh(shape().scale(3, 3, 3)), 50);
    const layered = new THREE.Mesh(shape());
    layered.layers.set(3);
    const fat = Object.assign(new THREE.Mesh(shape()), { isLineSegments2: true, raycast: assert.fail });
    const tag = new THREE.Sprite();
    tag.position.z = 5;
    const odd = [fat, tag, new THREE.Mesh(new THREE.BufferGeometry()), new THREE.Points(shape()), new THREE.AxesHelper(), new THREE.PointLight(), new THREE.SkinnedMesh(shape())];
    const faceless = Object.assign(new THREE.Mesh(shape()), { raycast: (_, hits) => hits.push({ distance: 4, point: v(), object: faceless }) });
    const targets = [lod, layered, new THREE.Mesh(shape()).add(...odd), new THREE.Sprite(), faceless];
    near(targets.map((target) => hitAt(target)), [9, 9, 9, 10, 4]);
    if (!THREE.BatchedMesh) return;
    const batch = new THREE.BatchedMesh(1, 24, 36, new THREE.MeshBasicMaterial());
    const id = batch.addInstance(batch.addGeometry(shape()));
    assert.equal(hitAt(batch), 9);
    batch.setMatrixAt(id, moved(20, 0));
    assert.deepEqual([hitAt(batch), hitAt(batch, 20)], [null, 9]);
  },
};
for (const test of Object.values(tests)) test();
console.log(JSON.stringify(Object.keys(tests)));
