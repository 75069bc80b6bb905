// The page's one connection to the backend: its HTTP client, API and session.
import { createApi, type Api } from './api';
import { onCredentialsOfOtherTabs } from './credentials';
import { createHttp, type Http } from './http';
import { Session } from './session';

export interface Connection {
  http: Http;
  api: Api;
  session: Session;
}

let connection: Connection | undefined;

/** One for the page, so that its parts ask each question once. Connecting sends nothing. */
export function connect(backend: string | undefined): Connection {
  if (connection) return connection;
  const http = createHttp(backend);
  const session = new Session(http);
  onCredentialsOfOtherTabs(() => {
    // If nothing answers, the next request shows it.
    if (session.state.info) session.refresh().catch(() => undefined);
  });
  return (connection = { http, api: createApi(http), session });
}
