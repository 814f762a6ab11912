"""What a result was computed with."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from shutil import which

from secondear.core.settings import CONF

_PACKAGES = ("secondear", "torch", "pytorch-lightning", "numpy", "numba", "pandas", "lme-python")


@cache
def provenance() -> dict[str, str]:
    facts = {name: version(name) for name in _PACKAGES}
    facts |= {"python": platform.python_version(), "platform": platform.platform(terse=True)}
    # Only in a checkout: an installed copy may lie inside some other project's repository.
    if (CONF.parent / ".git").exists() and which("git"):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        described = subprocess.run(command, cwd=CONF.parent, capture_output=True, text=True)
        if commit := described.stdout.strip():
            facts["git commit"] = commit
    return facts
