import json
import zipfile

import pytest

from scripts.toolchain import ROOT

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_the_wheel_is_typed_and_has_both_bundles(files):
    assert "maa_notebook/py.typed" in files
    for name in ("ui/static/widget", "web/static/console"):
        for path in (f"maa_notebook/{name}.js", f"maa_notebook/{name}.css"):
            assert files[path] == (ROOT / path).read_bytes()


def test_the_wheel_has_the_licence_of_each_bundled_package(files):
    notices = files["maa_notebook/ui/static/LICENSES.txt"].decode()
    for name, version in json.loads((ROOT / "js/package.json").read_bytes())["dependencies"].items():
        assert "Copyright" in notices.split(f"===== {name} {version} =====")[1].split("===== ")[0]


def test_the_wheel_holds_one_package_and_no_hidden_file(files):
    assert {name.split("/")[0] for name in files if ".dist-info/" not in name} == {"maa_notebook"}
    assert [name for name in files if "/." in name] == []


def test_no_extra_asks_a_registry_for_this_projects_name(files):
    [metadata] = [content for name, content in files.items() if name.endswith("/METADATA")]
    assert b"Requires-Dist: maa" not in metadata
