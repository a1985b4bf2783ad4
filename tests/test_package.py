"""What is shipped: the wheel, and what its parts depend on."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from footage import PROJECT, json_lines, run


def test_the_wheel_holds_all_that_a_scan_needs(tmp_path, forged_clip):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, PROJECT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall("site")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    home = subprocess.check_output(
        [sys.executable, "-c", "import tamperscope as t; print(t.__file__)"], env=environment
    )
    assert Path(home.decode()).is_relative_to(tmp_path) and wheel.stat().st_size < 15e6
    assert json_lines(run("scan", forged_clip, "--json", env=environment))[0]["verdict"] == "manipulated"


def test_scanning_needs_no_research_library_and_research_says_what_to_install(tmp_path, clean_clip):
    absent = ["torch", "lightning", "timm", "onnx", "sklearn", "matplotlib", "dask", "distributed"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({absent}))")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    run("scan", clean_clip, env=environment)
    run("forge", clean_clip, "fake.mp4", "--method", "learned", env=environment)
    assert 'pip install ".[train]"' in run("train", "faces", "--data", ".", status=1, env=environment).stderr


def test_imports_run_one_way():
    """Each layer imports only from itself and those before it. The report's schema is what detectors fill in."""
    layers = [
        "__init__ errors files geometry limits cores registry settings models report.schema",
        "media signals evidence exhibits faces.find",
        "detector faces inpainting",
        "report forge",
        "scanner verify",
        "batch",
        "web lab",
        "cli __main__",
    ]
    depths = {name: depth for depth, names in enumerate(layers) for name in names.split()}

    def depth_of(module):
        return depths[module] if module in depths else depths[module.split(".")[0]]

    package = PROJECT / "src/tamperscope"
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = ".".join(path.relative_to(package).with_suffix("").parts)
        for module in re.findall(r"^ *from tamperscope\.([\w.]+) import", path.read_text(), re.MULTILINE):
            assert depth_of(module) <= depth_of(own), f"{own} imports {module}"
