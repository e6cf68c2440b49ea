"""What has to hold at the end, whatever happened on the way."""

from collections import Counter

from ccfqa.files import file_sha256
from ccfqa.ledger.facts import Decision, Take
from ccfqa.release.verify import problems
from ccfqa.stages.report import report
from rehearsal.setup import KEY


def broken(build, cast, collected, deleted_projects):
    """`collected` has each decision as it was when it first showed in the ledger."""
    workspace, (*_, release) = build.workspace, build.board().releases
    yield from problems(workspace.releases / release.version)
    if len(release.members) != build.settings.target:
        yield f"the release has {len(release.members)} items"

    takes = {take.id: take for take in build.ledger.read(Take)}
    kept = Counter(t.sha256 for t in takes.values() if file_sha256(workspace.recordings / t.path) == t.sha256)
    yield from (
        f"an acknowledged upload is kept {kept[each]} times" for each in cast.uploads if kept[each] != 1
    )
    released = {takes[id_].sha256 for member in release.members for id_ in member.takes.values()}
    yield from ("a misread take was released" for _ in released & cast.misread)

    decisions = build.ledger.read(Decision)
    yield from (f"decision {each.id} is gone" for each in set(collected) - set(decisions))
    # An id names an answer only within one Label Studio, and a restored workspace has had two.
    revisions = {each.answer for each in decisions[cast.inherited :] if "@" in each.answer}
    answers = Counter(revision.partition("@")[0] for revision in revisions)
    yield from (f"answer {id_} is counted {count} times" for id_, count in answers.items() if count > 1)
    for project, id_ in cast.answers:
        if str(id_) not in answers and project not in deleted_projects:
            yield f"answer {id_} was never collected"

    secrets = {
        "the LLM's key": KEY,
        "the signing key": workspace.keys.signing,
        "the token": workspace.keys.studio_token,
    }
    secrets |= {
        "the password": workspace.keys.studio_password,
        "the sign-up link": build.ledger.note("signup"),
    }
    places = [
        *workspace.runtime.glob("logs/*"),
        *workspace.runtime.glob("prefect-home/prefect.db*"),
        report(build),
    ]
    for path in [
        *places,
        *(path for path in workspace.releases.rglob("*.*") if path.suffix in (".json", ".jsonl", ".md")),
    ]:
        content = path.read_bytes() if path.is_file() else b""
        for name, secret in secrets.items():
            if secret.encode() in content:
                yield f"{name} is in {path.name}"
