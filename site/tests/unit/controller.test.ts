import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { loadCredential, saveCredential } from '../../src/client/credentials';
import { WITHDRAWN } from '../../src/lab/announce';
import { isBusy } from '../../src/lab/lab-state';
import { FakeBackend, refusal } from './fake-backend';
import { SUMMARY } from './runs';
import { CONNS, Tab, closeBrowser, openBrowser, settle } from './tab';

let backend: FakeBackend;

beforeEach(() => {
  backend = new FakeBackend();
  openBrowser(backend);
});
afterEach(() => {
  closeBrowser();
});

const postedPaths = () => backend.posts.map(({ path }) => path);

/** A tab whose `run-1` is measuring, and has sent one sample. */
async function running(): Promise<Tab> {
  const tab = await Tab.open();
  await tab.click();
  backend.begin('run-1');
  backend.sample('run-1', 1);
  await settle();
  return tab;
}

/** Delays the next answer for a path until the returned function is called. */
function delay(path: string, answer?: Response): () => Promise<unknown> {
  const { promise, resolve } = Promise.withResolvers<Response | undefined>();
  backend.once(path, () => promise);
  return () => {
    resolve(answer);
    return settle();
  };
}

describe('a click', () => {
  test('posts the form, and follows the run from the queue to its table', async () => {
    const tab = await Tab.open();
    expect(backend.posts).toEqual([]);
    tab.controller.choosePreset('many');
    await tab.click();
    const body = { lab: 'a-lab', params: { conns: 100 } };
    expect(backend.posts).toEqual([{ path: '/runs', body, bearer: null }]);
    expect(tab.announcement).toBe('Queued at position 1.');

    backend.begin('run-1');
    backend.sample('run-1', 1);
    await settle();
    expect([tab.announcement, tab.sampleTimes, isBusy(tab.state)]).toEqual(['Running.', [1], true]);

    backend.end('run-1', 'succeeded');
    await settle();
    expect(tab.run).toMatchObject({ ...SUMMARY, environment: { kernel: '6.1' } });
    expect(tab.run).not.toHaveProperty('cancel_token');
    expect([isBusy(tab.state), backend.streams.size]).toEqual([false, 0]);
  });

  test('starts one run, however often it is repeated before that ends', async () => {
    const tab = await Tab.open();
    await Promise.all([tab.controller.start(), tab.controller.start()]);
    await tab.click();
    expect(postedPaths()).toEqual(['/runs']);
  });

  test('with a bad value sends nothing, and the error stays until it is fixed', async () => {
    const tab = await Tab.open();
    tab.controller.edit('conns', '101');
    expect(tab.state.fieldErrors).toEqual({});
    expect(await tab.controller.start()).toBe('conns');
    tab.controller.edit('conns', '0');
    expect(tab.state.fieldErrors).toEqual({ conns: 'Enter a whole number from 1 to 100.' });
    tab.controller.edit('conns', '1');
    expect([tab.state.fieldErrors, isBusy(tab.state), backend.posts]).toEqual([{}, false, []]);
  });

  test('after a failure can be made again, and compares with the last success', async () => {
    const tab = await running();
    backend.end('run-1', 'succeeded');
    await settle();
    await tab.click();
    backend.end('run-2', 'failed', {
      kind: 'timeout',
      code: 'timeout',
      message: 'Too slow.',
      diagnostics: [],
    });
    await settle();
    expect(tab.announcement).toBe('The run passed its deadline. Too slow.');
    await tab.click();
    expect(tab.state.saved).toMatchObject({ runId: 'run-3', previousId: 'run-1' });
    expect(tab.sampleTimes).toEqual([]);
  });

  test('made before the page has its answer uses the course’s values', async () => {
    const params = { conns: { ...CONNS, default: 4 } };
    backend.labs = [{ id: 'a-lab', available: true, reason: null, params }];
    const answer = delay('/labs');
    const tab = await Tab.open();
    await tab.click();
    await answer();
    expect(backend.posts).toMatchObject([{ body: { params: { conns: 4 } } }]);
  });

  test('of the instructor’s asks for priority', async () => {
    saveCredential('instructor', 'secret');
    backend.classInfo.you = { role: 'instructor', name: null };
    await running();
    expect(backend.posts).toMatchObject([{ body: { priority: true }, bearer: 'secret' }]);
  });
});

describe('a refusal', () => {
  test.for([
    [429, 'queue_full', 'refused'],
    [401, 'sign_in_first', 'sign_in'],
  ] as const)('%i %s is the problem %s, which the next click clears', async (refused) => {
    const [status, code, kind] = refused;
    const tab = await Tab.open();
    backend.once('/runs', () => refusal(status, code));
    await tab.click();
    expect(tab.state).toMatchObject({ problem: { kind }, pending: null, saved: null });
    await tab.click();
    expect([tab.state.problem, tab.run?.id]).toEqual([null, 'run-1']);
  });

  test('says when to try again', async () => {
    const tab = await Tab.open();
    backend.once('/runs', () => refusal(429, 'queue_full', undefined, 30));
    await tab.click();
    expect(tab.announcement).toMatch(/Refused: queue_full\. Try again in about 30 s\.$/);
  });

  test('goes beside the field that it names, if the form has that field', async () => {
    const tab = await Tab.open();
    backend.once('/runs', () => refusal(422, 'invalid', 'conns'));
    expect(await tab.controller.start()).toBe('conns');
    expect(tab.state).toMatchObject({ fieldErrors: { conns: 'Refused: invalid.' }, problem: null });
    backend.once('/runs', () => refusal(422, 'invalid', 'lab'));
    expect(await tab.controller.start()).toBeUndefined();
    expect(tab.state.problem?.kind).toBe('refused');
  });

  test('of the whole lab is shown before any click', async () => {
    backend.labs = [{ id: 'a-lab', available: false, reason: 'No io_uring.' }];
    expect((await Tab.open()).announcement).toBe('This lab cannot run here. No io_uring.');
    backend.labs = [];
    expect((await Tab.open()).state.problem?.kind).toBe('not_offered');
  });

  test('that arrives after a click gives way to that click’s answer', async () => {
    const labs = [{ id: 'a-lab', available: false, reason: 'Not yet.' }];
    const answer = delay('/labs', Response.json({ labs }));
    const tab = await Tab.open();
    await tab.click();
    await answer();
    expect([tab.state.problem, tab.run?.id]).toEqual([null, 'run-1']);
  });

  test('by no backend is a problem only after a click, and ends when one is up', async () => {
    backend.goDown();
    const tab = await Tab.open();
    expect(tab.state).toMatchObject({ noBackend: true, problem: null });
    await tab.click();
    expect(tab.state.problem?.kind).toBe('no_backend');
    backend.goUp();
    await tab.click();
    expect(tab.state).toMatchObject({ noBackend: false, problem: null, saved: { runId: 'run-1' } });
  });
});

describe('in a class, a stranger’s click', () => {
  async function askedToJoin() {
    const tab = await Tab.open();
    backend.once('/runs', () => refusal(401, 'join_first'));
    await tab.click();
    expect(tab.announcement).toBe('Join the class to run this lab.');
    return tab;
  }

  function join({ session }: Tab) {
    backend.classInfo.you = { role: 'student', name: 'Student 1' };
    session.signIn('student', 'new', backend.classInfo);
    return settle();
  }

  test('starts its run once they have joined', async () => {
    const tab = await askedToJoin();
    await join(tab);
    expect(backend.posts.map(({ bearer }) => bearer)).toEqual([null, 'new']);
    expect([tab.state.joining, tab.run?.id]).toEqual([null, 'run-1']);
  });

  test('is dropped if they dismiss the form', async () => {
    const tab = await askedToJoin();
    tab.controller.stopJoining();
    await join(tab);
    expect(backend.runs.size).toBe(0);
  });

  test('may be a removed student’s, whose token is forgotten', async () => {
    const tab = await Tab.open();
    await join(tab);
    backend.classInfo.you = null;
    backend.once('/runs', () => refusal(401, 'join_first'));
    await tab.click();
    expect(tab.state).toMatchObject({ joining: {}, sessionState: { expired: 'student' } });
    expect(loadCredential('student')).toBeNull();
  });
});

describe('cancelling', () => {
  test('sends the token once, and is pending until the run’s stream ends', async () => {
    const tab = await running();
    await tab.click('cancel');
    await tab.click('cancel');
    expect(backend.posts.slice(1)).toEqual([
      { path: '/runs/run-1/cancel', body: { cancel_token: 'token-run-1' }, bearer: null },
    ]);
    expect(tab.announcement).toBe('Cancelling the run.');
    backend.end('run-1', 'cancelled');
    await settle();
    expect([tab.announcement, isBusy(tab.state)]).toEqual(['Run cancelled.', false]);
  });

  test('says when it failed, until the run ends anyway', async () => {
    const tab = await running();
    backend.once('/runs/run-1/cancel', () => Promise.reject(new TypeError('Failed to fetch')));
    await tab.click('cancel');
    expect(tab.state).toMatchObject({ problem: { kind: 'cancel_failed' }, pending: null });
    backend.end('run-1', 'succeeded');
    await settle();
    expect(tab.state.problem).toBeNull();
  });

  test('too late does not blame the next run', async () => {
    const tab = await running();
    const answer = delay('/runs/run-1/cancel', refusal(409, 'ended'));
    await tab.click('cancel');
    backend.end('run-1', 'succeeded');
    await settle();
    await tab.click();
    await answer();
    expect([tab.state.problem, tab.run?.id]).toEqual([null, 'run-2']);
  });

  test('a shared run withdraws this reader, who can still watch it', async () => {
    const tab = await running();
    backend.share('run-1');
    await tab.click('cancel');
    backend.sample('run-1', 2);
    await settle();
    expect([tab.announcement, isBusy(tab.state)]).toEqual([WITHDRAWN, false]);
    expect(tab.sampleTimes).toEqual([1, 2]);
  });
});

describe('“Run my own”', () => {
  test('repeats the shared run, not the form, and then withdraws from it', async () => {
    const tab = await running();
    backend.share('run-1');
    tab.controller.edit('conns', '50');
    await tab.click('startOwn');
    expect(backend.posts.slice(1)).toMatchObject([
      { path: '/runs', body: { params: { conns: 8 }, fresh: true } },
      { path: '/runs/run-1/cancel' },
    ]);
    expect([...backend.streams].map(({ runId }) => runId)).toEqual(['run-2']);
  });

  test('leaves the reader in the shared run if it is refused', async () => {
    const tab = await running();
    backend.share('run-1');
    backend.once('/runs', () => refusal(429, 'queue_full'));
    await tab.click('startOwn');
    expect(postedPaths()).toEqual(['/runs', '/runs']);
    expect(tab.state.problem?.kind).toBe('refused');
    expect(tab.state.saved?.cancelToken).toBe('token-run-1');
  });
});

describe('a reload', () => {
  test('resumes the run with its samples and its form, and can cancel it', async () => {
    const first = await Tab.open();
    first.controller.edit('conns', '50');
    await first.click();
    backend.sample('run-1', 1);
    const tab = await first.reload();
    expect([tab.state.draft, tab.sampleTimes]).toEqual([{ conns: '50' }, [1]]);
    expect(backend.streams.size).toBe(1);
    await tab.click('cancel');
    expect(backend.posts.slice(1)).toMatchObject([{ body: { cancel_token: 'token-run-1' } }]);
  });

  test('keeps what is typed before the run has loaded', async () => {
    const first = await running();
    const answer = delay('/runs/run-1');
    const tab = await first.reload();
    tab.controller.edit('conns', '3');
    await answer();
    expect([tab.state.draft, tab.run?.id]).toEqual([{ conns: '3' }, 'run-1']);
  });

  test('shows a run that ended while the page was closed', async () => {
    (await running()).controller.close();
    backend.end('run-1', 'succeeded');
    const tab = await Tab.open();
    expect([tab.run?.rows, isBusy(tab.state)]).toEqual([SUMMARY.rows, false]);
  });

  test('says once that the backend has lost the run', async () => {
    const first = await running();
    backend.runs.clear();
    const tab = await first.reload();
    expect([tab.state.problem?.kind, isBusy(tab.state)]).toEqual(['lost', false]);
    expect((await tab.reload()).state.problem).toBeNull();
  });

  test('cannot resume where storage is blocked, which the click says', async () => {
    vi.stubGlobal('sessionStorage', undefined);
    const tab = await running();
    expect([tab.state.problem?.kind, tab.announcement]).toEqual(['no_storage', 'Running.']);
    expect((await tab.reload()).run).toBeUndefined();
  });
});

test('a lost stream resumes after its last event, and starts no second run', async () => {
  const tab = await running();
  backend.goDown();
  backend.sample('run-1', 2);
  await settle();
  expect(tab.announcement).toBe('The backend is not answering. Reconnecting.');
  expect(isBusy(tab.state)).toBe(true);
  backend.goUp();
  await settle();
  expect([tab.announcement, tab.sampleTimes]).toEqual(['Running.', [1, 2]]);
  expect([backend.resumedAfter, postedPaths()]).toEqual([[0, 3], ['/runs']]);
});

describe('while the labs are being built, a click', () => {
  async function waiting(): Promise<Tab> {
    backend.startup = { message: 'Compiling', fraction: 0.25 };
    const tab = await Tab.open();
    await tab.click();
    return tab;
  }

  function endBuild() {
    backend.startup = null;
    return settle();
  }

  test('shows the progress, and starts its run when the build ends', async () => {
    const tab = await waiting();
    backend.startup = { message: 'Compiling', fraction: 0.5 };
    await tab.click();
    expect(tab.state).toMatchObject({ pending: 'start', startup: { fraction: 0.5 } });
    expect(backend.posts).toEqual([]);
    await endBuild();
    expect([tab.state.startup, postedPaths()]).toEqual([null, ['/runs']]);
  });

  test('can be taken back', async () => {
    const tab = await waiting();
    tab.controller.stopWaiting();
    await endBuild();
    expect([isBusy(tab.state), backend.posts]).toEqual([false, []]);
  });

  test('that is taken back and made again is one run', async () => {
    const tab = await waiting();
    tab.controller.stopWaiting();
    await tab.click();
    await endBuild();
    expect(postedPaths()).toEqual(['/runs']);
  });

  test('gets the backend’s reason if the build fails', async () => {
    const tab = await waiting();
    backend.once('/runs', () => refusal(503, 'unavailable'));
    await endBuild();
    expect(tab.state).toMatchObject({
      pending: null,
      problem: { message: 'Refused: unavailable.' },
    });
  });
});
