"""These tests install from package registries, so they run only when named."""

import subprocess
import sys

import pytest
from support.paths import ROOT


@pytest.fixture(scope="session")
def python_with():
    """The interpreter of an environment that has these packages. It is kept in build/ for the next run."""

    def prepare(name, *requirements):
        folder = ROOT / "build/environments" / name
        if not (folder / "bin/pip").exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pip = [folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
        subprocess.run([*pip, *requirements], check=True)
        return folder / "bin/python"

    return prepare
