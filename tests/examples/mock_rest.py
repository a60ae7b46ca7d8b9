"""The REST API that wrap_rest.py assumes, over the example store, on loopback."""

import json
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from threading import Thread, local


class Service:
    def __init__(self, make_provider):
        self.make_provider = make_provider
        self.stores = {}
        self.waiting = {}
        self.operation = local()

    def create(self, budgets, approval):
        options = {"budgets": budgets, "gate": self.ask if approval else None}
        name = uuid.uuid4().hex
        self.stores[name] = self.make_provider({key: value for key, value in options.items() if value})
        return 201, {"id": name}

    def call(self, name, operation, arguments):
        """Each operation has a thread, in which it can wait for approval from one request to the next."""
        responses = SimpleQueue()

        def work():
            self.operation.responses = responses
            try:
                responses.put((200, getattr(self.stores[name], operation)(*arguments)))
            except Exception as error:
                responses.put((400, {"message": str(error), **vars(error)}))

        Thread(target=work, daemon=True).start()
        return responses.get()

    def ask(self, payload, write):
        ticket, answers = uuid.uuid4().hex, SimpleQueue()
        self.waiting[ticket] = answers, self.operation.responses
        self.operation.responses.put((202, {"ticket": ticket, "payload": payload, "write": write}))
        return answers.get()

    def answer(self, ticket, outcome):
        answers, responses = self.waiting.pop(ticket)
        answers.put(outcome)
        return responses.get()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        service, body = self.server.service, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        match self.path.split("/")[1:]:
            case ["stores"]:
                self.reply(*service.create(**body))
            case ["stores", name, operation]:
                self.reply(*service.call(name, operation, **body))
            case ["approvals", ticket]:
                self.reply(*service.answer(ticket, **body))

    def do_DELETE(self):
        del self.server.service.stores[self.path.removeprefix("/stores/")]
        self.reply(200, None)

    def reply(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serving(make_provider):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.service = Service(make_provider)
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
