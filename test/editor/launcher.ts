// Stands in for VS Code's executable: takes its arguments, runs the tests in code-server, and exits with their result.
import { startCodeServer } from '../support/code-server';
import { launchChromium } from '../support/programs';

const TIME_LIMIT_MS = 10 * 60_000;
const WORKBENCH_CHATTER = /connection token|Creating a socket|builtin extensions|grace time|Service Worker/;
const args = process.argv.slice(2);
const argument = (name: string) => args.find((arg) => arg.startsWith(`--${name}=`))!;

async function main() {
  const server = await startCodeServer();
  process.on('exit', server.stop);
  const browser = await launchChromium([argument('remote-debugging-port')]);
  const page = await browser.newPage({
    viewport: { width: 1600, height: 1000 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const result = new Promise<number>((resolve) => {
    void page.exposeFunction('codeAutomationExit', resolve);
    setTimeout(resolve, TIME_LIMIT_MS, 1);
  });
  await page.exposeFunction(
    'codeAutomationLog',
    (_: string, parts: unknown[]) => WORKBENCH_CHATTER.test(String(parts[0])) || console.log(...parts),
  );
  const paths = ['extensionDevelopmentPath', 'extensionTestsPath'].map((name) => [
    name,
    `vscode-remote://${server.host}${argument(name).slice(name.length + 3)}`,
  ]);
  const payload = encodeURIComponent(JSON.stringify([...paths, ['skipWelcome', 'true']]));
  await page.goto(`${server.urlOf(args.find((arg) => !arg.startsWith('--'))!)}&payload=${payload}`);
  const status = await result;
  await browser.close();
  process.exit(status);
}

void main();
