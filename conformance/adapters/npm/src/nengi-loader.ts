// Module hooks that let Node import nengi's sources. nengi's own loader, `esm`, crashes on recent versions of Node.

import type { LoadHook, ResolveHook } from "node:module";

const REPLACED: Record<string, string> = {
  // A native websocket library, which nengi imports even when it is given a mock.
  "@clusterws/cws": "data:text/javascript,export let WebSocket, WebSocketServer",
  // nengi imports a name from it that Node cannot find in a CommonJS module.
  eventemitter3: "node:events",
};

const inNengi = (url = ""): boolean => url.includes("/node_modules/nengi/");

export const resolve: ResolveHook = (specifier, context, next) => {
  if (!inNengi(context.parentURL)) return next(specifier, context);
  return next(specifier.startsWith(".") ? `${specifier}.js` : (REPLACED[specifier] ?? specifier), context);
};

export const load: LoadHook = (url, context, next) =>
  next(url, inNengi(url) ? { ...context, format: "module" } : context);
