import { columnFor, formatCell, formatQuantity } from '../lab/format';
import { rowNames, type RunState } from '../lab/run-state';
import { RowName } from './parts';

export function LiveNumbers({ state }: { state: RunState }) {
  const { run, samples } = state;
  const names = rowNames(state);
  const latest = new Map(samples.map((sample) => [sample.name, sample]));
  if (!run.chart || latest.size === 0) return null;
  const main = columnFor(run.columns, run.chart.key);
  return (
    <ul class="rs-live" aria-label="Live numbers">
      {[...latest].map(([name, sample]) => (
        <li key={name} data-phase={sample.phase}>
          <div class="rs-live-head">
            <RowName names={names} name={name} />
            {sample.phase === 'warmup' && <span class="rs-muted">warm-up</span>}
          </div>
          <p>
            <strong>{formatCell(sample[main.key], main)}</strong>{' '}
            <span class="rs-muted">{main.unit ?? main.label}</span>
          </p>
          <p class="rs-muted">
            {run.columns
              .filter(({ key }) => key !== main.key && typeof sample[key] === 'number')
              .map((column) => `${column.label} ${formatQuantity(sample[column.key], column)}`)
              .map((figure) => figure.replaceAll(' ', '\u00a0'))
              .join(' · ')}
          </p>
        </li>
      ))}
    </ul>
  );
}
