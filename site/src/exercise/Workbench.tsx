// An exercise's editor, its Check and Race buttons, and what they find.
import { render } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ErrorMessage } from '../class/parts';
import { useSessionState } from '../class/use-session';
import { connect, type Connection } from '../client/connection';
import { bearer } from '../client/credentials';
import type { CompilerNote, OfferedExercises, Reason } from '../client/types';
import { exerciseFilePath } from '../client/urls';
import { describeFailure } from '../lab/failure';
import { isLive } from '../lab/run-state';
import { ignoreSecondClick, saveFile } from '../widget/dom';
import { RunView } from '../widget/RunView';
import { Draft } from './draft';
import { Editor } from './editor';
import { Gate } from './Gate';
import { useCheck } from './use-check';

export interface ExerciseProps {
  id: string;
  title: string;
  canRace: boolean;
}

interface Offer {
  refusal: Pick<Reason, 'code' | 'message'> | null;
  lastRun: string | null;
}

interface Props extends ExerciseProps {
  connection: Connection;
  starter: string;
  first: Offer & { text: string; focus: boolean };
}

async function offerOf({ api, http, session }: Connection, id: string): Promise<Offer> {
  try {
    // A static host answers this request, and would log an error at any other.
    await api.labs();
    await session.load();
    const { exercises, refusal } = await http.json<OfferedExercises>('/exercises', {
      bearer: bearer(),
    });
    return { refusal, lastRun: exercises.find((each) => each.id === id)?.last_run ?? null };
  } catch (error) {
    return { refusal: { code: 'no_backend', message: describeFailure(error) }, lastRun: null };
  }
}

function Notes({ notes, goTo }: { notes: CompilerNote[]; goTo(note: CompilerNote): void }) {
  if (notes.length === 0) return null;
  return (
    <ul class="rs-compiler-notes" aria-label="The compiler’s messages">
      {notes.map((note) => (
        <li data-severity={note.severity}>
          <button type="button" class="rs-text-button" onClick={() => goTo(note)}>
            Line {note.line}
          </button>{' '}
          <strong>{note.severity}:</strong> {note.message}
        </li>
      ))}
    </ul>
  );
}

function Workbench({ id, title, canRace, connection, starter, first }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>(null);
  const [offer, setOffer] = useState<Offer>(first);
  const [isKept, setKept] = useState(true);
  const [notes, setNotes] = useState<CompilerNote[]>([]);
  const { send, cancel, run, watch, inProgress, failure } = useCheck(connection, id, offer.lastRun);
  const start = (race: boolean) => void (offer.refusal || send(editor.current?.text ?? '', race));
  const latestStart = useRef(start);
  latestStart.current = start;

  useLayoutEffect(() => {
    if (!host.current) return;
    const draft = new Draft(id, connection.session);
    const made = (editor.current = new Editor(host.current, {
      text: first.text,
      label: `Your code for: ${title}`,
      describedBy: `keys-${id}`,
      onChange: (text) => setKept(draft.save(text)),
      onCheck: () => latestStart.current(false),
    }));
    draft.onOtherTabs((text) => (made.text = text));
    if (first.focus) made.focus();
  }, []);

  const you = useSessionState(connection.session).info?.you;
  useEffect(() => void offerOf(connection, id).then(setOffer), [you?.role, you?.name]);

  const endedId = run && !isLive(run) ? run.id : null;
  useEffect(() => {
    const show = (found: CompilerNote[]) => (editor.current?.mark(found), setNotes(found));
    show([]);
    if (!endedId) return;
    connection.api.source(endedId).then(
      // In any other text, they would point at the wrong lines.
      ({ source, notes }) => source === editor.current?.text && show(notes),
      () => undefined, // The result below asks too, and says why.
    );
  }, [endedId]);

  function reset() {
    if (!editor.current) return;
    editor.current.text = starter;
    editor.current.focus();
  }
  const save = () => saveFile(`${id}.cpp`, new Blob([editor.current?.text ?? '']));
  const disabled = inProgress || offer.refusal !== null;
  return (
    <div class="rs-workbench">
      <div ref={host} class="rs-editor" />
      <p class="rs-muted" id={`keys-${id}`}>
        Ctrl+Enter checks, Ctrl+] indents, F8 goes to the next error, and Tab leaves the editor.
        {isKept && ' This browser keeps your draft.'}
      </p>
      {!isKept && <ErrorMessage>This browser cannot keep your draft. Save the file.</ErrorMessage>}
      <div class="rs-actions" onClickCapture={ignoreSecondClick}>
        <button
          type="button"
          class="rs-button rs-primary"
          aria-disabled={disabled}
          onClick={() => start(false)}
        >
          Check
        </button>
        {canRace && (
          <button
            type="button"
            class="rs-button"
            aria-disabled={disabled}
            onClick={() => start(true)}
          >
            Race
          </button>
        )}
        <button type="button" class="rs-button rs-small" onClick={save}>
          Save the file
        </button>
        <button type="button" class="rs-button rs-small" onClick={reset}>
          Start over
        </button>
      </div>
      {offer.refusal && <Gate {...{ id, connection }} refusal={offer.refusal} />}
      <ErrorMessage>{failure ?? watch.lost}</ErrorMessage>
      <p class="sr-only" role="status">
        {inProgress ? 'Checking your code.' : (run?.error?.message ?? run?.headline)}
      </p>
      <Notes notes={notes} goTo={(note) => editor.current?.focus(note)} />
      {run && watch.state && (
        <RunView {...watch} state={watch.state} manifest={undefined} compact>
          {inProgress && (
            <button type="button" class="rs-text-button" onClick={() => void cancel()}>
              Cancel
            </button>
          )}
        </RunView>
      )}
    </div>
  );
}

/** With no draft here, it starts from the reader's last check, which may be another device's. */
export async function openWorkbench(
  root: HTMLElement,
  props: ExerciseProps,
  backend: string | undefined,
  focus: boolean,
): Promise<void> {
  const connection = connect(backend);
  const [response, offer] = await Promise.all([
    fetch(exerciseFilePath(`${props.id}.cpp`)),
    offerOf(connection, props.id),
  ]);
  if (!response.ok) throw new Error('The starter is missing.');
  const starter = await response.text();
  const text =
    new Draft(props.id, connection.session).load() ??
    (offer.lastRun ? (await connection.api.source(offer.lastRun)).source : starter);
  root.textContent = '';
  render(
    <Workbench {...props} {...{ connection, starter }} first={{ ...offer, text, focus }} />,
    root,
  );
}
