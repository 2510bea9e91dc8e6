"""A model server in OpenAI's format. A prompt of `Fail.`, `Break` or `Stall` makes it do that."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORDS = ["Slow", " the", " old", " run"]
"""Four bytes each, and so a token each by estimate."""
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 500,
    "total_tokens": 1500,
    "prompt_tokens_details": {"cached_tokens": 200},
    "completion_tokens_details": {"reasoning_tokens": 100},
}


class StandInModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        text = self.rfile.read(int(self.headers["content-length"])).decode()
        request = json.loads(text)
        self.server.calls += 1
        if "Fail." in text or request["model"] == "down":
            self.answer(500, {"error": {"message": "Out of memory"}})
        elif self.path.endswith("/embeddings"):
            vector = {"object": "embedding", "index": 0, "embedding": [0.5]}
            usage = {"prompt_tokens": 1000, "total_tokens": 1000}
            self.answer(200, {"object": "list", "data": [vector], "usage": usage})
        elif request.get("stream"):
            self.stream(text)
        else:
            message = {"role": "assistant", "content": "".join(WORDS)}
            choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
            self.answer(200, {"object": "chat.completion", "choices": choices, "usage": USAGE})

    def answer(self, status, fields):
        body = json.dumps({"id": "1", "created": 1, "model": "stand-in", **fields}).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def stream(self, text):
        self.close_connection = True
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for word in WORDS:
            self.chunk(choices=[{"index": 0, "delta": {"content": word}}])
        if "Stall" in text:
            self.rfile.read()
        elif "Break" not in text:
            self.chunk(choices=[{"index": 0, "delta": {}, "finish_reason": "stop"}])
            self.chunk(choices=[], usage=USAGE)
            self.write("data: [DONE]\n\n")
            self.write("")

    def chunk(self, **fields):
        shared = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "stand-in"}
        self.write(f"data: {json.dumps(shared | fields)}\n\n")

    def write(self, text):
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())

    def log_message(self, *_):
        pass
