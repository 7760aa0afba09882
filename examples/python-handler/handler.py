"""A consumer under `delivery`. Weir posts each message here, and stores its offset after a 2xx."""

import os
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        """Your work goes here. It must be safe to repeat, and after an exception it gets the same message again."""
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        time.sleep(int(os.getenv("WORK_MILLISECONDS", "0")) / 1000)
        if body == os.getenv("FAIL_ON"):
            raise ValueError(f"cannot handle {body}")
        print(f"consumed {self.headers['Weir-Partition']} {self.headers['Weir-Offset']} {body}\n", end="", flush=True)
        self.send_response_only(204)
        self.end_headers()


# On loopback, only the sidecar can reach it.
with ThreadingHTTPServer(("127.0.0.1", 8080), Handler) as server:
    # It finishes the requests in hand, so that a release repeats none.
    server.daemon_threads = False
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=server.shutdown).start())
    server.serve_forever()
