export default async function stopSharedServers() {
  await Promise.all(globalThis.sharedServers.map((server) => server.destroy()));
}
