// The only module that knows uPlot. It is loaded when the first chart is shown.
import uPlot from 'uplot';
import type { Axis } from '../client/types';
import {
  MAX_MARKED_POINTS,
  formatAxisValue,
  ninesLabel,
  toAxis,
  type Band,
  type Series,
} from '../lab/plots';
import { axisRange, axisTitle, logTicks, ninesTicks, tickLabel } from '../lab/scales';

export interface ChartData {
  x: Axis;
  y: Axis;
  series: Series[];
  bands: Band[];
  xMax: number | undefined;
}

const HOVER_REACH_PX = 40;

function scaleOf(axis: Axis, fixedMax: () => number | undefined): uPlot.Scale {
  return {
    time: false,
    distr: axis.scale === 'log' ? 3 : 1,
    range: (_, min, max) => {
      const [from, to] = axisRange(axis, min, max);
      return [from, fixedMax() || to];
    },
  };
}

function ticksOf(axis: Axis): uPlot.Axis {
  if (axis.scale === 'percentile') {
    return {
      splits: (_, __, ___, max) => ninesTicks(max),
      values: (_, ticks) => ticks.map(ninesLabel),
    };
  }
  const values = (_: uPlot, ticks: number[]) => ticks.map(tickLabel);
  if (axis.scale === 'linear') return { values };
  return { values, splits: (_, __, min, max) => logTicks(min, max), filter: (_, ticks) => ticks };
}

/** uPlot wants one sorted x column that all series share. */
function aligned({ x, y, series }: ChartData): uPlot.AlignedData {
  const byX = series.map(
    ({ points }) => new Map(points.map((point) => [toAxis(x, point[0]), toAxis(y, point[1])])),
  );
  const xs = [...new Set(byX.flatMap((points) => [...points.keys()]))].sort((a, b) => a - b);
  return [xs, ...byX.map((points) => xs.map((at) => points.get(at) ?? null))];
}

export class ChartCanvas {
  readonly #tooltip = Object.assign(document.createElement('div'), { className: 'rs-tooltip' });
  readonly #resize = new ResizeObserver(() => this.#plot?.setSize(this.#size()));
  readonly #theme = new MutationObserver(() => this.#rebuild());
  #plot: uPlot | null = null;
  #drawing: ChartData | null = null;

  constructor(private readonly host: HTMLElement) {
    this.#resize.observe(host);
    this.#theme.observe(document.documentElement, { attributeFilter: ['data-theme'] });
  }

  draw(drawing: ChartData): void {
    const shape = (of: ChartData | null) =>
      JSON.stringify(of?.series.map(({ name, colour, shown }) => [name, colour, shown]));
    const sameShape = shape(drawing) === shape(this.#drawing);
    this.#drawing = drawing;
    if (sameShape) this.#plot?.setData(aligned(drawing));
    else this.#rebuild();
  }

  destroy(): void {
    this.#resize.disconnect();
    this.#theme.disconnect();
    this.#plot?.destroy();
  }

  #size() {
    return { width: this.host.clientWidth, height: this.host.clientHeight };
  }

  #css(property: string): string {
    return getComputedStyle(this.host).getPropertyValue(property);
  }

  #rebuild(): void {
    const drawing = this.#drawing;
    this.#plot?.destroy();
    this.#plot = null;
    if (!drawing || drawing.series.length === 0) return;
    const font = `12px ${this.#css('font-family')}`;
    const axis = (of: Axis): uPlot.Axis => ({
      label: axisTitle(of),
      font,
      labelFont: font,
      labelSize: 20,
      stroke: this.#css('--rs-muted'),
      grid: { stroke: this.#css('--rs-line'), width: 1 },
      ticks: { show: false },
      ...ticksOf(of),
    });
    const options: uPlot.Options = {
      ...this.#size(),
      padding: [8, 20, 0, 0],
      legend: { show: false },
      cursor: { x: false, y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: scaleOf(drawing.x, () => this.#drawing?.xMax),
        y: scaleOf(drawing.y, () => undefined),
      },
      axes: [
        { ...axis(drawing.x), size: 28 },
        { ...axis(drawing.y), size: 46 },
      ],
      series: [
        {},
        ...drawing.series.map(({ colour, dashed, shown }, index): uPlot.Series => {
          const stroke = this.#css(colour);
          const few = () => (this.#drawing?.series[index]?.points.length ?? 0) <= MAX_MARKED_POINTS;
          return {
            show: shown,
            stroke,
            width: 2,
            dash: dashed ? [7 * uPlot.pxRatio, 3 * uPlot.pxRatio] : [],
            spanGaps: true,
            points: { show: few, size: 5, fill: stroke },
          };
        }),
      ],
      hooks: {
        drawClear: [(plot) => this.#shadeBands(plot)],
        setCursor: [(plot) => this.#describeNearest(plot)],
      },
    };
    this.#plot = new uPlot(options, aligned(drawing), this.host);
    this.#plot.over.append(this.#tooltip);
  }

  #shadeBands(plot: uPlot): void {
    const { ctx, bbox } = plot;
    const scale = uPlot.pxRatio;
    ctx.save();
    ctx.font = `${11 * scale}px ${this.#css('font-family')}`;
    ctx.textAlign = 'left';
    ctx.textBaseline = 'top';
    for (const { from, to, label } of this.#drawing?.bands ?? []) {
      const left = plot.valToPos(from, 'x', true);
      const width = plot.valToPos(to, 'x', true) - left;
      ctx.fillStyle = this.#css('--rs-band');
      ctx.fillRect(left, bbox.top, width, bbox.height);
      // A label that overran its band would seem to name other samples. The legend has it too.
      if (ctx.measureText(label).width + 8 * scale > width) continue;
      ctx.fillStyle = this.#css('--rs-muted');
      ctx.fillText(label, left + 4 * scale, bbox.top + 3 * scale);
    }
    ctx.restore();
  }

  #describeNearest(plot: uPlot): void {
    const { left = -1, top = -1 } = plot.cursor;
    let nearest = { distance: HOVER_REACH_PX, text: '', x: 0, y: 0 };
    if (this.#drawing && left >= 0) {
      const { x: xAxis, y: yAxis, series } = this.#drawing;
      for (const { name, points } of series.filter(({ shown }) => shown)) {
        for (const point of points) {
          const x = plot.valToPos(toAxis(xAxis, point[0]), 'x');
          const y = plot.valToPos(toAxis(yAxis, point[1]), 'y');
          const distance = Math.hypot(x - left, y - top);
          if (distance >= nearest.distance) continue;
          const text = `${name}: ${formatAxisValue(yAxis, point[1])} at ${formatAxisValue(xAxis, point[0])}`;
          nearest = { distance, text, x, y };
        }
      }
    }
    this.#tooltip.textContent = nearest.text;
    this.#tooltip.style.left = `${nearest.x}px`;
    this.#tooltip.style.top = `${nearest.y}px`;
    // Sliding the label along its anchor keeps it inside the chart at both edges.
    this.#tooltip.style.translate = `${(-100 * nearest.x) / plot.over.clientWidth}% -130%`;
  }
}
