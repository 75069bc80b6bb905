// Turns the traces of several servers into steps that keep them at the same point in their work.

interface Request {
  op: string;
  connection: string;
}

interface Completion extends Request {
  res: number;
}

/** One io_uring_enter. */
interface Call {
  to_submit: number;
  min_complete: number;
  submitted: Request[];
  completed: Completion[];
}

/** As scripts/record/ring_trace.py writes it. It begins with the server asleep. */
export interface ServerTrace {
  name: string;
  in_flight: Request[];
  woken_by: Completion[];
  calls: Call[];
}

export type Place = 'sq' | 'kernel' | 'cq';

/** A server after a step. Each connection has exactly one request, which is in one place. */
export interface Lane {
  syscalls: number;
  doing: 'asleep' | 'in user space' | 'in the kernel' | 'waking';
  requests: Record<string, { op: string; place: Place }>;
}

export interface Step {
  text: string;
  lanes: Lane[];
}

type Action = { queue: Request } | { call: Call };

const LIST = new Intl.ListFormat('en-GB');

/** Such as "recv A, B and C". */
function findByName(requests: Request[]): string {
  const byOp = Map.groupBy(requests, ({ op }) => op);
  return LIST.format(
    [...byOp].map(([op, all]) => `${op} ${LIST.format(all.map(({ connection }) => connection))}`),
  );
}

/** One server, replayed. Each method changes `lane`, and returns a predicate that says how. */
class Replay {
  readonly lane: Lane = { syscalls: 0, doing: 'asleep', requests: {} };
  readonly actions: Action[];

  constructor(readonly trace: ServerTrace) {
    // No tracepoint sees user space. What a call submits was queued since the call before it.
    this.actions = trace.calls.flatMap((call) => [
      ...call.submitted.map((queue) => ({ queue })),
      { call },
    ]);
  }

  #lost(request: Request): Error {
    return new Error(
      `The trace of ${this.trace.name} has lost an event before ${findByName([request])}. ` +
        'Record it again with `npm run record -- ring-trace`.',
    );
  }

  #move(requests: Request[], from: Place | undefined, place: Place): void {
    for (const { op, connection } of requests) {
      if (this.lane.requests[connection]?.place !== from) throw this.#lost({ op, connection });
      this.lane.requests[connection] = { op, place };
    }
  }

  start(): string {
    this.#move(this.trace.in_flight, undefined, 'kernel');
    return `is asleep in io_uring_enter, with ${findByName(this.trace.in_flight)} waiting for data`;
  }

  wake(): string {
    this.#move(this.trace.woken_by, 'kernel', 'cq');
    this.lane.doing = 'waking';
    return `wakes to find the completions of ${findByName(this.trace.woken_by)} in its CQ`;
  }

  /** Takes the next action if it is of the given kind, and otherwise stands still. */
  advance(kind: 'queue' | 'call'): string {
    const [next] = this.actions;
    if (!next) {
      this.lane.doing = 'asleep';
      return 'is already asleep';
    }
    if (!(kind in next)) return 'makes no call, and goes on to the next completion';
    this.actions.shift();
    return 'queue' in next ? this.#queue(next.queue) : this.#signIn(next.call);
  }

  #queue(request: Request): string {
    const done = { ...request, ...this.lane.requests[request.connection] };
    if (done.op === 'recv' && request.op !== 'send') throw this.#lost(request);
    this.#move([request], 'cq', 'sq');
    this.lane.doing = 'in user space';
    return `reads the completion of ${findByName([done])} and queues ${findByName([request])}, with no syscall`;
  }

  #signIn({ submitted, completed, min_complete }: Call): string {
    this.#move(submitted, 'sq', 'kernel');
    this.#move(completed, 'kernel', 'cq');
    this.lane.syscalls += 1;
    const sleeps = min_complete > 0 && completed.length === 0;
    this.lane.doing = sleeps ? 'asleep' : 'in the kernel';

    if (submitted.length === 0) return 'has nothing left to read, and calls io_uring_enter to wait';
    const call = `calls io_uring_enter to submit ${findByName(submitted)}`;
    const one = submitted.length === 1;
    if (sleeps) return `${call}, and sleeps in the same call`;
    if (completed.length === 0) return `${call}, which ${one ? 'waits' : 'wait'} in the kernel`;
    if (findByName(completed) !== findByName(submitted))
      return `${call}, and gets ${findByName(completed)} back`;
    return `${call}, which ${one ? 'completes' : 'complete'} during the call`;
  }
}

export function toSteps(traces: ServerTrace[]): Step[] {
  const servers = traces.map((trace) => new Replay(trace));
  const step = (act: (server: Replay) => string, opening = ''): Step => {
    const deeds = servers.map(act);
    const text =
      new Set(deeds).size === 1
        ? `Each server ${deeds[0]}.`
        : deeds.map((deed, index) => `${traces[index]?.name} ${deed}.`).join(' ');
    return { text: opening + text, lanes: servers.map(({ lane }) => structuredClone(lane)) };
  };

  const steps = [
    step((server) => server.start()),
    step((server) => server.wake(), 'The messages arrive. '),
  ];
  while (servers.some(({ actions }) => actions.length > 0)) {
    // A server that is due to make a call makes it before any server queues more.
    const callIsDue = servers.some(({ actions: [next] }) => next && 'call' in next);
    steps.push(step((server) => server.advance(callIsDue ? 'call' : 'queue')));
  }
  return steps;
}
