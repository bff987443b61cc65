#!/bin/sh
# Installs and upgrades the last commit as users would, outside the checkout, on the oldest and the
# newest Python. No constraints apply, so this gets the versions that a user would.
set -eu

RELEASE=a55f8ef # version 0.1.0
command -v gfortran >/dev/null || { echo "The source build needs gfortran on PATH." >&2; exit 1; }

checkout=$PWD
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"/new/lib/python3.14/site-packages/simsupport 2>/dev/null || :
    rm -rf "$scratch"' EXIT
chmod a+rx "$scratch"
cd "$scratch"
unset PYTHONPATH NUMBA_CACHE_DIR XDG_CACHE_HOME
export MPLBACKEND=Agg PIP_QUIET=1 PIP_ROOT_USER_ACTION=ignore

step() { printf '\n== %s\n' "$1"; }
expect() { [ "$1" = "$2" ] || { printf 'Expected "%s", but got "%s".\n' "$1" "$2" >&2; exit 1; }; }

git clone --quiet "$checkout" source
awk '/^```python/ { inside = 1; next } inside && /^```/ { exit } inside' source/README.md >example.py
[ -s example.py ] || { echo "README.md has no Python example." >&2; exit 1; }
cat >fortran.py <<'END'
import simsupport as ss

X, y = ss.datasets.load_diabetes()
for family in ("gaussian", "poisson"):
    print(ss.lasso_path(X, y, [0.5], family=family, thresh=1e-7).at(0.5).coef.round(6))
END
"$checkout/scripts/conda-create.sh" old python=3.11 pip
"$checkout/scripts/conda-create.sh" new python=3.14 pip
old=$scratch/old/bin/python
new=$scratch/new/bin/python

step "Python 3.11: from the release, with its machine code cached, to a wheel of this commit"
package=old/lib/python3.11/site-packages/simsupport
"$old" -m pip install --no-compile "git+file://$checkout@$RELEASE"
"$old" -c 'import simsupport as ss; ss.CovarianceScreen().fit(*ss.datasets.load_diabetes())'
"$old" -m pip wheel --no-deps --wheel-dir wheels ./source
"$old" -m pip install --upgrade wheels/*.whl
expect "$("$old" -c 'import simsupport; print(simsupport.__version__)')" \
    "$(sed -n 's/^version = "\(.*\)"/\1/p' source/pyproject.toml)"
find $package -name '*.nbi' | grep -q . # pip has left the old machine code behind
test -f $package/py.typed
"$old" example.py >selection.txt
"$old" fortran.py >coefficients.txt
cat selection.txt coefficients.txt

step "Python 3.11: an upgrade that changes a kernel reaches its cached caller in another file"
cat >$package/probe.py <<'END'
import numpy as np

from .compiled import dot, kernel

square = kernel(lambda x: dot(x, x))
print(square(np.ones(2)), "cached" if square.stats.cache_hits else "compiled")
END
expect "2.0 compiled" "$("$old" -m simsupport.probe)"
expect "2.0 cached" "$("$old" -m simsupport.probe)"
sed -i.old 's/total = 0.0/total = 1.0/' source/simsupport/compiled.py
sed -i.old 's/^\(version = ".*\)"/\1.post1"/' source/pyproject.toml
"$old" -m pip install --upgrade ./source
expect "3.0 compiled" "$("$old" -m simsupport.probe)"

step "Python 3.14: from a git URL, with no compiler"
package=new/lib/python3.14/site-packages/simsupport
mkdir bare
ln -s "$(command -v git)" "$(command -v sed)" bare
PATH=$scratch/bare "$new" -m pip install "git+file://$checkout"
"$new" fortran.py 2>&1 | grep '^ImportError: .*pip install python-glmnet'

step "Python 3.14: read-only, with no writable home, and not as root"
find $package -name '*.nb[ic]' -delete
chmod -R a-w $package
as_user=
[ "$(id -u)" != 0 ] || as_user="setpriv --reuid 65534 --regid 65534 --clear-groups"
HOME=/nonexistent $as_user "$new" example.py | diff selection.txt -
expect "" "$(find $package -name '*.nb[ic]')"
chmod -R u+w $package

step "Python 3.14: the paper's claims, without the Fortran"
new/bin/simsupport verify

step "Python 3.14: the Fortran with no compiler, as make gets it"
PATH=$scratch/bare "$checkout/scripts/install-fortran.sh" "$new"
"$new" fortran.py | diff coefficients.txt -

step "Python 3.14: the Fortran from its source"
"$new" -m pip uninstall --yes python-glmnet
"$new" -m pip install --no-cache-dir "$(echo wheels/*.whl)[fortran]"
test -f new/lib/python3.14/site-packages/glmnet/_glmnet.cpython-314-*
"$new" fortran.py | diff coefficients.txt -

step "Every install works"
