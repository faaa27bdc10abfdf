// The view from outside: a camera that circles the player, and the cuts that keep them in sight.
import * as THREE from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';

const UP = new THREE.Vector3(0, 1, 0);
const MARGIN = 0.1; // eye heights: a cut keeps this far from the head, and from the ceiling
const BEHIND = new THREE.Vector3(0, 4, 7); // eye heights from the player, at first
const NOWHERE = 1e30; // for a plane that cuts nothing. A shader has no Infinity

export class Orbit {
  /** `cut` is what may be cut away. */
  constructor(camera, renderer, cut, avatar) {
    Object.assign(this, { camera, renderer, avatar });
    this.controls = Object.assign(new OrbitControls(camera, renderer.domElement), { enabled: false, enablePan: false });
    [this.ceiling, this.head, this.back] = [0, 0, 0].map(() => new THREE.Plane(UP.clone().negate()));
    // Cut where both agree: above the head, and on the camera's side. So a hill ahead stays whole.
    const clipping = { clippingPlanes: [this.head, this.back], clipIntersection: true };
    cut.traverse(({ material }) => material && Object.assign(material, clipping));
  }

  get isOn() {
    return this.controls.enabled;
  }

  get yaw() {
    return this.controls.getAzimuthalAngle();
  }

  toggle(eye, yaw) {
    const on = (this.renderer.localClippingEnabled = this.controls.enabled = !this.isOn);
    this.renderer.clippingPlanes = on ? [this.ceiling] : [];
    this.controls.target.copy(eye);
    this.camera.position.copy(BEHIND).multiplyScalar(this.avatar.eye).add(eye);
    this.controls.update();
    this.face(yaw);
  }

  face(yaw) {
    const { target } = this.controls;
    this.camera.position.sub(target).applyAxisAngle(UP, yaw - this.yaw).add(target);
    this.controls.update();
  }

  /** `headroom` is from the eye to what is over it, or Infinity. */
  follow(eye, headroom) {
    const margin = MARGIN * this.avatar.eye;
    this.camera.position.add(eye).sub(this.controls.target);
    this.controls.target.copy(eye);
    this.controls.update();
    this.head.constant = eye.y + margin;
    this.ceiling.constant = Math.min(eye.y + Math.max(headroom - margin, margin / 10), NOWHERE);
    this.back.setFromNormalAndCoplanarPoint(new THREE.Vector3(0, 0, -1).applyAxisAngle(UP, this.yaw), eye);
  }
}
