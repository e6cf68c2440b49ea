"""A loopback double of the Hugging Face hub's uploads, by Git LFS and by Xet, for one dataset."""

import base64
import hashlib
import json
import re
import time
from urllib.parse import unquote, urlsplit

from tests.loopback import Loopback

TOKEN = "hf_a-token-for-the-double"
LARGE = (".wav", ".parquet")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Hub(Loopback):
    """A tree maps a path to its content or, for a large file, to its checksum."""

    def __init__(self):
        super().__init__()
        self.private = None
        self.commits = [{".gitattributes": b""}]
        self.tags = {}
        self.stored = []
        self.calls = []
        self.refuses = lambda call: False

    def tree(self, revision="main"):
        return self.commits[self.tags.get(revision, -1)]

    def checksums(self, revision):
        files = self.tree(revision).items()
        return {
            name: each if isinstance(each, str) else sha256(each) for name, each in files if name[0] != "."
        }

    def respond(self, method, path, headers, content):
        path = unquote(urlsplit(path).path)
        call, _, rest = re.sub(r"^/(api/)?(datasets/team/bench(\.git)?/?)?", "", path).partition("/")
        self.calls.append(call)
        if path.startswith(("/api", "/datasets")) and headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, {}, {"error": "Invalid credentials"}
        if self.refuses(call):
            return 400, {}, {"error": "It broke"}
        if path.startswith("/v"):
            return self._xet(method, path, content)
        if call == "xet-write-token":
            token = {"casUrl": self.address, "accessToken": "xet", "exp": int(time.time()) + 3600}
            names = ("X-Xet-Cas-Url", "X-Xet-Access-Token", "X-Xet-Token-Expiration")
            return 200, dict(zip(names, token.values(), strict=True)), token
        answer = getattr(self, f"on_{call.replace('-', '_') or 'revision'}", None)
        return (200, {}, answer(rest, content)) if answer else (404, {}, {"error": path})

    def _xet(self, method, path, content):
        if method == "GET":
            return 404, {}, {}
        self.stored.append(path)
        return 200, {}, {"was_inserted": True, "type": "result", "result": 1}

    def on_repos(self, _, content):
        if self.private is None:
            asked = json.loads(content)
            self.private = bool(asked.get("private") or asked.get("visibility") == "private")
        return {"url": f"{self.address}/datasets/team/bench"}

    def on_settings(self, _, content):
        asked = json.loads(content)
        self.private = asked.get("private", asked.get("visibility") != "public")

    def on_revision(self, *_):
        return {"id": "team/bench", "private": self.private, "sha": f"{len(self.commits) - 1:040}"}

    def on_refs(self, *_):
        tags = [{"name": name, "ref": name, "targetCommit": f"{at:040}"} for name, at in self.tags.items()]
        return {"branches": [], "converts": [], "tags": tags}

    def on_tree(self, revision, _):
        return [
            {"type": "file", "path": name, "size": 1, "oid": _oid(c)}
            for name, c in self.tree(revision).items()
        ]

    def on_paths_info(self, revision, content):
        return [each for each in self.on_tree(revision, b"") if each["path"].encode() in content]

    def on_validate_yaml(self, *_):
        return {"errors": [], "warnings": []}

    def on_preupload(self, _, content):
        def describe(path):
            mode = "lfs" if path.endswith(LARGE) else "regular"
            oid = _oid(self.tree()[path]) if path in self.tree() else None
            return {"path": path, "uploadMode": mode, "shouldIgnore": False, "oid": oid}

        return {"files": [describe(each["path"]) for each in json.loads(content)["files"]]}

    def on_info(self, _, content):
        def describe(each):
            upload = {"actions": {"upload": {"href": f"{self.address}/lfs/{each['oid']}"}}}
            return each | ({} if each["oid"] in self.stored else upload)

        return {"objects": [describe(each) for each in json.loads(content)["objects"]]}

    def on_lfs(self, _, content):
        self.stored.append(sha256(content))

    def on_commit(self, _, content):
        tree = dict(self.tree())
        for line in map(json.loads, content.splitlines()):
            kind, value = line["key"], line["value"]
            if kind == "deletedFile":
                del tree[value["path"]]
            elif kind != "header":
                tree[value["path"]] = (
                    value["oid"] if kind == "lfsFile" else base64.b64decode(value["content"])
                )
        self.commits.append(tree)
        oid = self.on_revision()["sha"]
        return {"commitOid": oid, "commitUrl": f"{self.address}/datasets/team/bench/commit/{oid}"}

    def on_tag(self, revision, content):
        self.tags[json.loads(content)["tag"]] = int(revision)


def _oid(content):
    return (
        content
        if isinstance(content, str)
        else hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
    )
