// Runs SQL in Perfetto's WebAssembly trace processor, which is made for a browser's worker.
//
// usage: node trace_processor.mjs BUNDLE_FOLDER TRACE QUERY...
// Prints a JSON array that holds, for each query, its text cells.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runInNewContext } from "node:vm";

// Numbers from Perfetto's trace_processor.proto.
const stream = { message: 1 };
const rpc = { request: 2, fatalError: 5, data: 101, query: 103, appended: 201, result: 203 };
const request = { append: 1, finish: 2, query: 3 };
const query = { sql: 1 };
const result = { error: 2, batch: 3 };
const batch = { textCells: 5 };

/** @type {(value: number) => number[]} */
const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);

/** @type {(field: number, bytes: Buffer) => Buffer} */
const nested = (field, bytes) =>
  Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(bytes.length)]), bytes]);

/**
 * The values of a field that holds bytes, in a message of such fields and of integers.
 * @param {Buffer} message
 * @param {number} field
 */
function valuesOf(message, field) {
  let at = 0;
  const readVarint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (message[at] & 127) * scale;
      if (message[at++] < 128) return value;
    }
  };
  const values = [];
  while (at < message.length) {
    const tag = readVarint();
    const size = readVarint();
    if (tag % 8 === 0) continue;
    if (tag >> 3 === field) values.push(message.subarray(at, at + size));
    at += size;
  }
  return values;
}

/** @param {Buffer[]} errors */
function failOn(errors) {
  if (errors.some((error) => error.length > 0)) throw new Error(errors.join("\n"));
}

/**
 * Gives a function that makes a request and returns its replies.
 * @param {string} folder
 */
async function start(folder) {
  const wasm = new Uint8Array(readFileSync(join(folder, "trace_processor.wasm")));
  /** @type {Record<string, any>} */
  const worker = {
    ...{ TextDecoder, Uint8Array, crypto, performance, setTimeout, clearTimeout },
    console: { log() {}, warn() {} }, // it prints only its progress; errors come as replies
    location: { href: "" },
    importScripts() {},
    XMLHttpRequest: class {
      response = wasm.buffer;
      open() {}
      send() {}
    },
  };
  worker.self = worker;
  runInNewContext(readFileSync(join(folder, "engine_bundle.js"), "utf8"), worker);
  await sleep(0); // it finishes starting in a promise of its own

  /** @type {Uint8Array[]} */
  const received = [];
  /** @type {Record<string, any>} */
  const port = { postMessage: (/** @type {Uint8Array} */ bytes) => received.push(bytes) };
  worker.onmessage({ data: port });

  return (/** @type {number} */ kind, /** @type {Buffer[]} */ ...fields) => {
    const message = Buffer.concat([Buffer.from([rpc.request * 8, kind]), ...fields]);
    port.onmessage({ data: nested(stream.message, message) });
    const replies = valuesOf(Buffer.concat(received.splice(0)), stream.message);
    failOn(replies.flatMap((reply) => valuesOf(reply, rpc.fatalError)));
    return replies;
  };
}

const [folder, trace, ...queries] = process.argv.slice(2);
const ask = await start(folder);

/** @type {(messages: Buffer[], field: number) => Buffer[]} */
const allOf = (messages, field) => messages.flatMap((message) => valuesOf(message, field));

const appended = allOf(ask(request.append, nested(rpc.data, readFileSync(trace))), rpc.appended);
failOn(allOf(appended, result.error));
ask(request.finish);

const answers = queries.map((sql) => {
  const replies = ask(request.query, nested(rpc.query, nested(query.sql, Buffer.from(sql))));
  const results = allOf(replies, rpc.result);
  failOn(allOf(results, result.error));
  return allOf(allOf(results, result.batch), batch.textCells).join("").split("\0").slice(0, -1);
});
process.stdout.write(JSON.stringify(answers));
