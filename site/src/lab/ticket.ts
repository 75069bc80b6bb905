/** What a tab remembers, so that a refresh resumes the same run. */
export interface Ticket {
  runId: string;
  /** Null once the run has ended or this reader has withdrawn. */
  cancelToken: string | null;
  withdrawn: boolean;
  /** The last run before this one that succeeded, to compare with. */
  previousId: string | null;
}

export interface TicketStore {
  load(): Ticket | null;
  /** False where the browser refuses to store it. */
  save(ticket: Ticket | null): boolean;
}

export function tabTickets(key: string): TicketStore {
  return {
    load() {
      try {
        const ticket = JSON.parse(sessionStorage.getItem(key) ?? 'null') as Ticket | null;
        return typeof ticket?.runId === 'string' ? ticket : null;
      } catch {
        return null;
      }
    },
    save(ticket) {
      try {
        sessionStorage.setItem(key, JSON.stringify(ticket));
        return true;
      } catch {
        return false;
      }
    },
  };
}
