// The parts of the module that Python has no counterpart for. Prints the names of those that pass.
import assert from 'node:assert/strict';
import * as THREE from 'three';

const snapshot = () => [THREE.Mesh, THREE.BufferGeometry, THREE.Raycaster].map((type) => Object.getOwnPropertyDescriptors(type.prototype));
const before = snapshot();
const { ColliderWorld } = await import('./colliders.js');

const v = (...numbers) => new THREE.Vector3(...numbers);
const near = (a, b) => a.forEach((value, n) => assert.ok(Math.abs(value - b[n]) < 1e-6, `${a} is not ${b}`));
const wall = { center: [0, 2, -10], size: [10, 4, 2] };
const world = new ColliderWorld([wall]);

const tests = {
  faces() {
    assert.equal(world.raycast(v(0, 2, -10), v(0, 0, 1)), null);
    assert.equal(world.raycast(v(0, 2, -9), v(0, 0, 1)), null);
    assert.equal(world.raycast(v(0, 2, -9), v(0, 0, -1)).distance, 0);
    assert.equal(world.raycast(v(0, 4, 0), v(0, 0, -1)).distance, 9);
    assert.equal(world.raycast(v(0, 2, 0), v(0, 0, -5), 8.9), null);
    assert.equal(world.raycast(v(0, 2, 0), v(0, 0, -5), 9).distance, 9);
    assert.equal(world.raycast(v(0, 2, -10), v(0, 0, 0)), null);
    assert.equal(new ColliderWorld(Array(40).fill(wall)).raycast(v(0, 2, 0), v(0, 0, -1)).index, 0);
  },
  targets() {
    const guard = new THREE.Group().add(new THREE.Mesh(new THREE.BoxGeometry(2, 12, 2)), new THREE.Sprite());
    guard.position.z = -20;
    const [low, high] = [2, 5].map((y) => world.shoot(v(0, y, 0), v(0, 0, -3), [guard]));
    assert.deepEqual([low.index, low.target, high.index, high.target], [0, null, null, guard]);
    near([high.distance, ...high.normal.toArray()], [19, 0, 0, 1]);
    assert.equal(world.shoot(v(0, 9, 0), v(0, 0, -1), [guard]), null);
  },
  instancedTargets() {
    const crowd = new THREE.InstancedMesh(new THREE.BoxGeometry(2, 2, 2), new THREE.MeshBasicMaterial(), 1);
    crowd.setMatrixAt(0, new THREE.Matrix4().makeRotationY(Math.PI / 2).setPosition(0, 0, -5));
    near(world.shoot(v(), v(0, 0, -1), [crowd]).normal.toArray(), [0, 0, 1]);
  },
  groups() {
    const doors = new ColliderWorld([{ ...wall, group: '__proto__' }, { ...wall, kind: 'floor', group: '__proto__' }, { ...wall, center: [50, 2, 0], group: 7 }]);
    assert.deepEqual(doors.groups, ['__proto__']);
    const feel = (x) => [doors.raycast(v(x, 2, 0), v(0, 0, -1))?.distance, doors.groundAt(v(x, 9, -10)), doors.pushOut(v(x, 5.7, -8))];
    const [there, gone] = [[9, { index: 1, height: 4 }, true], [undefined, null, false]];
    doors.setEnabled('__proto__', false);
    assert.deepEqual(feel(0), gone);
    doors.setMatrix('__proto__', new THREE.Matrix4().makeTranslation(-300, 0, 0));
    assert.deepEqual(feel(-300), gone);
    doors.setEnabled('__proto__', true);
    assert.throws(() => doors.setMatrix('__proto__', new THREE.Matrix4().makeRotationX(0.3)), RangeError);
    assert.deepEqual([feel(0), feel(-300)], [gone, there]);
    doors.setMatrix('__proto__', new THREE.Matrix4());
    assert.deepEqual([feel(0), feel(-300)], [there, gone]);
    assert.throws(() => doors.setEnabled('gate', true), /"gate"/);
  },
  settings() {
    assert.deepEqual(new ColliderWorld([], { radius: undefined }).settings, world.settings);
    const floor = [{ ...wall, kind: 'floor' }];
    const under = (groundPlane) => ColliderWorld.fromLevel(floor, { version: 1, groundPlane, avatar: { eye: 2 } }, { eye: undefined });
    assert.deepEqual([4, 5].map((plane) => under(plane).groundAt(v(0, 9, -10))), [{ index: 0, height: 4 }, null]);
    assert.equal(under(0).settings.eye, 2);
  },
  options() {
    const slab = (y, kind) => ({ center: [0, y, 0], size: [9, 1, 9], kind });
    const stack = new ColliderWorld([slab(9, 'top'), slab(6, 'step'), slab(3, 'floor'), slab(3, 'wall')]);
    const down = (y, options) => stack.raycast(v(0, y, 0), v(0, -1, 0), Infinity, options).index;
    assert.deepEqual([down(20), down(20, { floors: true }), down(5, { floors: true })], [3, 1, 3]);
    const guard = new THREE.Mesh(new THREE.BoxGeometry(2, 2, 2));
    guard.position.set(0, 2, -5);
    new THREE.Group().add(guard).visible = false;
    const shot = (options) => world.shoot(v(0, 2, 0), v(0, 0, -1), [guard], options).target;
    assert.deepEqual([shot(), shot({ skipHidden: true })], [guard, null]);
  },
  longFrames() {
    const passed = (split, speed, dt) => {
      const thin = new ColliderWorld([{ center: [0, 4, 0], size: [20, 8, 0.6] }], { split, terrain: () => 0 });
      const runners = Array.from({ length: 20 }, (_, n) => ({ position: v(0, 5.7, 10 + n / 7) }));
      for (let n = 0; n < 20; n++) runners.forEach((runner) => thin.move(runner, v(0, 0, -speed), dt));
      return runners.filter(({ position }) => position.z < 0).length;
    };
    assert.deepEqual([passed(false, 24, 0.15), passed(true, 24, 0.15), passed(true, 900, 1 / 60), passed(true, 24, 3600)], [20, 0, 0, 0]);
  },
  badLevel() {
    assert.throws(() => ColliderWorld.fromLevel([], []), /"version"/);
    assert.throws(() => ColliderWorld.fromLevel([], { version: 3 }), /newer/);
    assert.throws(() => ColliderWorld.fromLevel([], { version: 1, avatar: { eye: '5' } }), /"eye"/);
    assert.throws(() => ColliderWorld.fromLevel([], { version: 1, triggers: [{}] }), /trigger 0: "center"/);
    for (const avatar of [5, 'tall', []]) assert.throws(() => ColliderWorld.fromLevel([], { version: 1, avatar }), /"avatar"/);
    assert.throws(() => ColliderWorld.fromLevel([], { version: 1, triggers: {} }), /"triggers"/);
  },
  ground() {
    const sand = { name: 'Sand', surface: 'sand', positions: [-9, 1, -9, -9, 1, 9, 9, 1, 0], indices: [0, 1, 2] };
    const level = (ground, version = 2) => ColliderWorld.fromLevel([wall], { version, ground });
    const own = level([sand]);
    assert.deepEqual([own.groundHeight(v(0, 5, 0)), own.groundAt(v(0, 5, 0))], [1, { index: -1, height: 1, ground: sand }]);
    for (const side of [1, -1]) {
      const shot = own.shoot(v(0, 1 + 3 * side, 0), v(0, -side, 0));
      assert.deepEqual([shot.index, shot.ground, shot.target], [-1, sand, null]);
      near([shot.distance, shot.normal.y], [3, side]);
    }
    assert.deepEqual([own.raycast(v(0, 4, 0), v(0, -1, 0), 2.9), own.groundHeight(v(0, 0, 0))], [null, null]);
    assert.deepEqual(Object.keys(own.raycast(v(0, 2, 0), v(0, 0, -1))), ['index', 'distance', 'point', 'normal']);
    assert.equal(own.wireframe().geometry.attributes.position.count, 24 + 6);
    for (const ground of [[sand], 'grass']) assert.equal(level(ground, 1).groundHeight(v(0, 5, 0)), null);
    assert.throws(() => level({}), /"ground"/);
    assert.throws(() => level([null]), /ground 0 .*"positions"/);
    const faults = [['indices', [0, 1, 3]], ['indices', [0, 1, 0.5]], ['indices', [0, 1]], ['positions', sand.positions.map(() => NaN)]];
    for (const [field, value] of faults) assert.throws(() => level([{ ...sand, [field]: value }]), new RegExp(`"Sand".*"${field}"`));
    assert.throws(() => level([{ ...sand, indices: Array(1_500_003).fill(0) }]), /"Sand".*limit of 500000/);
  },
  nullsAndOtherFields() {
    const plain = ({ settings, spawns }) => [{ ...settings, terrain: null }, spawns];
    for (const avatar of [null, { eye: null, body: null }, { model: 'hero.glb', split: 'no' }]) {
      const own = ColliderWorld.fromLevel([], { version: 1, avatar, spawns: null, triggers: null }, null);
      assert.deepEqual([plain(own), own.triggersAt(v())], [plain(world), []]);
    }
    assert.deepEqual(new ColliderWorld([], null).settings, world.settings);
  },
  badMatrix() {
    const door = new ColliderWorld([{ ...wall, group: 'door' }]);
    for (const matrix of [undefined, null, 5, v(), new THREE.Matrix3(), new THREE.Matrix4().toArray(), new THREE.Object3D()]) {
      assert.throws(() => door.setMatrix('door', matrix), /^TypeError: colliders: .*Matrix4/);
      assert.throws(() => ColliderWorld.place([wall], matrix), /^TypeError: colliders: .*Matrix4/);
    }
    assert.equal(door.raycast(v(0, 2, 0), v(0, 0, -1)).distance, 9);
  },
  badData() {
    assert.throws(() => new ColliderWorld({ colliders: [] }), /array/);
    assert.throws(() => new ColliderWorld([null]), /entry 0: "center"/);
    const faults = [['size', [1, 0, 1]], ['center', [1, '2', 3]], ['center', [1, 2]], ['rotY', NaN], ['kind', 3]];
    for (const [field, value] of faults) {
      assert.throws(() => new ColliderWorld([wall, { ...wall, [field]: value }]), new RegExp(`entry 1: "${field}"`));
    }
  },
  emptyAndHuge() {
    const empty = new ColliderWorld([]);
    assert.deepEqual([empty.raycast(v(), v(1, 0, 0)), empty.groundHeight(v()), empty.pushOut(v())], [null, null, false]);
    const slab = new ColliderWorld([wall, wall, { center: [0, 5, 0], size: [1e5, 1, 2e5], kind: 'top' }]);
    const position = v(9, 5.7, 0);
    slab.pushOut(position, 500, 5.7);
    assert.ok(position.x > 5e4);
  },
  place() {
    const matrix = new THREE.Matrix4().makeRotationY(Math.PI / 2).scale(v(-2, 1, 1)).setPosition(5, 0, 0);
    const [placed] = ColliderWorld.place([{ ...wall, kind: 'top' }], matrix);
    near([...placed.center, ...placed.size, Math.cos(placed.rotY)], [-5, 2, 0, 20, 4, 2, 0]);
    assert.equal(placed.kind, 'top');
    near(ColliderWorld.place([wall], new THREE.Matrix4().makeRotationX(Math.PI / 2))[0].size, [10, 2, 4]);
    assert.throws(() => ColliderWorld.place([wall], new THREE.Matrix4().makeRotationX(0.3)), /entry 0/);
    assert.throws(() => ColliderWorld.place([{ ...wall, rotY: 0.7 }], matrix), /shears/);
    for (const scale of [v(0, 0, 0), v(1, 0, 1), v(0, 1, 1), v(NaN, 1, 1)]) {
      assert.throws(() => ColliderWorld.place([wall], new THREE.Matrix4().scale(scale)), /flattens/);
    }
  },
  wireframe() {
    const { geometry } = world.wireframe();
    geometry.computeBoundingBox();
    near([geometry.attributes.position.count, ...geometry.boundingBox.max.toArray()], [24, 5, 4, -9]);
  },
  prototypes() {
    assert.deepEqual(snapshot(), before);
  },
};
for (const test of Object.values(tests)) test();
console.log(JSON.stringify(Object.keys(tests)));
