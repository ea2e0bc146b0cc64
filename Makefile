# `make demo` and `make test` set up all that they need, in .venv.
PYTHON ?= python3
# `make test PYTHON=python3.13 PINS=` in a fresh clone tests the newest libraries instead.
PINS ?= --constraint constraints.txt
BIN := .venv/bin
COHORTS ?= cohorts

.PHONY: demo test quick lint test-python test-r docs figures reference benchmark r

demo: .venv/installed
	$(BIN)/omidient demo --out results --overwrite

# R installs beside Python, and is checked beside it.
test:
	$(MAKE) --jobs=2 --output-sync=target .venv/installed-dev
	$(MAKE) --jobs=2 --output-sync=target test-r test-python lint

# About a minute: the linters, and the tests of what the methods and analyses share. `make quick ALSO=tests/io`.
QUICK := tests/results tests/registry tests/analyses tests/cohort tests/models/test_stored.py \
	tests/packaging/test_layers.py
quick: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 $(QUICK) $(ALSO)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The fits are small: a process for each core beats threads.
test-python: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4

test-r: .venv/installed-dev
	bash scripts/check_r.sh

# The site, with its tutorials and gallery executed. Their commands need .venv on the PATH.
docs: .venv/installed-docs
	rm -rf build/site build/jupyter_execute docs/api
	PATH="$(CURDIR)/$(BIN):$$PATH" sphinx-build --fail-on-warning --quiet --conf-dir docs . build/site
	RETICULATE_PYTHON=$(BIN)/python Rscript scripts/build_r_site.R build/site/r
	@echo "Open build/site/index.html"

figures: docs
	$(BIN)/python scripts/build_figures.py

reference: .venv/installed-dev
	Rscript -e 'roxygen2::roxygenise("r_wrapper")'
	$(BIN)/python scripts/build_reference.py

benchmark: .venv/installed
	$(BIN)/pip install --quiet $(PINS) --editable '.[benchmarks]'
	$(BIN)/python benchmarks/run.py $(COHORTS)

r:
	bash scripts/setup_r.sh

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet $(PINS) --editable .
	touch $@

# rpy2 compiles against R, so R comes first. Its newest releases need R 4.5.
.venv/installed-dev: .venv/installed | r
	$(BIN)/pip install --quiet $(PINS) --editable '.[dev,r,dask,benchmarks]' \
		$$(Rscript -e 'if (getRversion() < "4.5") cat("rpy2-rinterface<3.6.6")')
	touch $@

.venv/installed-docs: .venv/installed-dev
	$(BIN)/pip install --quiet $(PINS) --editable '.[docs]'
	touch $@
