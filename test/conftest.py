import harness
import pytest

harness.link_package()


@pytest.fixture(scope="session")
def shared():
    if not harness.SHARED.is_dir():
        pytest.skip("the real data in ../shared are absent")
    return harness.SHARED


@pytest.fixture(autouse=True)
def _work_in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
