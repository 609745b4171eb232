"""The other tests run the plug-in from its wheel, in an environment that has no copy of the service."""

from tests.nova import packaging


def _contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "butterfly_nova").iterdir() if path.is_file()}


def test_a_git_url_installs_the_same_as_the_wheel_and_nothing_else(plugin, tmp_path):
    installed = packaging.install(packaging.git_url(tmp_path / "repository"), tmp_path / "installed")
    assert {path.name.partition("-")[0] for path in installed.iterdir() if path.is_dir()} == {"butterfly_nova"}
    assert _contents(installed) == _contents(plugin)
    assert {"py.typed", "weigher.py"} <= set(_contents(installed))
