import { Fragment, type JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { itemSource } from '../analysis/timeline/breakdown';
import { callStack, itemCard, tiedItems } from '../analysis/timeline/cards';
import { itemsById } from '../analysis/timeline/occupancy';
import { formatBytes } from '../model/bytes';
import { hasEditor } from './host';
import { Link, SourceLink } from './parts';
import type { View } from './view-state';

const TIES_LINKED = 12;

export function Details({ view }: { view: View }): JSX.Element {
  const { timeline, state, offsets } = view;
  const item = itemsById(timeline).get(state.selected ?? -1);
  const card = useMemo(() => item && itemCard(timeline, item, offsets.get(item.id)), [item, offsets]);
  if (!item || !card) return <p class="details faint">Select a value on the map, in a list or in the dump's text.</p>;
  const stack = callStack(timeline, item);
  const ties = tiedItems(timeline, item);
  const linked: Record<string, JSX.Element | false | undefined> = {
    Source: (
      <>
        <SourceLink frame={itemSource(timeline, item)} />
        {item.sourceFrom && ` (that of ${item.sourceFrom})`}
      </>
    ),
    'Shares storage with': ties.length > 0 && ties.length <= TIES_LINKED && (
      <>
        {ties.map(({ id, name }) => (
          <Fragment key={id}>
            <Link onClick={() => view.select(id)}>{name}</Link>{' '}
          </Fragment>
        ))}
      </>
    ),
  };
  return (
    <section class="details" aria-label="Selected value">
      <h2>{card.title}</h2>
      <dl>
        {card.rows.map(([label, text]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{linked[label] || text}</dd>
          </Fragment>
        ))}
        {stack.length > 1 && <dt>Call stack</dt>}
        {stack.length > 1 && (
          <dd>
            {stack.map((frame, at) => (
              <div key={at}>
                <SourceLink frame={frame} /> <span class="faint">{frame.function?.split('.<locals>.').at(-1)}</span>
              </div>
            ))}
          </dd>
        )}
      </dl>
      <div class="actions">
        {hasEditor && <button onClick={() => view.select(item.id, true)}>Show in text</button>}
        {view.layout.summary && <button onClick={() => view.update({ tab: 'thunks' })}>Thunks that touch it</button>}
      </div>
    </section>
  );
}

/** Where there is no room for the details beside the map, one line says what is selected. It also tells a screen reader. */
export function SelectionLine({ view }: { view: View }): JSX.Element {
  const item = itemsById(view.timeline).get(view.state.selected ?? -1);
  return (
    <p class="selection-line" role="status">
      {item && (
        <>
          <strong>{item.name}</strong> {formatBytes(item.size)} <SourceLink frame={itemSource(view.timeline, item)} />
        </>
      )}
    </p>
  );
}
