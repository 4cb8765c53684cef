"""A scripted model on loopback. It answers the Nth request that offers tools with step N."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Call(NamedTuple):
    """A step that uses a tool. Any other step is text, which ends the turn."""

    name: str
    arguments: Any


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = []
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_step(self, request):
        if not request.get("tools"):  # a side request, as for a title
            return "ok"
        self.requests.append(request)
        return self.steps.pop(0) if self.steps else "All done."

    def heard(self, index=-1):
        """All the text in one request. The last one holds the whole conversation."""
        return "\n".join(_texts(self.requests[index]))

    def news(self, index):
        """The text in one request that was not in the one before."""
        before = set(_texts(self.requests[index - 1]))
        return "\n".join(text for text in _texts(self.requests[index]) if text not in before)


def _texts(node):
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _texts(child)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        stream = _APIS.get(self.path.partition("?")[0].replace(":", "/").rpartition("/")[2])
        if stream is None:
            return self.send_error(404)
        step = self.server.next_step(request)
        body = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in stream(step, f"id_{len(self.server.requests)}")
        ).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)

    def log_message(self, *_):
        pass


def _anthropic(step, id):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": id, "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    ending = {"stop_reason": "tool_use" if isinstance(step, Call) else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step, id):
    if not isinstance(step, Call):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "input": step.arguments}
    else:
        item = {"type": "function_call", "arguments": json.dumps(step.arguments)}
    if isinstance(step, Call):
        item |= {"call_id": id, "name": step.name}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id}},
    ]


def _google(step, id):
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    else:
        part = {"text": step}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _chat(step, id):
    """The one that can send a batch: a list of calls."""
    if isinstance(step, str):
        delta = {"content": step}
    else:
        batch = [step] if isinstance(step, Call) else step
        functions = ({"name": name, "arguments": json.dumps(given)} for name, given in batch)
        calls = [
            {"index": n, "id": f"{id}_{n}", "type": "function", "function": function}
            for n, function in enumerate(functions)
        ]
        delta = {"tool_calls": calls}
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    ending = {"delta": {}, "finish_reason": "stop" if isinstance(step, str) else "tool_calls"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**chunk, "choices": [{"index": 0, **ending}], "usage": usage},
    ]


_APIS = {
    "messages": _anthropic,
    "responses": _openai,
    "completions": _chat,
    "streamGenerateContent": _google,
}
