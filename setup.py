"""The dependencies. They are not in pyproject.toml, because no marker there can tell musl from glibc."""

import sysconfig

from setuptools import setup

DEPENDENCIES = [
    "click>=8.2.1",
    "gmpy2>=2.3.2",  # before that, float(mpz) truncates, or the search for minibrots crashes
    "numpy>=2",
    "pillow>=10.3",  # before that, a grey PNG of 16 bits opens in a mode that it clips
    "platformdirs>=4",
    "pyopencl>=2025.2.1",  # before that, today's pytools prints warnings
    "rich>=13",
    "tomli-w>=1",
]
# Pinned, since bigfix/_runtime/_bundled_pocl.py repairs this very build. It exists for glibc only.
POCL = "pocl-binary-distribution==3.0; sys_platform == 'linux' and platform_machine == 'x86_64'"
ON_MUSL = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")

setup(install_requires=DEPENDENCIES if ON_MUSL else [*DEPENDENCIES, POCL])
