// A consumer under `delivery`. Weir posts each message here, and stores its offset after a 2xx.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

/**
 * Your work goes here. It must be safe to repeat, and after an error it gets the same message again.
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {string} body
 */
async function handle(headers, body) {
  if (process.env.WORK_MILLISECONDS) await setTimeout(Number(process.env.WORK_MILLISECONDS));
  if (body === process.env.FAIL_ON) throw new Error(`cannot handle ${body}`);
  console.log("consumed", headers["weir-partition"], headers["weir-offset"], body);
}

const server = createServer(async (request, response) => {
  try {
    await handle(request.headers, await text(request));
    response.writeHead(204).end();
  } catch (error) {
    console.error(error);
    response.writeHead(500).end();
  }
});
// On loopback, only the sidecar can reach it.
server.listen(8080, "127.0.0.1");
// It finishes the requests in hand, so that a release repeats none.
process.on("SIGTERM", () => server.close());
