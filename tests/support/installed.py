"""The project as `make install` leaves it."""

import os
import subprocess

from support.paths import BUILD


def install(prefix):
    """Returns the environment of someone who builds against it."""
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
    (library,) = prefix.glob("lib*/**/libcpaimon.so")
    return os.environ | {"PKG_CONFIG_PATH": f"{library.parent}/pkgconfig", "LD_LIBRARY_PATH": str(library.parent)}
