"""Publishing, through the real huggingface_hub."""

import shutil

import pytest

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.files import file_sha256
from ccfqa.release.publish import publish
from ccfqa.release.verify import problems
from ccfqa.stages import amend, people
from tests.builders import cli
from tests.hub_double import TOKEN, Hub


@pytest.fixture
def hub(bench, tmp_path_factory):
    hub = Hub()
    home = str(tmp_path_factory.mktemp("hf"))

    def send(*arguments, xet=False, token=TOKEN):
        env = {
            "HF_ENDPOINT": hub.address,
            "HF_TOKEN": token,
            "HF_HOME": home,
            "HF_HUB_DISABLE_XET": str(int(not xet)),
        }
        return cli("publish", "--repo", "team/bench", *arguments, cwd=bench.root, env=env)

    hub.send = send
    yield hub
    hub.close()


def checksums(folder):
    return {str(path.relative_to(folder)): file_sha256(path) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("xet", [False, True])
def test_each_version_is_one_tag_with_exactly_its_files_in_a_private_dataset(bench, hub, xet):
    first = bench.finish()
    run = hub.send(xet=xet)
    assert run.returncode == 0 and run.stdout.strip().endswith("/datasets/team/bench/tree/1.0.0"), run.stderr
    amend.retire(bench.build, 1, "")
    second = bench.finish()
    assert hub.send(xet=xet).returncode == 0
    assert hub.private and hub.stored and ("xet-write-token" in hub.calls) == xet
    assert hub.checksums("1.0.0") == checksums(first) and hub.checksums("1.1.0") == checksums(second)


@pytest.mark.parametrize("broken", ["commit", "tag"])
def test_an_interrupted_upload_leaves_no_tag_and_goes_on_without_sending_twice(bench, hub, broken):
    release = bench.finish()
    hub.refuses = lambda call: call == broken
    run = hub.send("--public")
    assert run.returncode == 2 and "Run it again" in run.stderr and not hub.tags and hub.private
    hub.refuses = lambda call: False
    assert hub.send("--public").returncode == 0 and hub.send("--public").returncode == 0
    assert hub.checksums("1.0.0") == checksums(release) and not hub.private
    assert len(hub.commits) == 2 and len(hub.stored) == len(set(hub.stored))


def test_a_dry_run_sends_nothing(bench, hub):
    bench.finish()
    assert "Would publish 1.0.0" in hub.send("--dry-run").stdout and not hub.calls


@pytest.mark.parametrize(
    ("state", "said"),
    [
        ({"private": False}, "is public. Add --public"),
        ({"tags": {"1.0.0": 0}}, "already has another 1.0.0"),
        ({"tags": {"1.10.0": 0}}, "the later version 1.10.0"),
        ({"commits": [{"train.csv": b"x"}]}, "train.csv, which is no part of a release"),
    ],
)
def test_a_repository_that_would_come_to_harm_is_left_alone(bench, hub, state, said):
    bench.finish()
    vars(hub).update(state)
    assert said in hub.send().stderr and len(hub.commits) == 1 and not hub.stored


def test_a_refused_token_is_named_and_not_shown(bench, hub):
    bench.finish()
    run = hub.send(token="hf_another-secret")
    assert run.returncode == 2 and "Set HF_TOKEN" in run.stderr and "another-secret" not in run.stderr


def test_a_withdrawn_voice_is_never_published_even_as_history(bench, hub):
    revoked = bench.finish()
    hub.send()
    people.withdraw(bench.build, "speaker-eng-1")
    with pytest.raises(Wanting, match="revoked"):
        publish(revoked, archive=bench.root / "out.zip")
    bench.finish()
    assert "stays private" in hub.send("--public").stderr and hub.private


def test_a_synthetic_or_damaged_release_is_refused(bench):
    bench.build.ledger.set_note("synthetic", True)
    release, out = bench.finish(), bench.root / "out.tar"
    with pytest.raises(Wanting, match="Add --synthetic"):
        publish(release, archive=out)
    with pytest.raises(CcfqaError, match="inside a release"):
        publish(release, archive=release / "out.tar", synthetic=True)
    (release / "extra").touch()
    with pytest.raises(Wanting, match="extra does not belong"):
        publish(release, archive=out, synthetic=True)
    assert not out.exists()


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "zip"])
def test_an_archive_unpacks_into_the_release_and_has_the_same_bytes_each_time(bench, tmp_path, suffix):
    release, one, other = bench.finish(), tmp_path / f"one.{suffix}", tmp_path / f"other.{suffix}"
    publish(release, archive=one)
    publish(shutil.copytree(release, tmp_path / "copy", copy_function=shutil.copy), archive=other)
    shutil.unpack_archive(one, tmp_path / "unpacked")
    assert not problems(tmp_path / "unpacked/1.0.0") and one.read_bytes() == other.read_bytes()
