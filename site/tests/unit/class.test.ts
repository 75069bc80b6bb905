import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { loadManifest } from '../../src/build/manifests';
import { questionId, questionsOf } from '../../src/build/questions';
import { tally } from '../../src/class/tally';
import { bearer, saveCredential } from '../../src/client/credentials';
import { createHttp } from '../../src/client/http';
import { Session } from '../../src/client/session';
import type { ClassInfo } from '../../src/client/types';
import { formatAge } from '../../src/lab/latest';
import { asOffered, presetParams, rebase, recordedPreset } from '../../src/lab/offer';
import { draftOf } from '../../src/lab/params';

const PAGE = { title: 'A page', path: '/a-page/' };
const INFO: ClassInfo = {
  mode: 'code',
  title: null,
  description: '',
  public_url: null,
  paused: false,
  you: null,
};
const STUDENT = { role: 'student', name: 'Student 1' } as const;

test('a page’s questions are listed with the ids that their boxes have', () => {
  const mdx = `<Exercise>\n\n<Predict lab="a" question="Is \`x\` one?" options={[\n'Yes',\n'No',\n]} answer={1}>\n\nWhy.\n\n</Predict>\n\n</Exercise>`;
  const [text, options] = ['Is `x` one?', ['Yes', 'No']];
  const id = questionId({ question: text, options });
  expect(questionsOf(mdx, PAGE)).toEqual([{ id, text, options, answer: 1, lab: 'a', page: PAGE }]);
  expect(id).toMatch(/^[a-z0-9][a-z0-9-]{0,63}$/);
  expect(questionId({ question: text, options: options.toReversed() })).not.toBe(id);
  expect(() => questionsOf('<Predict options={listed} />', PAGE)).toThrow('plain values');
});

test('a tally has a bar for each option, and for nothing else', () => {
  const percents = (counts: number[]) =>
    tally({ options: ['a', 'b'] }, counts).bars.map(({ percent }) => percent);
  expect([[], [2], [1, 3, 96]].map(percents)).toEqual([
    [0, 0],
    [100, 0],
    [25, 75],
  ]);
});

test('an age is rounded down', () => {
  expect([59, 60, 7199, 200_000].map(formatAge)).toEqual([
    'less than a minute ago',
    '1 minute ago',
    '1 hour ago',
    '2 days ago',
  ]);
});

test('a form takes the course’s values, but keeps what was typed and its recording', () => {
  const built = loadManifest('three-servers');
  const sweep = {
    id: 'sweep',
    title: '',
    description: '',
    params: { mode: 'sweep', duration_s: 2 },
  };
  const offered = asOffered(built, {
    id: built.id,
    available: true,
    reason: null,
    presets: [sweep],
  });
  const before = draftOf(built, presetParams(built, built, 'sweep'));
  const after = rebase(built, offered, 'sweep', before);
  expect(after).toEqual({ ...before, duration_s: '2' });
  expect(recordedPreset(built, offered, after)?.id).toBe('sweep');
  expect(rebase(built, offered, 'sweep', { ...before, duration_s: '1' }).duration_s).toBe('1');
  expect(presetParams(built, offered, 'one')).toEqual({ conns: 1 });
});

beforeEach(() => {
  const refuse = () => {
    throw new Error('Storage is blocked.');
  };
  vi.stubGlobal('localStorage', { getItem: refuse, setItem: refuse, removeItem: refuse });
  for (const role of ['student', 'instructor'] as const) saveCredential(role, null);
});
afterEach(() => vi.unstubAllGlobals());

function aBackendKnowing(token: string): Session {
  vi.stubGlobal('fetch', async (_: string, { headers }: { headers: Record<string, string> }) =>
    Response.json({ ...INFO, you: headers.Authorization === `Bearer ${token}` ? STUDENT : null }),
  );
  return new Session(createHttp());
}

test('a secret that has expired is forgotten, and a token beside it takes over', async () => {
  saveCredential('instructor', 'old-secret');
  saveCredential('student', 'token');
  const session = aBackendKnowing('token');
  await session.refresh();
  expect(session.state).toEqual({ info: { ...INFO, you: STUDENT }, expired: 'instructor' });
  expect(bearer()).toBe('token');
});

test('an answer about an old token does not cost a student their new one', async () => {
  saveCredential('student', 'old');
  const session = aBackendKnowing('new');
  const asked = session.refresh();
  session.signIn('student', 'new', { ...INFO, you: STUDENT });
  expect((await asked).you).toEqual(STUDENT);
  expect(bearer()).toBe('new');
});
