// Where an axis puts its values and its ticks.
import type { Axis } from '../client/types';
import { ninesLabel, toAxis } from './plots';

export interface Scale {
  /** From 0 to 100 along the axis. */
  at(value: number): number;
  ticks: { at: number; label: string }[];
}

const MAX_LINEAR_STEPS = 5;
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 2 });

export function tickLabel(tick: number): string {
  return compact.format(tick);
}

export function axisTitle({ label, scale }: Axis): string {
  return scale === 'log' ? `${label}, log scale` : label;
}

/** 1, 2 and 5 times each power of ten: fewer over many decades, and finer within one. */
export function logTicks(min: number, max: number): number[] {
  const decades = Math.log10(max / min);
  const steps = decades > 3 ? [1] : decades > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const ticks: number[] = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; power++) {
    ticks.push(...steps.map((step) => step * 10 ** power));
  }
  return ticks.filter((tick) => tick >= min && tick <= max);
}

/** The median, and then each further nine. */
export function ninesTicks(max: number): number[] {
  return [Math.log10(2), 1, 2, 3, 4, 5, 6, 7].filter((nines) => nines <= max);
}

export function linearTicks(min: number, max: number): number[] {
  const least = (max - min) / MAX_LINEAR_STEPS;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(min / step);
  return Array.from({ length: Math.floor(max / step) - first + 1 }, (_, n) => (first + n) * step);
}

/** The ends of an axis that holds these values. A percentile axis takes and gives nines. */
export function axisRange({ scale }: Axis, min: number, max: number): [number, number] {
  if (scale === 'log') return min > 0 && max >= min ? [min / 1.25, max * 1.25] : [1, 10];
  return [Math.min(0, min), max > 0 ? max * (scale === 'percentile' ? 1.02 : 1.08) : 1];
}

/** Every value must fit the axis. */
export function scaleOf(axis: Axis, values: number[]): Scale {
  const placed = values.map((value) => toAxis(axis, value));
  const [min, max] = axisRange(axis, Math.min(...placed), Math.max(...placed));
  const warp = axis.scale === 'log' ? Math.log10 : Number;
  const along = (value: number) =>
    Number(((100 * (warp(value) - warp(min))) / (warp(max) - warp(min))).toFixed(2));
  const label = axis.scale === 'percentile' ? ninesLabel : tickLabel;
  const ticks = { linear: linearTicks, log: logTicks, percentile: () => ninesTicks(max) };
  return {
    at: (value) => along(toAxis(axis, value)),
    ticks: ticks[axis.scale](min, max).map((tick) => ({ at: along(tick), label: label(tick) })),
  };
}
