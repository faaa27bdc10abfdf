// Plays the sample bunker's page in Chromium, from disk, and prints what happened.
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const { file, program, packages, screenshot } = JSON.parse(readFileSync(0, 'utf8'));
const args = ['--disable-background-networking', '--disable-component-update', '--enable-unsafe-swiftshader'];
const browser = await chromium.launch({ executablePath: program, args });
const page = await browser.newPage({ viewport: { width: 1100, height: 660 } });
const seen = { errors: [], fetched: [] };
page.on('console', (message) => message.type() === 'error' && seen.errors.push(message.text()));
page.on('pageerror', (error) => seen.errors.push(error.message));
// Nothing leaves the machine: the CDN's files come from the local install, or not at all.
await page.route(/^https?:/, (route) => {
  const [, name, version, rest] = route.request().url().match(/npm\/([^@]+)@([^/]+)(.*)/);
  seen.fetched.push(`${name}@${version}`);
  if (!packages) return route.abort();
  return route.fulfill({ path: `${packages}/${name}${rest}`, headers: { 'access-control-allow-origin': '*' } });
});
await page.goto(pathToFileURL(file).href);
await page.waitForFunction(() => !document.getElementById('notice').textContent.startsWith('Loading'));
seen.notice = await page.textContent('#notice');
seen.title = await page.title();

const position = () => page.evaluate(() => playtest.player.position.toArray());
const standAt = (x, z) => page.evaluate(([x, z]) => playtest.player.position.set(x, 5.7, z), [x, z]);
async function walkUntil(z) {
  await page.keyboard.down('w');
  await page.waitForFunction((z) => playtest.player.position.z < z + 0.001, z);
  await page.waitForTimeout(500);
  await page.keyboard.up('w');
  return position();
}

if (await page.evaluate(() => Boolean(window.playtest))) {
  seen.throughDoor = await walkUntil(-6.9);
  await page.keyboard.press('r');
  await standAt(0, 16);
  seen.atWall = await walkUntil(11.1);
  await page.keyboard.press('f');
  seen.shotAtWall = await page.textContent('#result');
  await standAt(6, 20);
  await page.mouse.down();
  await page.mouse.up();
  await page.waitForFunction(() => document.pointerLockElement); // the first click only takes the mouse
  await page.evaluate(() => (playtest.lastShot = null));
  await page.mouse.down();
  await page.mouse.up();
  await page.waitForFunction(() => playtest.lastShot);
  seen.shotAtSlit = await page.textContent('#result');
  await page.keyboard.press('c');
  await page.screenshot({ path: screenshot });
  await page.keyboard.press('o');
  await page.keyboard.press('f');
  seen.orbit = await page.evaluate(() => playtest.orbit.enabled && playtest.wireframe.visible);
  await page.screenshot({ path: screenshot.replace('.png', '-orbit.png') });
}
await browser.close();
console.log(JSON.stringify(seen));
