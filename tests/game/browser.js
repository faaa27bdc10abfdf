// Plays one scenario in a play-test page, opened from disk, and prints what happened.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { pathToFileURL } from 'node:url';
import { open } from './browsers.js';

const { file, program, packages, scenario } = JSON.parse(readFileSync(0, 'utf8'));
const phone = { viewport: { width: 800, height: 380 }, hasTouch: true, isMobile: true };
const { browser, page, errors } = await open(program, scenario === 'touch' ? phone : {});
const seen = { errors, fetched: [] };
// A stand-in for the CDN: its files come from the local install.
const server = createServer((request, response) => {
  const [, name, version, rest] = request.url.match(/npm\/([^@]+)@([^/]+)(.*)/);
  seen.fetched.push(`${name}@${version}`);
  response.writeHead(200, { 'content-type': 'text/javascript', 'access-control-allow-origin': '*' });
  response.end(readFileSync(`${packages}/${name}${rest}`));
});
await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
await page.route(/^https?:/, async (route) => {
  if (scenario === 'hanging') return;
  if (scenario === 'failing') return route.abort();
  const answer = await fetch(`http://127.0.0.1:${server.address().port}${new URL(route.request().url()).pathname}`);
  return route.fulfill({ headers: Object.fromEntries(['content-type', 'access-control-allow-origin'].map((name) => [name, answer.headers.get(name)])), body: await answer.text() });
});
if (scenario === 'noWebGL') await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));

async function load(url) {
  await page.goto(url, { waitUntil: 'commit' });
  await page.waitForFunction(() => /^(?!Loading)./.test(document.getElementById('notice')?.textContent ?? ''));
}
const text = (id) => page.textContent(`#${id}`);
const until = (id, words) => page.waitForFunction(([id, words]) => document.getElementById(id).textContent.includes(words), [id, words]);
const position = () => page.evaluate(() => playtest.player.position.toArray());
const standAt = (eye, view = [0, 0]) => page.evaluate(([eye, view]) => playtest.respawn(eye, view), [eye, view]);
const picture = (name) => page.screenshot({ path: file.replace('.html', `-${name}.png`) });
const press = (key) => page.keyboard.press(key);
async function hold(key, waiting) {
  await page.keyboard.down(key);
  await waiting();
  await page.keyboard.up(key);
  return position();
}
const reached = (z) => page.waitForFunction((z) => playtest.player.position.z < z + 0.001, z);

const scenarios = {
  async ground() {
    seen.walked = await hold('w', () => reached(20));
    await until('where', 'On Ground');
    await standAt(seen.walked, [0, -0.4]);
    await until('where', 'Aiming at Ground');
    await press('f');
    seen.shot = await text('result');
    seen.where = (await text('where')).split('\n');
    await press('c');
    seen.legend = await page.locator('#legend span').allTextContents();
    await picture('ground');
  },
  async walk() {
    seen.atDoor = await hold('w', () => reached(-6.9));
    await until('where', 'Touching');
    seen.where = (await text('where')).split('\n');
    await picture('door');
    await press('e');
    seen.pastDoor = (await hold('ArrowUp', () => reached(-12)))[2];
    await standAt([-6, 5.7, 5]);
    await press('e');
    seen.fromAfar = [await text('result'), await page.evaluate(() => playtest.world.isEnabled('door'))];
    await standAt([0, 5.7, 16]);
    seen.atWall = await hold('w', () => reached(11.1));
    await press('f');
    seen.shotAtWall = await text('result');
    await press('r');
    seen.afterRespawn = await text('result');
    await standAt([0, 5.7, 0], [0, -1]);
    await press('f');
    seen.shotAtFloor = await text('result');
    await standAt([22, 5.7, 24], [0.5, 0]);
    await press('c');
    seen.legend = await page.locator('#legend span').allTextContents();
    await picture('colliders');
    await standAt([0, 5.7, 0]);
    await press('o');
    seen.orbitKeys = await text('keys');
    await picture('orbit');
  },

  async mouse() {
    await standAt([6, 5.7, 20]);
    await page.mouse.down();
    await page.mouse.up();
    await page.waitForFunction(() => document.pointerLockElement);
    seen.firstClick = await page.evaluate(() => playtest.lastShot);
    await until('where', 'Aiming at Target');
    await page.mouse.down();
    await page.mouse.up();
    await page.waitForFunction(() => playtest.lastShot);
    seen.shotAtSlit = await text('result');
    await page.evaluate(() => document.exitPointerLock());
    await until('notice', 'Click');
    await page.evaluate(() => (navigator.clipboard.writeText = () => Promise.reject(new Error('refused'))));
    await press('p');
    await page.click('#box button');
    await page.waitForSelector('#box', { state: 'hidden' });
    seen.brokenKeys = await page.locator('#keys span').evaluateAll((pairs) => pairs.filter((pair) => pair.getClientRects().length > 1).length);
  },

  /** The camera's strides on a screen that is faster than the game. */
  async fast() {
    seen.strides = await page.evaluate(() => {
      playtest.renderer.setAnimationLoop(null);
      playtest.renderer.render = () => {};
      playtest.respawn([60, 5.7, 12]);
      playtest.controls.held.add('KeyW');
      const path = Array.from({ length: 144 }, () => (playtest.draw((playtest.time ?? 0) + 1000 / 144), playtest.view.position.clone()));
      return path.slice(5).map((at, n) => at.clone().sub(path[n + 4]).toArray());
    });
  },

  /** In a level with no ground plane: along the bunker's floor, turning, and off its edge. */
  async fall() {
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    // Frame by frame, since on a busy machine a late release walks off the edge too soon.
    await page.evaluate(() => {
      const send = (type, code) => document.body.dispatchEvent(new KeyboardEvent(type, { code, bubbles: true }));
      for (const [code, frames] of [['ArrowLeft', 18], ['Space', 1], ['KeyD', 12]]) {
        send('keydown', code);
        for (let frame = 0; frame < frames; frame++) playtest.step();
      }
      for (const code of ['ArrowLeft', 'Space', 'KeyD']) send('keyup', code);
    });
    await page.evaluate(() => playtest.view.rotation.set(0.1, Math.PI, 0));
    await hold('w', () => page.waitForFunction(() => playtest.player.position.y < 0));
    const copied = () => page.evaluate(async () => (await playtest.report(), navigator.clipboard.readText()));
    await page.evaluate(() => playtest.renderer.setAnimationLoop(null));
    const frames = (count) => page.evaluate((count) => Array.from({ length: count }, () => playtest.step()), count);
    seen.inTheAir = await copied();
    await frames(60 * 20);
    await until('result', 'You fell');
    seen.report = await copied();
    await hold('s', () => frames(10));
    seen.later = await copied();
    await page.goto('about:blank');
    const link = pathToFileURL(file).href + seen.report.split('\n').at(-1);
    await load(link);
    const where = () => page.evaluate(() => [playtest.player.position, playtest.way, playtest.marker.position].map((v) => v.toArray()));
    seen.reopened = await where();
    await picture('brink');
    await page.click('#spots button:nth-child(2)');
    seen.second = await where();
    await page.evaluate((link) => (location.href = link), link);
    await until('result', 'fall began');
    await page.evaluate(() => playtest.respawn());
    await press('v');
    await page.fill('#report', seen.later);
    await until('result', 'reported place');
    await page.evaluate(() => (location.hash = '#report=AAAA'));
    await until('result', 'damaged');
  },

  async touch() {
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...points) => session.send('Input.dispatchTouchEvent', { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
    await touch('touchStart', [150, 280]);
    await touch('touchMove', [150, 180]);
    await reached(-6.9);
    await picture('touch');
    await touch('touchStart', [150, 180], [600, 150]);
    await touch('touchMove', [150, 180], [550, 150]);
    await touch('touchEnd');
    await page.waitForFunction(() => playtest.angles[0]);
    seen.yaw = await page.evaluate(() => playtest.angles[0]);
    await standAt([-6, 5.7, -6.9]); // having turned, the player has slid along the door until the fingers left
    const boxOf = (selector) => page.locator(selector).boundingBox();
    const respawn = await boxOf('button[name=respawn]');
    await touch('touchStart', [respawn.x + 20, respawn.y + 20]);
    await touch('touchMove', [respawn.x + 20, respawn.y - 20]);
    await touch('touchMove', [respawn.x + 20, respawn.y + 20]);
    await touch('touchEnd');
    for (const name of ['fire', 'use']) {
      await page.tap(`button[name=${name}]`);
      seen[name] = await text('result');
    }
    for (const name of ['colliders', 'orbit']) await page.tap(`button[name=toggle${name[0].toUpperCase() + name.slice(1)}]`);
    const [legend, keys] = [await boxOf('#legend'), await boxOf('#keys')];
    seen.layout = [legend.x + legend.width <= keys.x, respawn, await boxOf('button[name=respawn]')];
    await touch('touchStart', [150, 180]);
    await touch('touchMove', [150, 80]);
    await reached(-9);
    await picture('touch-orbit');
  },
};

await load(pathToFileURL(file).href);
Object.assign(seen, { notice: await text('notice'), title: await page.title() });
if (await page.evaluate(() => Boolean(window.playtest))) await scenarios[scenario]();
await browser.close();
server.close().closeAllConnections();
console.log(JSON.stringify(seen));
