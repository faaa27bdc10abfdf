// Starts a browser with a page whose errors are collected, and which cannot leave the machine.
import { chromium, firefox } from 'playwright-core';

export async function open(program, options = {}) {
  const args = ['--disable-background-networking', '--disable-component-update', '--enable-unsafe-swiftshader'];
  const browser = await (/firefox/i.test(program)
    ? firefox.launch({ channel: 'moz-firefox', executablePath: program, headless: !process.env.DISPLAY, firefoxUserPrefs: { 'webgl.force-enabled': true } })
    : chromium.launch({ executablePath: program, args }));
  const page = await browser.newPage({ viewport: { width: 1100, height: 660 }, ...options });
  const errors = [];
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  page.on('pageerror', (error) => errors.push(error.message));
  await page.route(/^https?:/, (route) => route.abort());
  return { browser, page, errors };
}
