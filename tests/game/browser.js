// Plays one scenario in a play-test page, opened from disk, and prints what happened.
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { open } from './browsers.js';

const { file, program, packages, scenario } = JSON.parse(readFileSync(0, 'utf8'));
const phone = { viewport: { width: 800, height: 380 }, hasTouch: true, isMobile: true };
const { browser, page, errors } = await open(program, scenario === 'touch' ? phone : {});
const seen = { errors, fetched: [] };
// A stand-in for the CDN: its files come from the local install.
await page.route(/^https?:/, (route) => {
  const [, name, version, rest] = route.request().url().match(/npm\/([^@]+)@([^/]+)(.*)/);
  seen.fetched.push(`${name}@${version}`);
  if (scenario === 'hanging') return;
  if (scenario === 'failing') return route.abort();
  return route.fulfill({ path: `${packages}/${name}${rest}`, headers: { 'access-control-allow-origin': '*' } });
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
    await page.waitForFunction(() => document.pointerLockElement); // the first click only takes the mouse
    await page.mouse.down();
    await page.mouse.up();
    await page.waitForFunction(() => playtest.lastShot);
    seen.shotAtSlit = await text('result');
    await page.evaluate(() => document.exitPointerLock());
    await until('notice', 'Click');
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
    await until('result', 'You fell');
    await press('p');
    await until('result', 'copied');
    seen.report = await page.evaluate(() => navigator.clipboard.readText());
    await page.goto('about:blank');
    await load(seen.report.split('\n').at(-1));
    seen.reopened = [await position(), await page.evaluate(() => playtest.angles)];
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
    for (const name of ['fire', 'use']) {
      await page.tap(`button[name=${name}]`);
      seen[name] = await text('result');
    }
  },
};

await load(pathToFileURL(file).href);
Object.assign(seen, { notice: await text('notice'), title: await page.title() });
if (await page.evaluate(() => Boolean(window.playtest))) await scenarios[scenario]();
await browser.close();
console.log(JSON.stringify(seen));
