"""A consumer under `delivery`. Weir posts each message here, and stores its offset after a 2xx."""

import os
import re
import signal
import threading
import time
import traceback
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MAX_ATTEMPTS = 5


class BadMessageError(Exception):
    """No attempt could handle this message."""


class OutageError(Exception):
    """Something that every message needs is down, such as the database."""


def handle(headers: Message, body: str) -> None:
    """Your work goes here. It must be safe to repeat."""
    time.sleep(int(os.getenv("WORK_MILLISECONDS", "0")) / 1000)
    if body == os.getenv("REJECT_ON"):
        raise BadMessageError("no such account")
    if body == os.getenv("OUTAGE_ON"):
        raise OutageError("the database is down")
    if body == os.getenv("FAIL_ON"):
        raise ValueError(f"cannot handle {body}")
    print(f"consumed {headers['Weir-Partition']} {headers['Weir-Offset']} {body}\n", end="", flush=True)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        try:
            handle(self.headers, self.rfile.read(int(self.headers["Content-Length"])).decode())
        except OutageError:
            # Weir pauses, and counts no attempt. So an outage sets no message aside.
            traceback.print_exc()
            self.answer(503)
        except BadMessageError as error:
            self.answer(422, dead_letter=str(error))
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            is_last = int(self.headers["Weir-Attempt"]) >= MAX_ATTEMPTS
            self.answer(500, dead_letter=f"failed {MAX_ATTEMPTS} times" if is_last else None)
        else:
            self.answer(200)

    def answer(self, status: int, dead_letter: str | None = None) -> None:
        self.send_response_only(status)
        self.send_header("Content-Length", "0")
        if dead_letter is not None:
            self.send_header("Weir-Dead-Letter", re.sub("[^ -~]", "?", dead_letter))
        self.end_headers()


# On loopback, only the sidecar can reach it.
with ThreadingHTTPServer(("127.0.0.1", 8080), Handler) as server:
    # It finishes the requests in hand, so that a release repeats none.
    server.daemon_threads = False
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=server.shutdown).start())
    server.serve_forever()
