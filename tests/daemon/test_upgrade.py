import shutil

from hookd.daemon.upgrade import InstalledCode
from hookd.paths import Paths


def test_a_changed_rule_pack_counts_as_new_code(tmp_path):
    package = shutil.copytree(Paths().package, tmp_path / "hookd")
    code = InstalledCode(package)
    assert not code.was_replaced(thorough=True)
    with next(package.rglob("git.yaml")).open("a") as pack:
        pack.write("# changed\n")
    assert [code.was_replaced(thorough=True) for _ in range(2)] == [False, True]
