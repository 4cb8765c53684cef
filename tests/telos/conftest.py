import pytest


@pytest.fixture(autouse=True)
def own_clock(tmp_path, monkeypatch):
    """Pruning asks the Kiro home what its clock has shown, and that must not be the real one."""
    monkeypatch.setenv("KIRO_HOME", str(tmp_path / "kiro"))
