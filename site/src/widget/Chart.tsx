import { useEffect, useRef, useState } from 'preact/hooks';
import { fits, formatAxisValue, type Band } from '../lab/plots';
import type { Plot } from '../lab/types';
import type { ChartCanvas } from './chart-canvas';
import { RowName, Section, Table, colourVariable } from './parts';

interface Props {
  plot: Plot;
  names: string[];
  bands?: Band[];
  xMax?: number;
  lead?: string;
}

/** The chart's data as a table, built only when opened: a long run has thousands of points. */
function Points({ plot, bands }: { plot: Plot; bands: Band[] }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="rs-points" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        The points<span class="sr-only"> of {plot.title}</span>
      </summary>
      {open && (
        <Table label={plot.title}>
          <thead>
            <tr>
              <th scope="col">Row</th>
              {[plot.x, plot.y].map(({ label }) => (
                <th scope="col" class="rs-number">
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {plot.series.flatMap(({ name, points }) =>
              points.map(([x, y]) => (
                <tr>
                  <th scope="row">
                    {name}{' '}
                    <span class="rs-muted">
                      {bands.find(({ from, to }) => x >= from && x <= to)?.label}
                    </span>
                  </th>
                  <td class="rs-number">{formatAxisValue(plot.x, x)}</td>
                  <td class="rs-number">{formatAxisValue(plot.y, y)}</td>
                </tr>
              )),
            )}
          </tbody>
        </Table>
      )}
    </details>
  );
}

export function Chart({ plot, names, bands = [], xMax, lead = '' }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const [canvas, setCanvas] = useState<ChartCanvas | 'failed' | null>(null);
  const [hidden, setHidden] = useState<string[]>([]);

  useEffect(() => {
    let made: ChartCanvas | undefined;
    let gone = false;
    import('./chart-canvas').then(
      ({ ChartCanvas }) => {
        if (!gone && host.current) setCanvas((made = new ChartCanvas(host.current)));
      },
      () => setCanvas('failed'),
    );
    return () => {
      gone = true;
      made?.destroy();
    };
  }, []);

  const series = plot.series.map(({ name, points }) => ({
    name,
    colour: colourVariable(names, name),
    shown: !hidden.includes(name),
    points: points.filter(([x, y]) => fits(plot.x, x) && fits(plot.y, y)),
  }));
  const count = (all: Plot['series']) => all.reduce((sum, { points }) => sum + points.length, 0);
  const leftOut = count(plot.series) - count(series);

  useEffect(() => {
    if (canvas && canvas !== 'failed') canvas.draw({ x: plot.x, y: plot.y, series, bands, xMax });
  });

  const toggle = (name: string) =>
    setHidden(hidden.includes(name) ? hidden.filter((other) => other !== name) : [...hidden, name]);

  return (
    <Section title={plot.title} lead={lead}>
      <div class="rs-legend" role="group" aria-label={`Rows shown in ${plot.title}`}>
        {series.map(({ name, shown }) => (
          <button key={name} type="button" aria-pressed={shown} onClick={() => toggle(name)}>
            <RowName names={names} name={name} />
          </button>
        ))}
        {bands.length > 0 && (
          <span class="rs-muted rs-band-key">
            Shaded: {[...new Set(bands.map(({ label }) => label))].join('; then ')}
          </span>
        )}
      </div>
      {canvas === 'failed' ? (
        <p class="rs-field-error">The chart’s code did not load. Refresh the page to try again.</p>
      ) : (
        <div
          ref={host}
          class="rs-chart"
          role="img"
          data-plot={plot.id}
          aria-label={`Chart of ${plot.y.label} against ${plot.x.label}. Its points follow as a table.`}
        />
      )}
      {leftOut > 0 && <p class="rs-muted">Points with no place on these axes: {leftOut}.</p>}
      <Points plot={plot} bands={bands} />
    </Section>
  );
}
