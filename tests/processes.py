"""Runs code in a fresh Python process, for tests of what could crash or hang one."""

import os
import subprocess
import sys
import textwrap


def python(code, **environment):
    command = [sys.executable, "-c", "import bigfix as bf\n" + textwrap.dedent(code)]
    return subprocess.run(
        command,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=120,
    )
