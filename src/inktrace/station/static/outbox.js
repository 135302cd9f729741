// Finished tasks wait in the browser's own database, in order, until the station has them on disk.

import { request } from "./api.js";

const RETRY_MS = 1500;
const NEVER_ACCEPTED = [413, 422];

const result = (operation) =>
  new Promise((resolve, reject) => {
    operation.onsuccess = () => resolve(operation.result);
    operation.onerror = () => reject(operation.error);
  });

export class Outbox extends EventTarget {
  /** Why sending has stalled, if it has. */
  obstacle = null;
  #sending = Promise.resolve();
  #retry;

  static async open(station) {
    const opening = indexedDB.open(`inktrace-1-${station}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore("items", { keyPath: "id", autoIncrement: true });
    return Object.assign(new Outbox(), { database: await result(opening) });
  }

  /** Resolves once the item would survive a reload. */
  async add(item) {
    await this.#change((items) => items.add(item));
    this.send();
  }

  waiting() {
    return result(this.database.transaction("items").objectStore("items").getAll());
  }

  /** Resolves once everything has been sent, or could not be. */
  send() {
    const alone = () => navigator.locks.request(this.database.name, () => this.#sendAll());
    return (this.#sending = this.#sending.then(alone, alone));
  }

  async #sendAll() {
    clearTimeout(this.#retry);
    this.obstacle = null;
    const stalled = new Set();
    for (const item of await this.waiting()) {
      if (stalled.has(item.code)) continue;
      let outcome;
      try {
        outcome = { item, answer: await request(item.path, item.body) };
      } catch (error) {
        outcome = { item, error };
      }
      if (outcome.error && !NEVER_ACCEPTED.includes(outcome.error.status)) {
        stalled.add(item.code);
        this.obstacle = outcome.error.message;
        continue;
      }
      await this.#change((items) => items.delete(item.id));
      this.dispatchEvent(new CustomEvent("settled", { detail: outcome }));
    }
    if (stalled.size) this.#retry = setTimeout(() => this.send(), RETRY_MS);
    this.dispatchEvent(new Event("change"));
  }

  #change(edit) {
    return new Promise((resolve, reject) => {
      const transaction = this.database.transaction("items", "readwrite", { durability: "strict" });
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
      edit(transaction.objectStore("items"));
    });
  }
}
