from dataclasses import replace

import pytest

from simsupport.replication import experiment
from simsupport.study.compare import compare


@pytest.fixture(scope="module")
def one_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiment, "compare", lambda *a, n_jobs, **k: compare(*a, **k))
        yield


@pytest.fixture(scope="module")
def smaller(one_process):
    """Run a section in this process, with changes to each of its experiments."""

    def run(section, keep=slice(None), **changes):
        experiments = [replace(each, **changes) for each in section.experiments[keep]]
        return type(section.__name__, (section,), {"experiments": experiments})()

    return run
