import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { packingTimeline, timelineOf } from '../analysis/build-timeline';
import { type Finding, findingsOf } from '../analysis/findings';
import { arenaBound, arenasOf, repackObstacle } from '../analysis/plan/arena';
import { budgetSentence, type ModuleSummary, reservationSentence, summarize } from '../analysis/summary';
import { tableBlocks } from '../formats/packing-csv';
import { reportPage } from '../formats/report-page';
import type { Plan } from '../model/plan';
import { describeProblem, InputError } from '../model/problem';
import type { ThunkList } from '../model/thunk';
import type { Timeline } from '../model/timeline';
import type { ArgTable, FeedReport } from '../runtime/types';
import type { Context } from './context';
import { readText, writeOutput } from './disk';
import type { ExportRequest } from './export-requests';
import { feedsOf } from './feed-requests';
import { findingsSentence } from './figure-requests';
import type { Target } from './locate';
import { repack } from './plan-requests';
import { argsOf, thunksOf } from './runtime-requests';
import { plannedOffsets } from './sessions';

/** All that the layout view needs to open. */
export interface Layout {
  name: string;
  /** Absent for a packing file. */
  summary?: ModuleSummary;
  sentence: string;
  timeline: Timeline;
  plan?: Plan;
  /** Why it cannot be repacked. */
  obstacle?: string;
  budget?: { bytes: number; sentence: string; isExceeded: boolean };
  findings: Finding[];
  findingsSentence: string;
}

/** A packing file has no layout of its own, so a short search supplies the first picture. */
const FIRST_PICTURE_SECONDS = 0.5;

export async function layout(
  { target, budget }: { target: Target; budget?: number },
  context: Context,
): Promise<Layout> {
  const session = context.sessions.open(target);
  const { name, module, table } = session;
  if (table) {
    const asked = session.plan;
    const drawn = asked?.fits ? asked : await repack({ target, timeLimit: FIRST_PICTURE_SECONDS }, context);
    const timeline = packingTimeline(table, tableBlocks(table), drawn.allocations[0]);
    const notes = asked && !asked.fits ? [asked.sentence] : drawn.notes;
    return { name, sentence: '', timeline, plan: { ...drawn, notes }, findings: [], findingsSentence: '' };
  }
  const summary = summarize(module);
  const obstacle = repackObstacle(module);
  const timeline = timelineOf(module);
  const bounds = new Map(obstacle ? [] : arenasOf(module).map((arena) => [arena.index, arenaBound(arena)]));
  const regions = timeline.regions.map((region) =>
    bounds.has(region.index) ? { ...region, lowerBound: bounds.get(region.index) } : region,
  );
  const findings = findingsOf(module, session.plan);
  const untrusted = module.incomplete ?? module.untimed;
  return {
    name,
    summary,
    sentence: `${name} ${reservationSentence(summary)}`,
    // A curve over part of the values would show a peak that is too low.
    timeline: { ...timeline, regions, steps: untrusted ? 0 : timeline.steps },
    plan: session.plan,
    obstacle: obstacle && describeProblem(obstacle),
    budget: budget
      ? { bytes: budget, sentence: `It ${budgetSentence(summary, budget)}`, isExceeded: summary.deviceBytes > budget }
      : undefined,
    findings,
    findingsSentence:
      untrusted && findings.length === 0
        ? `Findings need a whole dump with live ranges. ${untrusted.message}`
        : findingsSentence(findings),
  };
}

export interface RuntimeRequest {
  target: Target;
  /** Slices follow the plan, if there is one. */
  repacked?: boolean;
}

export function thunks(
  { target, predict, repacked }: RuntimeRequest & { predict?: boolean },
  { sessions }: Context,
): ThunkList {
  const session = sessions.openModule(target);
  return thunksOf(session.module, { predict, offsets: repacked ? plannedOffsets(session) : undefined });
}

export function args({ target }: RuntimeRequest, { sessions }: Context): ArgTable {
  return argsOf(sessions.openModule(target).module);
}

export interface FeedFiles {
  infeed?: string[];
  outfeed?: string[];
  output?: string;
}

export function feeds({ target, repacked, ...files }: RuntimeRequest & FeedFiles, { sessions }: Context): FeedReport {
  const session = sessions.openModule(target);
  return feedsOf(session.module, { ...files, offsets: repacked ? plannedOffsets(session) : undefined });
}

type Saved<T> = { result: T } | { error: string };

/** The answers that a saved report carries, in place of a host to ask. */
export interface SavedReplies {
  layout: Saved<Layout>;
  thunks: Saved<ThunkList>;
  /** Answers for `{ repacked: true }`, where a plan moved something. */
  repacked?: Pick<SavedReplies, 'thunks' | 'feeds'>;
  args: Saved<ArgTable>;
  feeds: Saved<FeedReport>;
}

function attempt<T>(request: () => T): Saved<T> {
  try {
    return { result: request() };
  } catch (error) {
    if (error instanceof InputError) return { error: error.message };
    throw error;
  }
}

export async function saveReport(
  { target, output, budget }: ExportRequest & { budget?: number },
  context: Context,
): Promise<void> {
  const shown = await layout({ target, budget }, context);
  const replies: SavedReplies = {
    layout: { result: shown },
    thunks: attempt(() => thunks({ target }, context)),
    args: attempt(() => args({ target }, context)),
    feeds: attempt(() => feeds({ target }, context)),
  };
  if (shown.plan?.allocations.some(({ moved }) => moved)) {
    const request = { target, repacked: true };
    replies.repacked = {
      thunks: attempt(() => thunks(request, context)),
      feeds: attempt(() => feeds(request, context)),
    };
  }
  // The view's bundle is built into the same folder as the bundle that runs this.
  const script = readText(join(__dirname, 'webview.js'));
  const style = readText(join(__dirname, 'webview.css'));
  const scriptHash = createHash('sha256').update(script).digest('base64');
  writeOutput(
    output,
    reportPage({ title: shown.name, script, scriptHash, style, data: replies }),
    context.sessions.open(target).paths,
  );
}
