import { stringify } from 'csv-stringify/browser/esm/sync';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import {
  breakDown,
  holdingName,
  type Row,
  type ScopeNode,
  scopePath,
  scopeTree,
  sourceName,
  sourceOf,
} from '../../analysis/timeline/breakdown';
import type { Holding } from '../../analysis/timeline/occupancy';
import { formatBytesExactly, formatCount, plural } from '../../model/bytes';
import { sumOf } from '../../model/collections';
import { withoutLayout } from '../../model/shape';
import type { Timeline } from '../../model/timeline';
import { tellHost } from '../host';
import { matcherFor } from '../matching';
import { Filter, shareColumn, sizeColumn, sourceColumn, SourceLink } from '../parts';
import { type Column, Table } from '../table';
import type { View } from '../view-state';
import { type Branch, useTreeRows } from './tree-rows';

interface Props {
  view: View;
  holdings: Holding[];
}

const bytesOf = ({ bytes }: { bytes: number }): number => bytes;

/** An argument is better known by its name in the program. */
function displayName(holding: Holding): string {
  const { item, region } = holding;
  return (region.parameterNumber !== undefined && item?.opName?.includes('[') && item.opName) || holdingName(holding);
}

function stepsOf({ region, item }: Holding): string {
  return region.role !== 'temp' || !item || item.heldThroughout ? 'all' : `${item.start}–${item.end}`;
}

export function holdingsCsv(timeline: Timeline, holdings: readonly Holding[]): string {
  const rows = holdings.map((holding) => {
    const { bytes, region, item } = holding;
    const range = region.role === 'temp' && item ? [item.start, item.end] : ['', ''];
    return [
      holdingName(holding),
      bytes,
      item?.shape,
      region.role,
      region.index,
      item?.offset,
      ...range,
      sourceName(timeline, holding),
      item?.opName,
    ];
  });
  const columns = ['name', 'bytes', 'shape', 'role', 'allocation', 'offset', 'start', 'end', 'source', 'op_name'];
  return stringify(rows, { header: true, columns, escape_formulas: true });
}

export function LiveTab({ view, holdings }: Props): JSX.Element {
  const { timeline, state } = view;
  const [filter, setFilter] = useState('');
  const rows = useMemo(() => {
    if (!filter) return holdings;
    const { test } = matcherFor(filter);
    return holdings.filter((holding) =>
      [
        holdingName(holding),
        holding.item?.shape,
        holding.item?.opName,
        holding.region.role,
        sourceName(timeline, holding),
      ].some(test),
    );
  }, [holdings, filter]);
  const [total, shown] = useMemo(() => [sumOf(holdings, bytesOf), sumOf(rows, bytesOf)], [rows]);
  const columns: Column<Holding>[] = [
    { title: 'Value', width: 'minmax(120px, 2fr)', text: displayName },
    sizeColumn(bytesOf),
    shareColumn(bytesOf, total),
    {
      title: 'Shape',
      width: 'minmax(100px, 1.5fr)',
      text: ({ item }) => withoutLayout(item?.shape ?? ''),
      needsWidth: 520,
    },
    { title: 'Kind', width: '84px', text: ({ region }) => region.role, needsWidth: 640 },
    { title: 'Steps', width: '96px', text: stepsOf, needsWidth: 760 },
    sourceColumn((holding) => sourceOf(timeline, holding)),
    {
      title: 'Scope',
      width: 'minmax(100px, 2fr)',
      text: (holding) => scopePath(timeline, holding).join('/'),
      needsWidth: 980,
    },
  ];
  return (
    <>
      <div class="tab-tools">
        <Filter label="Filter rows" value={filter} onInput={setFilter} />
        <span class="faint total">
          {filter && `${formatCount(rows.length)} of `}
          {plural(holdings.length, 'row')}: {formatBytesExactly(shown)}
        </span>
      </div>
      <Table
        label="Live at this step"
        columns={
          view.layout.summary
            ? columns
            : columns.filter(({ title }) => ['Value', 'Size', 'Share', 'Steps'].includes(title))
        }
        rows={rows}
        isSelected={({ item }) => item !== undefined && item.id === state.selected}
        onSelect={({ item }) => view.select(item?.id)}
      />
    </>
  );
}

function groupColumns<T>(rowOf: (row: T) => Row, total: number): Column<T>[] {
  const largest = (row: T): string =>
    `${displayName(rowOf(row).holdings[0])} ${withoutLayout(rowOf(row).holdings[0].item?.shape ?? '')}`;
  return [
    sizeColumn((row) => rowOf(row).bytes),
    shareColumn((row) => rowOf(row).bytes, total),
    {
      title: 'Values',
      width: '60px',
      text: (row) => formatCount(rowOf(row).holdings.length),
      number: (row) => rowOf(row).holdings.length,
    },
    { title: 'Largest', width: 'minmax(120px, 3fr)', text: largest, needsWidth: 520 },
  ];
}

function lightRow(view: View, { holdings }: Row): void {
  view.select(holdings[0].item?.id);
  view.light({ reads: [], writes: [], others: holdings.flatMap(({ item }) => item?.id ?? []) });
}

export function SourceTab({ view, holdings }: Props): JSX.Element {
  const rows = useMemo(() => breakDown(view.timeline, holdings, 'source'), [holdings]);
  const line: Column<Row> = {
    title: 'Line',
    width: 'minmax(130px, 2fr)',
    text: ({ name }) => name,
    render: ({ name, source }) => (source ? <SourceLink frame={source} isInRow /> : name),
  };
  const onSelect = (row: Row, isOpened: boolean): void => {
    lightRow(view, row);
    if (isOpened && row.source) tellHost('openSource', row.source);
  };
  return (
    <Table
      label="Bytes by source line"
      columns={[line, ...groupColumns((row: Row) => row, sumOf(rows, bytesOf))]}
      rows={rows}
      onSelect={onSelect}
    />
  );
}

export function ScopeTab({ view, holdings }: Props): JSX.Element {
  const roots = useMemo(() => scopeTree(view.timeline, holdings), [holdings]);
  const { rows, tree } = useTreeRows(roots, { nameOf: ({ name }) => name, isOpenAtFirst: (depth) => depth === 0 });
  const scope: Column<Branch<ScopeNode>> = {
    title: 'Scope',
    width: 'minmax(170px, 2fr)',
    text: ({ node }) => node.name,
  };
  const columns = [scope, ...groupColumns(({ node }: Branch<ScopeNode>) => node, sumOf(roots, bytesOf))];
  return (
    <Table
      label="Bytes by scope"
      columns={columns}
      rows={rows}
      tree={tree}
      onSelect={({ node }) => lightRow(view, node)}
    />
  );
}
