// Plays the game of docs/runtime.md from a folder, and prints what its status line showed.
import { readFileSync } from 'node:fs';
import { open } from './browsers.js';

const { folder, program, packages } = JSON.parse(readFileSync(0, 'utf8'));
const { browser, page, errors } = await open(program);
const imports = { three: '/npm/three/build/three.module.js', 'three/addons/': '/npm/three/examples/jsm/' };
const body = `<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script><body><script type="module" src="game.js"></script>`;
await page.route('http://localhost/**', (route) => {
  const { pathname } = new URL(route.request().url());
  if (pathname === '/') return route.fulfill({ body, contentType: 'text/html' });
  return route.fulfill({ path: pathname.startsWith('/npm/') ? packages + pathname.slice(4) : folder + pathname });
});
await page.goto('http://localhost/');
const status = () => page.textContent('output');
const until = (text) => page.waitForFunction((text) => document.querySelector('output')?.textContent === text, text);

await until('On earth');
await page.keyboard.down('ArrowUp');
await until('On concrete, Alarm');
// For as long as the way past the door would take, by the game's own clock.
await page.evaluate(async () => {
  const frame = () => new Promise(requestAnimationFrame);
  for (const start = await frame(); (await frame()) - start < 1500; );
});
const atShutDoor = await status();
await page.screenshot({ path: `${folder}/shut.png` });
await page.keyboard.press('e');
await until('On earth');
await page.keyboard.up('ArrowUp');
await browser.close();
console.log(JSON.stringify({ errors, atShutDoor }));
