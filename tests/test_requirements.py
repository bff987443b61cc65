"""A plain install asks for nothing that the platform would have to compile."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import simsupport

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
LINUX = "#29~22.04.1-Ubuntu SMP PREEMPT_DYNAMIC Thu Apr  4 14:39:20 UTC 2024"


def darwin(release):
    return f"Darwin Kernel Version {release}: Mon Oct  9 21:27:24 PDT 2023; root:xnu-10002.41.9~6"


@pytest.mark.parametrize("python", ["3.11", "3.13", "3.14"])
@pytest.mark.parametrize(
    ("system", "machine", "version", "has_wheel"),
    [
        ("linux", "x86_64", LINUX, True),
        ("linux", "aarch64", LINUX, False),
        ("win32", "AMD64", "10.0.22631", False),
        ("darwin", "x86_64", darwin("19.6.0"), False),
        ("darwin", "x86_64", darwin("20.6.0"), False),
        ("darwin", "arm64", darwin("21.6.0"), False),
        ("darwin", "arm64", darwin("22.6.0"), False),
        ("darwin", "arm64", darwin("23.1.0"), True),
        ("darwin", "x86_64", darwin("25.0.0"), True),
    ],
)
def test_the_fortran_is_required_where_it_has_a_wheel(python, system, machine, version, has_wheel):
    platform = {
        "python_version": python,
        "sys_platform": system,
        "platform_machine": machine,
        "platform_version": version,
    }
    requirements = map(Requirement, PROJECT["dependencies"])
    names = [r.name for r in requirements if not r.marker or r.marker.evaluate(platform)]
    assert ("python-glmnet" in names) == (has_wheel and python != "3.14")


def test_the_package_reports_the_version_that_pip_installs():
    assert simsupport.__version__ == PROJECT["version"]
