import { RE2JS } from 're2js';

export interface Matcher {
  test: (text: string | undefined) => boolean;
  /** The pattern was no valid regular expression, so it is taken literally. */
  isLiteral: boolean;
}

/** Ignores case. RE2 matches in linear time, so no pattern that a user types can hang the view. */
export function matcherFor(pattern: string): Matcher {
  const literal = pattern.toLowerCase();
  const contains = (text = ''): boolean => text.toLowerCase().includes(literal);
  if (!/[\\^$.*+?()[\]{}|]/.test(pattern)) return { test: contains, isLiteral: false };
  try {
    const expression = RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
    const known = new Map<string, boolean>();
    // A pasted shape such as f32[8,384] is also a valid pattern, for something else.
    const test = (text = ''): boolean => {
      if (!known.has(text)) known.set(text, contains(text) || expression.test(text));
      return known.get(text) as boolean;
    };
    return { test, isLiteral: false };
  } catch {
    return { test: contains, isLiteral: true };
  }
}
