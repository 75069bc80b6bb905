import { useEffect, useState } from 'preact/hooks';
import { connect } from '../client/connection';
import { ApiError } from '../client/http';
import type { Check, Run, RunSource } from '../client/types';
import { sitePath } from '../client/urls';
import { describeFailure } from '../lab/failure';
import { Failure, Notice } from './Notice';
import { Fold } from './parts';

function Verdict({ run: { check, error } }: { run: Run }) {
  const last = check?.cases.at(-1);
  if (last?.fault) {
    const { says, evidence, advice, section } = last.fault;
    return (
      <Notice tone="error" title={says}>
        <p>
          {last.does} {evidence}
        </p>
        <p>
          {advice} <a href={sitePath(section)}>Read the section on it</a>.
        </p>
      </Notice>
    );
  }
  return (
    <>
      {check?.passed && (
        <Notice tone="good" title={`It passed all ${check.cases.length} cases.`}>
          {check.cases.map(({ measured }) => measured && <p>{measured}</p>)}
        </Notice>
      )}
      {error?.kind === 'lab_failed' && <Notice tone="error" title={error.message} />}
      {error && error.kind !== 'lab_failed' && <Failure error={error} />}
    </>
  );
}

function Cases({ cases }: Check) {
  const passed = cases.filter(({ fault }) => !fault).length;
  return (
    <Fold
      title="Cases"
      detail={`${passed} passed${passed < cases.length ? ', then 1 failed' : ''}`}
    >
      <ul class="rs-cases">
        {cases.map(({ id, does, fault }) => (
          <li>
            <strong>{fault ? 'Failed' : 'Passed'}</strong> <code>{id}</code> {does}
          </li>
        ))}
      </ul>
    </Fold>
  );
}

function Printed({ title, text, open }: { title: string; text: string; open?: boolean }) {
  if (!text) return null;
  return (
    <Fold title={title} open={open ?? false}>
      <pre class="rs-printed" tabIndex={0} role="group" aria-label={title}>
        {text}
      </pre>
    </Fold>
  );
}

/** The code and all that it printed, which the backend gives only to its author and instructor. */
function Private({ run, inEditor }: { run: Run; inEditor: boolean }) {
  const [found, setFound] = useState<RunSource | string>();
  useEffect(() => {
    const isPrivate = (error: unknown) => error instanceof ApiError && error.code === 'author_only';
    connect(undefined)
      .api.source(run.id)
      .then(setFound, (error: unknown) =>
        setFound(isPrivate(error) ? 'The code is private to its author.' : describeFailure(error)),
      );
  }, []);
  if (typeof found !== 'object') return <p class="rs-muted">{found}</p>;
  const hasNoLine = run.error?.code === 'compile_failed' && found.notes.length === 0;
  return (
    <>
      <Printed title="What the compiler said" text={found.compiler_output} open={hasNoLine} />
      <Printed
        title="The server’s last output"
        text={found.output}
        open={!run.check?.cases.length}
      />
      {!inEditor && <Printed title="The code" text={found.source} />}
    </>
  );
}

/** What became of a reader's code, once its run has ended. */
export function CheckView({ run, inEditor }: { run: Run; inEditor: boolean }) {
  return (
    <div class="rs-section rs-check">
      <Verdict run={run} />
      <div class="rs-folds">
        {run.check && run.check.cases.length > 0 && <Cases {...run.check} />}
        <Private key={run.id} {...{ run, inEditor }} />
      </div>
    </div>
  );
}
