import shutil
from functools import cache

import pytest

from evenhand.diffusion import models
from tests.conftest import SHARED
from tests.diffusion.models.examples import pruned_copy
from tests.diffusion.tiny import tiny_pipeline


@pytest.fixture(scope="session")
def real_configs():
    if not (folder := SHARED.parent / "sd-configs").is_dir():
        pytest.skip("the real configurations are not in ../shared/data/sd-configs")
    return folder


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A folder with a family's tiny `base`, and its exports without `some_blocks`. Read only."""

    @cache
    def exported(family):
        folder = tmp_path_factory.mktemp(family)
        tiny_pipeline(family).save_pretrained(folder / "base")
        pipe = pruned_copy(models.load(folder / "base", device="cpu"))
        models.export(pipe, folder, models.chosen_copies(None, hasattr(pipe, "unet")))
        return folder

    return exported


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported("sd15") / "base", tmp_path / "base")
