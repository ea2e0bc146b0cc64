#!/usr/bin/env bash
# Lint all R code, execute the vignette, and run R CMD check with its examples and tests.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

export RETICULATE_PYTHON=$root/.venv/bin/python
if [[ ! -x $RETICULATE_PYTHON ]]; then
    echo "There is no $RETICULATE_PYTHON. Run 'make test', which sets it up." >&2
    exit 1
fi

# The checkout's Python package is the one that the R package carries, but its routines are compiled already.
export PYTHONPATH=$root

# The fits are small, and threads that wait for a busy core slow them many times over.
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1}

# Much of the time goes to short-lived R processes that each load Bioconductor. A heap that starts large spares
# them their garbage collections, and code that runs once is not worth compiling.
export R_NSIZE=12M R_VSIZE=500M R_ENABLE_JIT=0

# The tests load processx before the package can ask it to leave the signals of forks alone.
export PROCESSX_NOTIFY_OLD_SIGCHLD=true

# R CMD check would ask CRAN for its index. An empty repository keeps it off the network.
mkdir -p repository/src/contrib library
touch repository/src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$scratch/repository'))" >profile.R
export R_PROFILE_USER=$scratch/profile.R

# One installation serves every step. R CMD check has load tests of its own.
cp -RL "$root/r_wrapper" omidient
R CMD INSTALL --no-test-load --library=library omidient >install.log 2>&1 || { cat install.log; exit 1; }
R_LIBS=$scratch/library${R_LIBS:+:$R_LIBS} Rscript "$root/scripts/check_r.R" "$root" "$scratch/omidient"

echo "== R CMD check"
R CMD build --no-build-vignettes omidient
# clusterProfiler is only suggested, and Debian does not package it. check_r.R has done what is turned off here.
_R_CHECK_FORCE_SUGGESTS_=false _R_CHECK_FF_CALLS_="" R CMD check --no-manual --no-vignettes --no-codoc \
    --library="$scratch/library" --install="check:$scratch/install.log" omidient_*.tar.gz || true
sed -n '/^> test_check/,$p' omidient.Rcheck/tests/testthat.Rout*
grep -E '^Status: (OK|[0-9]+ NOTEs?)$' omidient.Rcheck/00check.log
