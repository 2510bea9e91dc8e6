import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

UNDECIDED = {"allowed": False, "code": "unavailable", "retryAfterMs": None, "limits": []}


class FaultyProxy(ThreadingHTTPServer):
    """Stands before a real Weir, with the faults of the TypeScript SDK's `faulty-proxy.ts`."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target = urlsplit(target).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults = []
        self.bodies = []
        self.resumed = threading.Event()
        self.hung_up = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.server.bodies.append(json.loads(body or "null"))
        if fault == "pause":
            self.server.resumed.wait(60)
        if fault == "stall":
            self.rfile.read()
            self.server.hung_up.set()
        elif fault == "badGateway":
            self.answer(502, "text/html", b"<h1>Bad Gateway</h1>")
        elif fault == "undecided":
            self.answer(503, "application/json", json.dumps(UNDECIDED).encode())
        else:
            onward = http.client.HTTPConnection(self.server.target)
            onward.request(self.command, self.path, body or None, dict(self.headers))
            response = onward.getresponse()
            content = response.read()
            onward.close()
            if fault != "drop":
                self.answer(response.status, response.getheader("content-type"), content)

    do_GET = do_POST = relay

    def answer(self, status, content_type, content):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
