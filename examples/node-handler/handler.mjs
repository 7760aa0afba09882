// A consumer under `delivery`. Weir posts each message here, and stores its offset after a 2xx.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const MAX_ATTEMPTS = 5;
/** No attempt could handle this message. */
class BadMessage extends Error {}
/** Something that every message needs is down, such as the database. */
class Outage extends Error {}

/**
 * Your work goes here. It must be safe to repeat.
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {string} body
 */
async function handle(headers, body) {
  if (process.env.WORK_MILLISECONDS) await setTimeout(Number(process.env.WORK_MILLISECONDS));
  if (body === process.env.REJECT_ON) throw new BadMessage("no such account");
  if (body === process.env.OUTAGE_ON) throw new Outage("the database is down");
  if (body === process.env.FAIL_ON) throw new Error(`cannot handle ${body}`);
  console.log("consumed", headers["weir-partition"], headers["weir-offset"], body);
}

const server = createServer(async (request, response) => {
  try {
    await handle(request.headers, await text(request));
    response.writeHead(204);
  } catch (error) {
    console.error(error);
    if (error instanceof Outage) {
      // Weir pauses, and counts no attempt. So an outage sets no message aside.
      response.writeHead(503);
    } else if (error instanceof BadMessage) {
      response.writeHead(422, { "Weir-Dead-Letter": error.message.replace(/[^ -~]/g, "?") });
    } else if (Number(request.headers["weir-attempt"]) >= MAX_ATTEMPTS) {
      response.writeHead(500, { "Weir-Dead-Letter": `failed ${MAX_ATTEMPTS} times` });
    } else {
      response.writeHead(500);
    }
  }
  response.end();
});
// On loopback, only the sidecar can reach it.
server.listen(8080, "127.0.0.1");
// It finishes the requests in hand, so that a release repeats none.
process.on("SIGTERM", () => server.close());
