# Every target does its own set-up: Python packages go in .venv, conda-forge programs in .tools.
# To choose the interpreter for a new .venv: make test PYTHON=python3.12

SUPPORTED := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && echo $$python && break; done)
WITH_R := PATH="$(CURDIR)/.tools/r/bin:$$PATH"

.PHONY: help paper test lint parity bench installs
.DELETE_ON_ERROR:
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/make \1|\2/p' Makefile | awk -F'|' '{printf "%-15s %s\n", $$1, $$2}'

paper: .venv/with-paper .venv/fortran .venv/bin/quarto ## Recompute the paper: paper/paper.html and paper/paper.pdf
	QUARTO_PYTHON="$(CURDIR)/.venv/bin/python" .venv/bin/quarto render paper

test: .venv/with-test ## Run the tests and the examples in the docs
	@$(MAKE) --silent .venv/fortran || echo "The tests that need the Fortran will be skipped."
	.venv/bin/pytest -n 2

lint: .venv/with-lint ## Check style, formatting and types
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

parity: .venv/with-test .venv/fortran .tools/r/ready ## Compare with a live run of R
	SIMSUPPORT_LIVE_R=1 $(WITH_R) .venv/bin/pytest tests/parity

bench: .venv/with-test .venv/fortran .tools/r/ready .tools/stocks/ready .tools/peers/ready ## Time the package beside its peers; options go in ARGS
	$(WITH_R) .venv/bin/python -m benchmarks --held-out $(ARGS)

installs: ## Try installs and upgrades in clean environments
	scripts/check-installs.sh

.venv/pyvenv.cfg:
	$(or $(PYTHON),$(error Python 3.11 or later is needed; name one with PYTHON=)) -m venv .venv

.venv/with-%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@

.venv/bin/quarto: | .venv/pyvenv.cfg
	scripts/install-quarto.sh

.venv/fortran: | .venv/pyvenv.cfg
	scripts/install-fortran.sh .venv/bin/python
	touch $@

.tools/r/ready:
	scripts/conda-create.sh $(@D) r-base 'r-glmnet>=5' r-lars r-stabs r-jsonlite r-survival r-susier r-modeldata
	touch $@

# Only this package's table of stock prices is read.
.tools/stocks/ready:
	scripts/conda-create.sh $(@D) --no-deps r-huge
	touch $@

# The peers need numpy 1, and one of them takes the name glmnet, so they live apart.
.tools/peers/ready: benchmarks/peers.txt | .venv/pyvenv.cfg
	.venv/bin/python -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $<
	touch $@
