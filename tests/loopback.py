"""The server under a double."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """Clients are killed on purpose."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, headers, body = self.server.respond(self.command, self.path, self.headers, content)
        content = json.dumps(body).encode()
        self.send_response(status)
        for header in {"content-type": "application/json", "content-length": len(content), **headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class Loopback:
    """A subclass's `respond` returns a status, headers and a body."""

    def __init__(self):
        self._server = Server(("127.0.0.1", 0), Handler)
        self._server.respond = self.respond
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
