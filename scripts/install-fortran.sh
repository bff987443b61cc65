#!/bin/sh
# Usage: install-fortran.sh PYTHON
# Gives that Python glmnet's Fortran, with no compiler if this platform has a wheel for any Python.
set -eu

python=$1
package=python-glmnet==2.6.1
"$python" -m pip show --quiet python-glmnet 2>/dev/null && exit

# Only the Fortran in the wheel is called, so it need not match the version of Python.
folder=$("$python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
"$python" -m pip install --quiet --no-deps --only-binary :all: --python-version 3.13 \
    --target "$folder" "$package" 2>/dev/null && exit

"$python" -m pip install --quiet "$package" || {
    echo "glmnet's Fortran has no wheel here, and building it failed. It needs gfortran and a" \
        "C compiler: see docs/install.md." >&2
    exit 1
}
