import type { View } from '../view-state';
import type { Palette } from './colours';
import { bandMarks, type MapStyle, overlayMarks, valueMarks } from './map-marks';
import { CHARACTER_WIDTH, type Mark, svgOf } from './marks';
import { Plot } from './plot';
import type { Scene } from './scene';
import { usageChart } from './usage-curve';
import type { Viewport } from './viewport';

const SIZE = { width: 1280, height: 760 };
const [MARGIN, HEADING, CURVE, LEGEND] = [12, 44, 96, 28];

/** The curve, the map as it is zoomed, and the legend, as one SVG. */
export function pictureSvg(
  view: View,
  scenes: readonly Scene[],
  style: MapStyle,
  viewport: Viewport,
  palette: Palette,
): string {
  const { theme } = style;
  const text = (x: number, y: number, words: string): Mark => ({ shape: 'text', x, y, text: words, fill: theme.text });
  const width = SIZE.width - 2 * MARGIN;
  const mapSize = { width: width / scenes.length, height: SIZE.height - HEADING - CURVE - LEGEND };
  const maps = scenes.map((scene, at) => {
    const plot = new Plot(mapSize, viewport);
    const title = scenes.length > 1 ? [text(plot.left + 6, 8, scene.title)] : [];
    const marks = [
      ...bandMarks(scene, plot, style),
      ...valueMarks(scene, plot, style),
      ...overlayMarks(scene, plot, style),
      ...title,
    ];
    return { x: MARGIN + at * mapSize.width, y: HEADING + CURVE, marks };
  });
  let x = MARGIN + 64;
  const legend = palette.legend.flatMap(({ label, colour }): Mark[] => {
    const [left, y] = [x, SIZE.height - LEGEND / 2];
    x += 30 + label.length * CHARACTER_WIDTH;
    return [{ shape: 'box', x: left, y: y - 5, width: 10, height: 10, fill: colour }, text(left + 14, y, label)];
  });
  const heading = [
    text(MARGIN, 14, view.layout.sentence || view.layout.name),
    text(MARGIN, 30, view.layout.plan?.sentence ?? ''),
  ];
  const page = {
    x: 0,
    y: 0,
    marks: [{ shape: 'box', x: 0, y: 0, ...SIZE, fill: theme.background } as const, ...heading, ...legend],
  };
  const curve = { x: MARGIN, y: HEADING, marks: usageChart(view, { width, height: CURVE }, theme).marks };
  return svgOf([page, curve, ...maps], SIZE, theme.font);
}

export async function pngOf(svg: string): Promise<Uint8Array> {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(new Blob([svg], { type: 'image/svg+xml' })) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const canvas = new OffscreenCanvas(2 * SIZE.width, 2 * SIZE.height);
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer());
}
