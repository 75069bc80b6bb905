import { useState } from 'preact/hooks';
import type { ImportedRoster } from '../client/types';
import { saveFile } from '../widget/dom';
import type { InstructorApi } from './instructor-api';
import { Card, ErrorMessage, pluralize } from './parts';
import { useAction } from './use-action';

const LEAD =
  'Import the gradebook as Canvas or Moodle exports it, or a CSV of names and logins. Then send each student their link. Importing again updates the roster, and removes nobody.';
const SOURCES: Record<string, string> = {
  canvas: 'a Canvas gradebook',
  moodle: 'a Moodle gradebook',
  list: 'a plain list',
};

function inBase64(file: File): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    // One that cannot be read is sent as empty, which the backend then says.
    reader.onloadend = () => resolve(String(reader.result).split('base64,')[1] ?? '');
    reader.readAsDataURL(file);
  });
}

function describe({ format, added, known, absent }: ImportedRoster): string {
  const kept = absent > 0 ? ` Kept ${pluralize(absent, 'student')} whom this file leaves out.` : '';
  return `Read ${SOURCES[format]}: ${added} new, ${known} known already.${kept}`;
}

export function RosterCard({
  instructor,
  onChange,
}: {
  instructor: InstructorApi;
  onChange(): void;
}) {
  const [imported, setImported] = useState<ImportedRoster>();
  const { act, failure } = useAction(onChange);
  function upload({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    const [file] = input.files ?? [];
    if (!file) return;
    setImported(undefined);
    void act(async () => setImported(await instructor.importRoster(await inBase64(file))));
    input.value = ''; // Or choosing the same file again, once it is mended, would do nothing.
  }
  const download = (
    <button
      type="button"
      class="rs-button"
      onClick={() =>
        act(async () => saveFile('ringside-links.csv', await instructor.file('links.csv')))
      }
    >
      Download the links
    </button>
  );
  return (
    <Card title="Roster" lead={LEAD} action={download}>
      <div class="rs-field">
        <label for="roster-file">The roster’s file</label>
        <input id="roster-file" type="file" onChange={upload} />
      </div>
      <ErrorMessage>{failure}</ErrorMessage>
      <p role="status">{imported && describe(imported)}</p>
    </Card>
  );
}
