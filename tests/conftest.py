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


def skip_without_fortran():
    """Skip a test once it calls for the Fortran, if that is not installed."""
    try:
        return (yield)
    except Exception as error:
        said = f"{error} {getattr(error, 'stderr', '')}"  # a study or a subprocess passes it on
        if "need glmnet's Fortran" in said and not has_fortran():
            pytest.skip(NO_FORTRAN)
        raise


pytest_runtest_setup = pytest_runtest_call = pytest.hookimpl(wrapper=True)(skip_without_fortran)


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
