import { LIMITS } from '../model/limits';
import type { Parsed } from '../model/problem';

/** A text file cut into lines, free of line ends, trailing spaces and log prefixes. */
export interface TextFile {
  file: string;
  lines: string[];
  /** XLA ends every file with one, so a last line without may have been cut. */
  endsWithNewline: boolean;
}

const LONGEST_PREFIX = 300;

/**
 * `anchor` matches text that the format prints at the start of a line. Whatever stands before it is a log's prefix,
 * and is taken off every line that has one like it.
 */
export function splitLines(text: string, file: string, anchor?: RegExp): Parsed<TextFile> {
  const raw = plainText(text).split(text.includes('\r') ? /\r{0,2}\n|\r/ : '\n', LIMITS.lines + 1);
  if (raw.length > LIMITS.lines) {
    const problems = [{ file, line: 1, message: `The file has more than ${LIMITS.lines} lines, which is the limit.` }];
    return { result: { file, lines: [], endsWithNewline: true }, problems };
  }
  const prefix = anchor && prefixBefore(anchor, raw);
  const lines = raw.map((line) => (prefix ? line.replace(prefix, '') : line).trimEnd());
  return { result: { file, lines, endsWithNewline: lines.at(-1) === '' }, problems: [] };
}

/** A terminal adds colour codes, and a web page turns spaces into no-break ones. */
function plainText(text: string): string {
  // eslint-disable-next-line no-control-regex
  const uncoloured = text.includes('\x1b') ? text.replace(/\x1b\[[\d;]{0,20}[mK]/g, '') : text;
  return uncoloured.includes('\u00a0') ? uncoloured.replaceAll('\u00a0', ' ') : uncoloured;
}

function prefixBefore(anchor: RegExp, lines: readonly string[]): RegExp | undefined {
  for (const line of lines) {
    const at = line.slice(0, 2 * LONGEST_PREFIX).search(anchor);
    if (at === 0) return undefined;
    if (at > 0 && at <= LONGEST_PREFIX) return patternLike(line.slice(0, at));
  }
  return undefined;
}

/** Times, thread ids and their padding change from line to line; the rest of a prefix does not. */
function patternLike(prefix: string): RegExp {
  const body = prefix.trimEnd();
  const pattern = body
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .replace(/\d+/g, '\\d+')
    .replace(/\s+/g, '\\s+');
  return new RegExp(`^${pattern}\\s{0,${prefix.length - body.length}}`);
}

/** A whole number that a double holds exactly, or undefined. */
export function exactInteger(digits: string): number | undefined {
  const number = Number(digits);
  return Number.isSafeInteger(number) ? number : undefined;
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/** Undoes the C escapes of XLA's strings. It writes each byte of a non-ASCII character in octal. */
export function unescapeC(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(/((?:\\[0-3][0-7]{2})+)|\\(.)/g, (_, octal: string | undefined, letter: string) => {
    if (octal === undefined) return ESCAPES[letter] ?? letter;
    return new TextDecoder().decode(Uint8Array.from(octal.slice(1).split('\\'), (digits) => parseInt(digits, 8)));
  });
}
