import pytest


@pytest.fixture(autouse=True, scope="session")
def _apart_from_the_users_cache_and_the_hub(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEADERBOARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield
