import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A TCP relay to the backend that a test can cut. A browser's offline mode keeps streams open. */
export async function startRelay(backendUrl: string) {
  const url = new URL(backendUrl);
  const backendPort = Number(url.port);
  const sockets = new Set<Socket>();
  let connected = true;
  const server = createServer((near) => {
    if (!connected) return void near.destroy();
    const far = connect(backendPort, '127.0.0.1');
    near.pipe(far).pipe(near);
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on('error', () => [near, far].forEach((end) => end.destroy()));
      socket.on('close', () => sockets.delete(socket));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.port = String((server.address() as AddressInfo).port);
  const disconnect = () => {
    connected = false;
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: url.href,
    disconnect,
    reconnect: () => void (connected = true),
    close() {
      disconnect();
      server.close();
    },
  };
}
