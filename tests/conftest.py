import json
import os
import shutil
from pathlib import Path

import pytest

from evenhand import claims
from evenhand.cli import main
from tests.toy import FIXTURES, TINY_ENCODER, toy_article, write_jsonl

pytest_plugins = ["tests.browser", "tests.servers"]

SHARED = Path(__file__).parents[2] / "shared" / "data" / "claims"
os.environ["EVENHAND_INCEPTION"] = "absent.pth"  # no test downloads these weights
os.environ["COLUMNS"] = "110"  # tables wrap by the terminal's width


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Count a skipped test as failed.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """One for all workers, with room for all, so that each real model is converted only once."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVENHAND_CACHE", str(folder / "shared-cache"))
        patch.setattr("evenhand.cache._MOST_ENTRIES", 1000)
        yield


@pytest.fixture(scope="session")
def real_data():
    if not SHARED.is_dir():
        pytest.skip("the real corpora are not in ../shared/data/claims")
    return SHARED


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("toy") / "toy.jsonl", map(toy_article, range(42)))


@pytest.fixture(scope="session")
def unseen_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "unseen.jsonl"
    return write_jsonl(path, map(toy_article, range(100, 112)))


@pytest.fixture(scope="session")
def quick():
    return {"encoder": TINY_ENCODER, "epochs": 6, "learning_rate": 0.01, "device": "cpu"}


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory, toy_file, quick):
    folder = tmp_path_factory.mktemp("model") / "toy"
    claims.train(claims.read(toy_file), out=folder, **quick)
    return folder


@pytest.fixture(scope="session")
def bundled():
    return claims.load(device="cpu")


@pytest.fixture(scope="session")
def tiny_stance_folder(tmp_path_factory):
    """The stored stance model for the toy world, with its tiny encoders' folders filled in."""
    folder = shutil.copytree(FIXTURES / "stance-v1", tmp_path_factory.mktemp("stance") / "tiny")
    config = json.loads((folder / "stance.json").read_text())
    config |= {"encoder": str(FIXTURES / "tiny-deberta"), "embedder": str(TINY_ENCODER)}
    (folder / "stance.json").write_text(json.dumps(config))
    return folder


@pytest.fixture(scope="module")
def tiny_stance(tiny_stance_folder):
    """Puts it in the bundled model's place, for the rest of a test module."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evenhand.claims.stance.model.BUNDLED", tiny_stance_folder)
        yield tiny_stance_folder


@pytest.fixture
def run(capsys):
    """Runs the command line, and gives its exit status, standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
