import traceback

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from simsupport.paths.glmnet import fortran

NO_FORTRAN = "needs glmnet's Fortran; see docs/install.md"

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Where the Fortran is not installed, skip the tests that turn out to call for it."""
    report = yield
    if report.failed and call.excinfo and not has_fortran():
        said = [*traceback.format_exception(call.excinfo.value), report.capstderr]
        if "need glmnet's Fortran" in "".join(said):
            report.outcome, report.longrepr = "skipped", (*item.location[:2], NO_FORTRAN)
    return report


def has_fortran():
    try:
        fortran._load()
    except ImportError:
        return False
    return True


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if count := sum(NO_FORTRAN in str(report.longrepr) for report in skipped):
        terminalreporter.write_sep("!", f"{count} not run: each {NO_FORTRAN}", red=True)
