"""A loopback double of the OpenAI API, for the real SDK to talk to."""

import hashlib
import json
import threading

from tests.loopback import Loopback

# A question word in each language's own script, so that the double's output passes the rule checks.
ASKS = {
    "cmn": "这是什么", "yue": "呢個係乜", "jpn": "これは何ですか", "kor": "이것은 무엇입니까",
    "rus": "что это такое", "fra": "quel est", "spa": "cuál es", "deu": "was ist",
}  # fmt: skip


def code(text):
    """Letters that stand for a text, and differ from text to text."""
    return "".join(chr(65 + byte % 26) for byte in hashlib.sha256(text.encode()).digest()[:14])


def error(status, message="it failed", headers=None, **fields):
    return status, headers or {}, {"error": {"message": message, **fields}}


def completion(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choices = [{"index": 0, "message": message, "finish_reason": finish_reason}]
    usage = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 150}
    return 200, {}, {"id": "1", "object": "chat.completion", "choices": choices, "usage": usage}


def parts(body):
    """A request's prompt name, its data, and the properties of its schema."""
    if "response_format" not in body:
        return "question", body["messages"][-1]["content"], {}
    schema = body["response_format"]["json_schema"]
    return schema["name"], json.loads(body["messages"][-1]["content"]), schema["schema"]["properties"]


def usual_reply(name, data, properties):
    if name == "select":
        question, answer = data["question"], data["answer"]
        if not question.isascii():
            question, answer = f"What is {code(question)}?", code(answer)
        categories = properties["category"].get("enum") or [properties["category"]["const"]]
        category = categories[sum(code(question).encode()) % len(categories)]
        return {
            "verdict": "keep",
            "category": category,
            "question": question,
            "answer": answer,
            "aliases": [],
        }
    if name == "translate":
        seed = json.dumps(data)
        answer = code(data["english"]["answer"])
        return {
            lang: {"question": f"{ASKS[lang]} {code(seed)}?", "answer": answer, "aliases": []}
            for lang in properties
        }
    if name == "back-translate":
        return {"question": f"What is {code(data['question'])}?", "answer": data["answer"]}
    if name == "compare":
        return {lang: {"difference": "", "same_question": True, "same_answer": True} for lang in properties}
    if name == "judge":
        return {"correct": "yes" if data["response"] in data["accepted_answers"] else "no"}
    return {"ok": True}


class Double(Loopback):
    def __init__(self):
        self.models = {"gpt-4.1": None, "gpt-6-luna": None}
        self.requests = []
        self.fetched = []
        self.keys = set()
        self.most_in_flight = 0
        self.intercept = lambda name, data: None
        """May return a whole response, or fields that replace the usual reply's."""
        self._in_flight = 0
        self._lock = threading.Lock()
        super().__init__()
        self.url = f"{self.address}/v1"

    def respond(self, method, path, headers, content):
        self.keys.add(headers.get("authorization"))
        if method == "POST":
            assert headers["content-type"] == "application/json"
            return self._complete(json.loads(content))
        self.fetched.append(path)
        data = [{"id": name, "object": "model", "shutdown_date": day} for name, day in self.models.items()]
        return 200, {}, {"object": "list", "data": data}

    def _complete(self, body):
        with self._lock:
            self.requests.append(body)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            name, data, properties = parts(body)
            special = self.intercept(name, data)
            if isinstance(special, tuple):
                return special
            if name == "question":
                return completion(special or "no idea")
            return completion(json.dumps(usual_reply(name, data, properties) | (special or {})))
        finally:
            with self._lock:
                self._in_flight -= 1

    def asked(self, name):
        return [data for asked, data, _ in map(parts, self.requests) if asked == name]
