"""One local server that answers as a webhook, Jira and ServiceNow do, and refuses what their manuals refuse."""

import base64
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

USER, SECRET = "robot@example.com", "t0ken-that-is-secret"
_BASIC = f"Basic {base64.b64encode(f'{USER}:{SECRET}'.encode()).decode()}"


class StandIn(ThreadingHTTPServer):
    """`down` answers 503. `loses_answer` does the next POST's work, and then hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.down = self.loses_answer = self.is_data_center = False
        self.refused, self.posts, self.issues, self.incidents = 0, [], {}, {}

    @property
    def types(self):
        return [json.loads(body)["type"] for _, body in self.posts]

    def answer(self, method, path, query, headers, body):
        if self.down:
            self.refused += 1
            return 503, {}
        if path.startswith("/hook"):
            self.posts.append((dict(headers), body))
            return 200, {}
        if headers.get("Authorization") != (f"Bearer {SECRET}" if self.is_data_center else _BASIC):
            return 401, {"errorMessages": [f"Not {headers.get('Authorization')}"]}
        if body and headers.get("Content-Type") != "application/json":
            return 415, {}
        handle = self._jira if path.startswith("/rest/api/2/") else self._servicenow
        return handle(method, path, query, json.loads(body or "{}"))

    def _jira(self, method, path, query, sent):
        match method, path.split("/")[4:]:
            case "GET", ["search"] if not self.is_data_center:
                return 410, {"errorMessages": ["The requested API has been removed."]}
            case "GET", ["search", *newer] if bool(newer) != self.is_data_center:
                label = re.fullmatch(r'labels = "(\S+)"', query["jql"])[1]
                return 200, {
                    "issues": [{"key": k} for k, issue in self.issues.items() if label in issue["labels"]]
                }
            case "POST", ["issue"]:
                fields = sent["fields"]
                if fields["project"] != {"key": "RISK"}:
                    return 400, {"errorMessages": [], "errors": {"project": "valid project is required"}}
                assert fields["issuetype"]["name"] and isinstance(fields["description"], str)
                assert len(fields["summary"]) <= 255 and "\n" not in fields["summary"]
                self.issues[key := f"RISK-{len(self.issues) + 1}"] = fields | {
                    "comments": [],
                    "status": "To Do",
                }
                return 201, {"id": "10000", "key": key, "self": f"{self.url}/rest/api/2/issue/10000"}
            case "POST", ["issue", key, "comment"] if key in self.issues:
                self.issues[key]["comments"].append(sent["body"])
                return 201, {"id": "1"}
            case "GET", ["issue", key, "transitions"] if key in self.issues:
                return 200, {
                    "transitions": [{"id": "21", "name": "In Progress"}, {"id": "31", "name": "Done"}]
                }
            case "POST", ["issue", key, "transitions"] if key in self.issues:
                self.issues[key]["status"] = {"21": "In Progress", "31": "Done"}[sent["transition"]["id"]]
                return 204, None
        return 404, {"errorMessages": ["Issue does not exist or you do not have permission to see it."]}

    def _servicenow(self, method, path, query, sent):
        def shown(record):
            return {name: record.get(name, "") for name in query["sysparm_fields"].split(",")}

        match method, path.split("/")[1:]:
            case "GET", ["api", "now", "table", "incident"]:
                field, _, value = query["sysparm_query"].partition("=")
                return 200, {"result": [shown(r) for r in self.incidents.values() if r[field] == value]}
            case "POST", ["api", "now", "table", "incident"]:
                assert len(sent["short_description"]) <= 160 and len(sent["correlation_id"]) <= 100
                names = {
                    "sys_id": f"{len(self.incidents):032x}",
                    "number": f"INC001000{len(self.incidents) + 1}",
                }
                self.incidents[names["sys_id"]] = record = sent | names | {"notes": [], "state": "1"}
                return 201, {"result": shown(record)}
            case "PATCH", ["api", "now", "table", "incident", sys_id] if sys_id not in self.incidents:
                return 404, {"error": {"message": "No Record found"}, "status": "failure"}
            case "PATCH", ["api", "now", "table", "incident", sys_id]:
                self.incidents[sys_id]["notes"].append(sent.pop("work_notes"))
                self.incidents[sys_id] |= sent
                return 200, {"result": shown(self.incidents[sys_id])}
        return 400, {"error": {"message": "Invalid table", "detail": None}, "status": "failure"}


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.answer(
            self.command, url.path, dict(parse_qsl(url.query)), self.headers, body
        )
        if self.server.loses_answer and self.command == "POST":
            self.server.loses_answer = False
            return
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = _handle

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
