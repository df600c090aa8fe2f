import type { JsonObject } from '../../src/core/json.ts';

/** Sends one request to a client's API and gives its JSON answer. Throws where the client refuses. */
export type ApiCall = (method: 'GET' | 'POST' | 'PUT' | 'DELETE', path: string, body?: JsonObject) => Promise<unknown>;

/** The calls of a client that keeps its servers in a database. Entries are in the shape that its descriptor gives. */
export interface ClientApi {
  list(call: ApiCall): Promise<unknown>;
  /** Adds or replaces. Without a say in `entry`, a server keeps its on or off state. */
  save(call: ApiCall, name: string, entry: JsonObject): Promise<void>;
  remove(call: ApiCall, name: string): Promise<void>;
}
