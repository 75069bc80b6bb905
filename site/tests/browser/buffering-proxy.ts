import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

/** A proxy that passes an answer on only once it has all of it, as one that scans content does. */
export async function bufferingProxy(backendUrl: string) {
  const url = new URL(backendUrl);
  const { hostname, port } = url;
  const server = createServer((asked, answer) => {
    const { method, headers, url: path } = asked;
    const onward = request({ hostname, port, method, path, headers }, (response) => {
      buffer(response).then(
        (body) => answer.writeHead(response.statusCode ?? 502, response.headers).end(body),
        () => answer.destroy(),
      );
    });
    onward.on('error', () => answer.destroy());
    answer.on('close', () => onward.destroy());
    asked.pipe(onward);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.port = String((server.address() as AddressInfo).port);
  return {
    url: url.href,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
