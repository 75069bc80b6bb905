import { onCredentialsOfOtherTabs } from '../class/credentials';
import { Membership } from '../class/membership';
import { createApi, type Api } from './api';
import { createHttp, type Http } from './http';

export interface Connection {
  http: Http;
  api: Api;
  membership: Membership;
}

let connection: Connection | undefined;

/** One for the page, so that its parts ask each question once. Connecting sends nothing. */
export function connect(backend: string | undefined): Connection {
  if (connection) return connection;
  const http = createHttp(backend);
  const membership = new Membership(http);
  onCredentialsOfOtherTabs(() => {
    // If nothing answers, the next request shows it.
    if (membership.standing.info) membership.refresh().catch(() => undefined);
  });
  return (connection = { http, api: createApi(http), membership });
}
