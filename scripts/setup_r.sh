#!/usr/bin/env bash
# Install R, the R packages and the browser that the tests and checks need, unless they are there already.
set -euo pipefail

cran=(reticulate Matrix ggplot2 survival testthat withr callr processx roxygen2 lintr knitr rmarkdown pkgdown)
bioconductor=(limma edgeR SingleCellExperiment MultiAssayExperiment org.Hs.eg.db GO.db BiocStyle)
programs=(Rscript pandoc qpdf chromium chromedriver)

missing() {
    for program in "${programs[@]}"; do
        command -v "$program" >/dev/null || echo "$program"
    done
    if command -v Rscript >/dev/null; then
        Rscript --default-packages=base \
            -e 'for (name in commandArgs(TRUE)) if (!nzchar(system.file(package = name))) writeLines(name)' \
            "${cran[@]}" "${bioconductor[@]}"
    fi
}

explain_and_stop() {
    local packages
    printf -v packages '"%s", ' "${cran[@]}" "${bioconductor[@]}"
    cat >&2 <<MESSAGE
Missing: $(missing | xargs). $1
Install R 4.2 or later, pandoc, qpdf, chromium and chromedriver, then run this in R:
    install.packages("BiocManager")
    BiocManager::install(c(${packages%, }))
MESSAGE
    exit 1
}

[[ -n $(missing) ]] || exit 0
command -v apt-get >/dev/null || explain_and_stop "Only Debian and Ubuntu are set up automatically."
as_root=()
if ((EUID != 0)); then
    command -v sudo >/dev/null || explain_and_stop "Installing with apt needs root or sudo."
    as_root=(sudo)
fi

# r-base-dev and python3-dev let rpy2 compile, and give reticulate a libpython to load.
debian=(r-base-core r-base-dev python3-dev pandoc qpdf chromium chromium-driver)
debian+=("${cran[@]/#/r-cran-}" "${bioconductor[@]/#/r-bioc-}")
echo "Installing with apt: ${debian[*],,}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${debian[@],,}"
[[ -z $(missing) ]] || explain_and_stop "$(command -v Rscript) does not see the packages that apt installed."
