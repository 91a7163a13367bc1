import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

/** A program named by an environment variable, or else found on the PATH. */
export function findProgram(variable: string, ...names: string[]) {
  const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return process.env[variable] || onPath.find((path) => existsSync(path));
}

export function launchChromium(args: string[] = []) {
  const executablePath = findProgram('CHROMIUM', 'chromium', 'chromium-browser', 'google-chrome');
  if (!executablePath) throw new Error('Chromium is not on the PATH. Install it, or set CHROMIUM.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', ...args] });
}
